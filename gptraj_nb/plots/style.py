"""One palette and one layout for every figure."""

from html import escape

# Okabe and Ito's colour-blind-safe colours without their yellow, then three of Paul Tol's.
PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00",
    "#56B4E9", "#332288", "#882255", "#999933",
)  # fmt: skip
BLUE, RED, GREEN, _, ORANGE = PALETTE[:5]
INK, GREY, PALE, GRID = "#1f2933", "#8793a0", "#b0b9c3", "#e9edf1"
BAND_OPACITY = 0.22

_AXIS = {
    "gridcolor": "rgba(31,41,51,0.08)",  # It lies over the layers that Plot paints.
    "linecolor": GREY,
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 13}},
    "tickfont": {"size": 12},
    "ticklabelstandoff": 4,
    "exponentformat": "e",
    "minexponent": 7,
}
_DEPTH = {"gridcolor": GRID, "zeroline": False, "showspikes": False, "tickfont": {"size": 11}}
_EYE = {"x": 1.7, "y": 1.7, "z": 1.1}  # Plotly's own is so near that it cuts labels off.
TEMPLATE = {
    "layout": {
        "colorway": PALETTE,
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 72, "r": 20, "t": 40, "b": 50},
        "title": {"font": {"size": 14}},
        "legend": {"orientation": "h", "x": 0.5, "xanchor": "center", "yanchor": "top"},
        "annotationdefaults": {"showarrow": False},
        "hoverlabel": {"namelength": -1},
        "scene": {"xaxis": _DEPTH, "yaxis": _DEPTH, "zaxis": _DEPTH, "camera": {"eye": _EYE}},
        "modebar": {"bgcolor": "rgba(255,255,255,0.8)", "color": GREY, "activecolor": INK},
        "hovermode": "closest",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def colour(index: int) -> str:
    """The palette's colours in turn, repeating."""
    return PALETTE[index % len(PALETTE)]


def faded(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def as_text(value: object) -> str:
    """A user's label, safe from being read by plotly as markup, a hover field or TeX."""
    return escape(str(value), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")
