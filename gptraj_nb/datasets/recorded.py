"""Published tracks. docs/data.md has their sources and terms."""

from importlib.resources import as_file, files

import numpy as np

from gptraj_nb.arrays import as_count
from gptraj_nb.datasets.download import Source, fetch
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.track import Track

TRAFFIC = "IsolationKernel/TIDKC/c2d4b29d01fcba621fe9128a6a76d3ed61abccf0/datasets"
CROSS = Source(
    "cross.mat",
    f"{TRAFFIC}/cross.mat",
    "e413062c2f524cd591ad5effa546e6068ac8579859bd178c3aacad4b0302b790",
)
CASIA = Source(
    "CASIA.mat",
    f"{TRAFFIC}/CASIA.mat",
    "f44aa0cfb58f54d4eb90b4e7bc1561c71faedc43f93e5549ef9548bddb9112f5",
)
SUBJECT = (
    "sritank/CS391L_Machine_Learning/77405c548aa8a131d11eda85be9b377c093a1da1/Assign 4/data_GP/AG"
)
TRIALS = {
    "20161213203046": "a90e0d1f25faf0fda7072be61bc65abc44d80fa316d7be688ab1e69b15f50290",
    "20161213204004": "1bdb300038a2a1e02979aed9dd89919339397ed650f32a6b543a920958cd5f9b",
    "20161213204208": "21e74ca9ae9f6802a2b61b71e0994d2f54e1576f0194d9dfb94e5cee4b8873d4",
    "20161213204925": "258357898849e85e9912ea5f9c48a58dc65c1fca50ed9c02a9915d7632d22218",
    "20161213210121": "9ecc1d22826a6f02951e474fc1b2643ae85e5f82830ae4f070838d352547ea6d",
}
MARKERS = 50


def harbour() -> Tracks:
    """A raw week of AIS in New York Harbor, December 2020, in metres: one track for each vessel."""
    return _shipped("harbour.csv.gz", ["id"])


def ferry() -> Tracks:
    """Staten Island Ferry crossings of December 2020 from AIS, in metres, labelled by direction."""
    return _shipped("ferry.csv", ["id", "label"])


def cross() -> Tracks:
    """The paper's CROSS set: 1,900 simulated tracks in 19 classes (Morris and Trivedi, 2009)."""
    return _traffic(CROSS)


def casia() -> Tracks:
    """1,500 real vehicle tracks in 15 classes (Hu, Li, Tian, Maybank and Zhang, 2013)."""
    return _traffic(CASIA)


def mocap(marker: int = 15) -> Tracks:
    """One marker in five trials of a person tracing a curve, without the frames that lost it."""
    import pandas as pd

    marker = as_count(marker, "marker", 0, MARKERS - 1)
    trials = []
    for number, (stamp, sha256) in enumerate(TRIALS.items(), start=1):
        name = f"{stamp}-59968-right-speed_0.500.csv"
        folder = f"{SUBJECT}/block{number}-UNWEIGHTED-SLOW-NONDOMINANT-RANDOM"
        path = fetch(Source(f"mocap/{name}", f"{folder}/{name}", sha256))
        table = pd.read_csv(
            path, usecols=["elapsed_time", *(f"{marker}_{part}" for part in "xyzc")]
        )
        seen = table[table[f"{marker}_c"] > 0]
        if len(seen) < 2:
            raise ValueError(f"Marker {marker} was not seen in trial {number}. Pick another.")
        points = seen[[f"{marker}_{axis}" for axis in "xyz"]]
        trials.append(Track(points, seen["elapsed_time"], number, f"marker {marker}"))
    return Tracks(trials, ["x (m)", "y (m)", "z (m)"])


def _shipped(name: str, keys: list[str]) -> Tracks:
    """A CSV file of `keys`, time, longitude and latitude, in which a track's rows are together."""
    # Not read_tracks: this is the dashboard's first picture, and importing pandas would delay it.
    kinds = {"id": "int64", "label": "O"}
    columns = [*((key, kinds[key]) for key in keys), ("t", "datetime64[s]"), ("point", float, 2)]
    with as_file(files(__package__) / name) as path:
        rows = np.loadtxt(path, dtype=columns, delimiter=",", skiprows=1)
    frame = Frame.around(rows["point"])
    rows["point"] = frame.to_metres(rows["point"])
    return Tracks(
        Track(track["point"], track["t"], frame=frame, **{key: track[key].item(0) for key in keys})
        for track in np.split(rows, np.flatnonzero(np.diff(rows["id"])) + 1)
    )


def _traffic(source: Source) -> Tracks:
    from scipy.io import loadmat

    content = loadmat(fetch(source))
    pairs = enumerate(zip(content["data"].ravel(), content["class"].ravel(), strict=True))
    tracks = (Track(points, id=index, label=int(label)) for index, (points, label) in pairs)
    return Tracks(tracks, ["x (px)", "y (px)"])
