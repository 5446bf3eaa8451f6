"""Users' files and tables, read as tracks."""

from gptraj_nb.reading.columns import Columns, listed
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.limits import MAX_BYTES, MAX_COLUMNS, MAX_DIMENSIONS, MAX_ROWS
from gptraj_nb.reading.report import Report
from gptraj_nb.reading.sources import files_in
from gptraj_nb.reading.tables import read_table, sheet_names
from gptraj_nb.reading.tracks import guess_columns, read_tracks

__all__ = [
    "MAX_BYTES",
    "MAX_COLUMNS",
    "MAX_DIMENSIONS",
    "MAX_ROWS",
    "Columns",
    "ReadError",
    "Report",
    "files_in",
    "guess_columns",
    "listed",
    "read_table",
    "read_tracks",
    "sheet_names",
]
