"""Growth of time and memory, a long stream of tracks, and the import.

python benchmarks/scaling.py
python benchmarks/scaling.py --full    up to 100,000 tracks and a stream of a million: ten minutes
"""

import pickle
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import gptraj_nb as gt
from common import U, by_route, seconds, simulated, table

# What each row varies: the tracks at the small size and at ten times that.
GROWTHS = {
    "1,000 to 10,000 tracks": [{"count": n, "points": (10, 20)} for n in (1_000, 10_000)],
    "5,000 to 50,000 points a track": [{"count": 10, "points": (n, n)} for n in (5_000, 50_000)],
}
if FULL := "--full" in sys.argv:
    GROWTHS["10,000 to 100,000 tracks"] = [
        {"count": n, "points": (10, 20)} for n in (10_000, 100_000)
    ]


def cost(work: Callable[[], object]) -> tuple[float, int]:
    """Seconds, and the peak bytes that Python and NumPy allocate."""
    elapsed = seconds(work, 2)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return elapsed, peak


def costs(settings: dict, folder: str) -> list[tuple[float, int]]:
    tracks = gt.Tracks(simulated(routes=5, **settings))
    path, unlabelled, scene = (
        Path(folder, "tracks.csv"),
        tracks.unlabelled(),
        gt.learn_scene(tracks),
    )
    tracks.to_frame().to_csv(path, index=False, float_format="%.4f")
    return [
        cost(lambda: gt.read_tracks(path)),
        cost(lambda: gt.trips(tracks)),
        cost(lambda: [gt.learn(route).predict(U) for route in by_route(tracks)]),
        cost(lambda: gt.learn_scene(unlabelled)),
        cost(lambda: scene.assess(tracks)),
    ]


def growth() -> Iterator[list]:
    with tempfile.TemporaryDirectory() as folder:
        for name, sizes in GROWTHS.items():
            pairs = zip(*(costs(settings, folder) for settings in sizes), strict=True)
            yield [
                name,
                *(f"{b[0] / a[0]:.1f}x, {b[1] / a[1]:.1f}x ({b[0]:.1f} s)" for a, b in pairs),
            ]


def stream(count: int) -> None:
    """Run in a process of its own, so that the peak is the stream's."""
    import resource

    start = time.perf_counter()
    model = gt.learn(simulated(count, (8, 16)))
    elapsed, size = time.perf_counter() - start, len(pickle.dumps(model))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"{elapsed:.0f} {peak / 1e6:.0f} {size / 1e3:.1f}")


def python(*arguments: str) -> str:
    return subprocess.run(
        [sys.executable, *arguments], stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def import_ratio() -> list[str]:
    ours = "import gptraj_nb"
    used = "fft interpolate linalg ndimage optimize sparse.csgraph spatial special"
    theirs = "import numpy, " + ", ".join(f"scipy.{name}" for name in used.split())
    timed = "import time; t = time.perf_counter(); {}; print(time.perf_counter() - t)"
    runs = [[float(python("-c", timed.format(code))) for code in (ours, theirs)] for _ in range(9)]
    mine, base = map(min, zip(*runs, strict=True))
    return [f"{mine:.2f}", f"{mine / base:.2f}x"]


if __name__ == "__main__":
    if sys.argv[1:] and not FULL:
        stream(int(sys.argv[1]))
    else:
        counts = 100, 1_000_000 if FULL else 100_000
        rows = ([f"{n:,}", *python(__file__, str(n)).split()] for n in counts)
        table(["tracks streamed", "seconds", "peak memory (MB)", "model (kB)"], rows)
        table(["import (s)", "against its NumPy and SciPy modules"], [import_ratio()])
        with gt.report_progress(lambda *_: None):
            table(
                [
                    "time, memory (larger time)",
                    "reading",
                    "cutting",
                    "learning",
                    "discovering",
                    "scoring",
                ],
                growth(),
            )
