"""Chapter 2: one GP through all points, against one GP for each track, combined."""

from collections.abc import Sequence

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import combine
from gptraj_nb.curves.fit import fit_gp
from gptraj_nb.datasets import fan
from gptraj_nb.experiments.pooled import COLOURS, EQUATION_9, Band, Checked, bands
from gptraj_nb.lessons.explorer import Explorer, slider, steps
from gptraj_nb.lessons.layout import BAND, INSIDE, LEARNED, POSITION, PROGRESS, U, plane, signals
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, INK, RED, faded
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.place import place
from gptraj_nb.tracks.track import Track


def coverage_rows(named: dict[str, Band], tracks: Sequence[Track]) -> list[dict[str, str]]:
    """A table row for each band: its coverage of all points, then of each third of the route."""
    heads = "all points", "first third", "middle third", "last third"
    rows = []
    for name, band in named.items():
        checked = Checked.of(band, tracks)
        shares = checked.coverage[0], *checked.by_stretch(3)[:, 0]
        rows.append({"band": name} | {h: f"{s:.0%}" for h, s in zip(heads, shares, strict=True)})
    return rows


def plot_tracks(tracks: Sequence[Track]) -> Figure:
    lines = traces.polylines(traces.track_signals(tracks, 0), opacity=0.8)
    return panels(Panel([lines], x=PROGRESS, y=POSITION), height=240)


def plot_bands(named: dict[str, Band], tracks: Sequence[Track]) -> Figure:
    return panels(*_band_panels(named, tracks), share_y=True)


def _band_panels(
    named: dict[str, Band], tracks: Sequence[Track], limits: tuple[float, float] | None = None
) -> list[Panel]:
    result = []
    for name, band in named.items():
        lower, upper = (edge[:, 0] for edge in band(U))
        colour = COLOURS.get(name, BLUE)
        edges = [traces.line(U, edge, colour, width=1.5) for edge in (lower, upper)]
        data = [signals(tracks, None), traces.band(U, lower, upper, colour), *edges]
        result.append(Panel(data, name, PROGRESS, POSITION, y_range=limits))
    return result


def plot_two_tracks() -> Figure:
    """Fig. 5: two tracks that agree at first and then part."""
    rng = np.random.default_rng(2)
    u = np.linspace(0, 1, 14)
    ys = [np.sin(5 * u) + side * u**2 + rng.normal(0, 0.08, len(u)) for side in (1.2, -1.2)]
    gps = [fit_gp(u, y) for y in ys]
    each = []
    for number, (gp, colour) in enumerate(zip(gps, (BLUE, RED), strict=True), start=1):
        each += [*traces.curve(gp, U, colour, f"track {number}"), traces.dots(u, gp.y, colour)]
    pooled = traces.curve(fit_gp(np.tile(u, 2), np.concatenate(ys)), U, INK, "both: mean, 95% band")
    combined = traces.curve(combine(gps), U, INK, "both: mean, 95% band")
    return panels(
        Panel([*pooled, *each], "One GP through all points", PROGRESS, POSITION),
        Panel([*combined, *each], "Two GPs, combined", PROGRESS),
        share_y=True,
    )


def explore_pooling() -> Explorer:
    """Sliders set the number of tracks and how far they fan out."""

    def draw(count: int, spread: float) -> Figure:
        tracks = fan(0, count, spread=(0.1, spread))
        unseen = fan(1, 200, spread=(0.1, spread))
        named = bands(tracks)
        del named[EQUATION_9]
        edges, below = np.linspace(0, 1, 6), []
        for name, band in named.items():
            checked = Checked.of(band, unseen)
            shares = 100 * checked.by_stretch(len(edges) - 1)[:, 0]
            data = [
                traces.line([0, 1], [95, 95], INK, "the promised 95%", 1, "dash"),
                traces.line(np.repeat(edges, 2)[1:-1], np.repeat(shares, 2), COLOURS[name]),
            ]
            title = f"holds {checked.coverage[0]:.0%} in all"
            below.append(Panel(data, title, PROGRESS, INSIDE, y_range=(0, 105)))
        return panels(*_band_panels(named, tracks, (-9, 6)), *below, columns=3, height=185)

    return Explorer(
        draw,
        count=steps("tracks", 20, [2, 3, 5, 10, 20, 50, 100, 200]),
        spread=slider("sd at the end (m)", 2.0, 0.1, 3.0, 0.1),
    )


def plot_coverage_growth(counts: Sequence[int], unseen: Sequence[Track], repeats: int) -> Figure:
    """Coverage of each third of the route against the number of tracks, averaged over draws."""

    def thirds(seed: int, count: int) -> list[Array]:
        named = bands(fan(seed, count))
        return [Checked.of(band, unseen).by_stretch(3)[:, 0] for band in named.values()]

    seeds = range(10, 10 + repeats)
    shares = np.mean([[thirds(seed, count) for count in counts] for seed in seeds], axis=0)
    result = []
    for third, title in enumerate(["First third", "Middle third", "Last third"]):
        data = [traces.line(counts, np.full(len(counts), 95), INK, "95%", 1, "dash")]
        for k, (name, colour) in enumerate(COLOURS.items()):
            data.append(traces.line(counts, 100 * shares[:, k, third], colour, name))
        result.append(Panel(data, title, LEARNED, INSIDE, y_range=(0, 105), log="x"))
    return panels(*result)


def plot_turn(model: RouteModel, tracks: Tracks) -> Figure:
    """Fig. 2 and 3: a route in the plane, and its two coordinates."""
    placed = place(tracks)
    u, points = placed.u, placed.points
    seen = traces.dots(points[:, 0], points[:, 1], faded(INK, 0.35), "readings", 2.5)
    result = [plane([seen, *traces.route_path(model, BLUE, BAND)], tracks.names, "The path")]
    for d, axis in enumerate(tracks.names):
        data = [
            traces.dots(u, points[:, d], faded(INK, 0.35), size=2.5),
            *traces.route_signal(model, d),
        ]
        result.append(Panel(data, f"{axis[0]} alone", PROGRESS, axis))
    return panels(*result)
