"""How much one file may hold."""

from gptraj_nb.tracks.track import MAX_DIMENSIONS as MAX_DIMENSIONS

MAX_BYTES = 1_000_000_000  # on disk, and again unpacked
MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000


def check_size(size: int = 0, rows: int = 0, columns: int = 0) -> None:
    limits = {"bytes": (size, MAX_BYTES), "rows": (rows, MAX_ROWS)}
    for unit, (count, limit) in {**limits, "columns": (columns, MAX_COLUMNS)}.items():
        if count > limit:
            raise ValueError(f"The data exceeds the limit of {limit:,} {unit}. Split or trim it.")
