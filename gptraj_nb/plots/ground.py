"""What a plane lies on: the Earth, or a camera's image."""

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array
from gptraj_nb.plots.style import INK, as_text
from gptraj_nb.tracks.frame import Frame

Settings = dict[str, Any]
METRES_IN_A_DEGREE = 111_195
# Web Mercator ends at this latitude, and OpenStreetMap's tiles at this zoom level.
TILED_LATITUDE, DEEPEST_ZOOM = 85.05, 19
TILES_ACROSS = 4  # of 256 pixels, which about fill a figure
IMAGE_PIXELS = 2048  # on the longer side, past which no screen shows more
UNDERNEATH = {"xref": "x", "yref": "y", "sizing": "stretch", "layer": "below"}
LABEL = {"yref": "y domain", "yanchor": "bottom", "bgcolor": "rgba(255,255,255,0.7)"}


class Ground:
    def to_axes(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        """From the data's units to those of the axes."""
        return np.asarray(x), np.asarray(y)

    def from_axes(self, points: Array) -> Array:
        return points

    def settings(self, limits: Array, view: Array | None) -> Settings:
        """Plotly's settings for the axes "x" and "y", and its images, shapes and annotations.

        `limits` (2, 2) are the ranges asked for; `view` those on screen, in the axes' units.
        """
        raise NotImplementedError


@dataclass(frozen=True)
class Tiles:
    """A provider of Web Mercator tiles: an address with {z}, {x} and {y}, and its credit."""

    url: str = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
    credit: str = "© OpenStreetMap contributors"

    def __post_init__(self) -> None:
        if not all(field in self.url for field in ("{z}", "{x}", "{y}")):
            raise ValueError(f"A tile address needs {{z}}, {{x}} and {{y}}, unlike {self.url!r}.")

    def images(self, view: Array) -> list[Settings]:
        """The tiles that cover these ranges of longitude and latitude."""
        across = view[0] / 360 + 0.5
        latitudes = np.radians(np.clip(view[1, ::-1], -TILED_LATITUDE, TILED_LATITUDE))
        down = 0.5 - np.arcsinh(np.tan(latitudes)) / (2 * np.pi)
        fitting = np.log2(TILES_ACROSS / max(np.ptp(across), np.ptp(down)))
        zoom = int(np.clip(np.round(fitting), 0, DEEPEST_ZOOM))
        count, images = 2**zoom, []
        (left, right), (top, bottom) = np.floor(count * np.clip([across, down], -1, 2)).astype(int)
        for row in range(top, bottom + 1):
            edges = np.pi * (1 - 2 * np.array([row, row + 1]) / count)
            north, south = np.degrees(np.arctan(np.sinh(edges)))
            for column in range(left, right + 1):
                source = self.url
                for field, value in {"{z}": zoom, "{x}": column % count, "{y}": row}.items():
                    source = source.replace(field, str(value))
                place = {"x": 360 * column / count - 180, "sizex": 360 / count}
                place |= {"y": north, "sizey": north - south}
                images.append(UNDERNEATH | place | {"source": source, "opacity": 0.55})
        return images


@dataclass(frozen=True)
class Map(Ground):
    """Metres in `frame`, shown as longitude and latitude with north up and a scale bar.

    With `tiles` the browser fetches a street map, which tells its provider the place.
    """

    frame: Frame
    tiles: Tiles | None = None

    def to_axes(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        longitude, latitude = self.frame.to_degrees(np.column_stack([x, y])).T
        # Longitude runs on past 180°, so that nothing is torn at the date line.
        return self.frame.longitude + _wrapped(longitude - self.frame.longitude), latitude

    def from_axes(self, points: Array) -> Array:
        return self.frame.to_metres(points)

    def settings(self, limits: Array, view: Array | None) -> Settings:
        mesh = np.meshgrid(*np.linspace(limits[:, 0], limits[:, 1], 9).T)
        degrees = np.array(self.to_axes(mesh[0].ravel(), mesh[1].ravel()))
        ranges = np.column_stack([degrees.min(axis=1), degrees.max(axis=1)])
        stretch = 1 / np.cos(np.radians(ranges[1].mean()))
        look = {"ticksuffix": "°", "hoverformat": ".5f", "showgrid": not self.tiles}
        x = look | {"title": {"text": "longitude"}, "range": ranges[0].tolist()}
        y = look | {"title": {"text": "latitude"}, "range": ranges[1].tolist()}
        shown = ranges if view is None else view
        # A panel may show more longitude than was asked for: up to about twice its height.
        reach = max(np.ptp(ranges[0]) / 2, stretch * np.ptp(ranges[1])) * np.array([-1, 1])
        around = np.array([ranges[0].mean() + reach, ranges[1]]) if view is None else view
        if np.abs(around[0]).max() > 180:
            step = _round_down(np.ptp(around[0]) / 4)
            ticks = step * np.arange(around[0, 0] // step, around[0, 1] // step + 1)
            labels = [f"{-_wrapped(-tick):z.8g}°".replace("-", "−") for tick in ticks]
            x |= {"tickvals": ticks.tolist(), "ticktext": labels}
        result: Settings = {"x": x, "y": y | {"scaleratio": stretch}} | _scale_bar(shown)
        if self.tiles:
            credit = {"text": as_text(self.tiles.credit), "font": {"size": 10}}
            corner = {"xref": "x domain", "x": 1, "y": 0, "xanchor": "right"}
            result["annotations"].append(LABEL | credit | corner)
            result["images"] = self.tiles.images(around)
        return result


class Camera(Ground):
    """Pixels, with y down from the top left of `image`: a file, its bytes or an array."""

    def __init__(self, image: str | PathLike | bytes | Array | None = None) -> None:
        self.size: tuple[int, int] | None = None
        self._images: list[Settings] = []
        if image is not None:
            self.size, source = _encoded(image)
            place = {"x": 0, "y": 0, "sizex": self.size[0], "sizey": self.size[1]}
            self._images = [UNDERNEATH | place | {"source": source, "opacity": 0.7}]

    def settings(self, limits: Array, view: Array | None) -> Settings:
        x, y = limits.tolist()
        look = {"showgrid": self.size is None}
        return {"x": look | {"range": x}, "y": look | {"range": y[::-1]}, "images": self._images}


def _encoded(image: Any) -> tuple[tuple[int, int], str]:
    """The image's size, and its pixels alone as a data address."""
    from PIL import Image

    try:
        if isinstance(image, np.ndarray):
            scaled = 255 * image if image.dtype.kind in "fb" and image.max() <= 1 else image
            opened = Image.fromarray(np.clip(scaled, 0, 255).astype(np.uint8))
        else:
            opened = Image.open(BytesIO(image) if isinstance(image, bytes) else image)
        with opened:
            size, pixels = opened.size, opened.convert("RGBA")
    except (OSError, TypeError, AttributeError, Image.DecompressionBombError) as error:
        raise ValueError(f"The background is not an image that can be read: {error}") from error
    pixels.thumbnail((IMAGE_PIXELS, IMAGE_PIXELS))
    pixels.save(file := BytesIO(), "WEBP", method=0)
    return size, "data:image/webp;base64," + b64encode(file.getvalue()).decode()


def _scale_bar(view: Array) -> Settings:
    """A round length at the bottom left. It is true at the middle latitude, like the shapes."""
    south, middle, north = np.cos(
        np.radians(np.clip(np.quantile(view[1], [0, 0.5, 1]), -89.99, 89.99))
    )
    metres = METRES_IN_A_DEGREE * middle
    length = _round_down(np.ptp(view[0]) * metres / 4)
    start = view[0, 0] + 0.03 * np.ptp(view[0])
    end = start + length / metres
    text = f"{length / 1000:,g} km" if length >= 1000 else f"{length:g} m"
    text += f" at latitude {view[1].mean():.0f}°" if abs(north - south) > 0.1 * middle else ""
    bar = {"type": "line", "xref": "x", "yref": "y domain", "line": {"color": INK, "width": 3}}
    label = {"xref": "x", "x": end, "xanchor": "left", "y": 0.02, "yanchor": "middle", "xshift": 3}
    return {
        "shapes": [bar | {"x0": start, "x1": end, "y0": 0.02, "y1": 0.02}],
        "annotations": [LABEL | label | {"text": text, "font": {"size": 11}}],
    }


def _round_down(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10 ** np.floor(np.log10(value))
    return float(max(k * power for k in (0.5, 1, 2, 5) if k * power <= value))


def _wrapped(longitude: Any) -> Any:
    return (longitude + 180) % 360 - 180
