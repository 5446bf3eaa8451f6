"""The files that the page hands out, each as its name and its content."""

import json
from collections.abc import Callable

import pandas as pd

from gptraj_nb.dashboard.session import Session
from gptraj_nb.dashboard.sources import File
from gptraj_nb.saving import to_json
from gptraj_nb.scene.geojson import features

FORMULA_STARTS = ("=", "+", "-", "@")


def model(session: Session) -> File:
    content = to_json(session.scene).encode()
    session.saved.add(session.work)
    return "model.json", content


def results(session: Session) -> File:
    work = session.work
    if not work.recordings and not work.trips:
        raise ValueError("There are no tracks to give results for. Upload a file to score.")
    table, trips = work.results(session.state.false_alarm).copy(), work.assessment.trips
    labels = {track.id: track.label for track in work.recordings}
    table["trip"] = (table["trip"] > 0).groupby([trip.id for trip in trips]).cumsum()
    table.insert(1, "label", pd.Series([labels.get(trip.id) for trip in trips], dtype=object))
    table.insert(2, "points", [len(trip) for trip in trips])
    for name in ("id", "label", "route"):
        table[name] = [_inert(cell) for cell in table[name]]
    # Without the byte order mark, Excel reads UTF-8 in the system's own code page.
    return "results.csv", table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def geojson(session: Session) -> File:
    if session.work.scene.frame is None:
        raise ValueError("GeoJSON is for tracks in longitude and latitude, which these are not.")
    return "routes.geojson", json.dumps(features(session.scene, session.state.level)).encode()


def _inert(cell: object) -> str:
    """A cell as text that a spreadsheet will not run as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS):
        return f"'{cell}"
    return "" if cell is None else str(cell)


FILES: dict[str, Callable[[Session], File]] = {
    "Model (JSON)": model,
    "Results (CSV)": results,
    "Routes (GeoJSON)": geojson,
}
