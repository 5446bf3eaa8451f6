"""The package's messages, reworded for someone who has a page and no Python."""

import re
import sys
import traceback

from gptraj_nb.reading import ReadError

# The picker for each argument of `read_tracks`.
PICKERS = {
    "sheet": "Sheet",
    "id": "Track id column",
    "time": "Time column",
    "coords": "X or longitude",
    "label": "Label column",
    "geographic": "Coordinates are",
    "dayfirst": "Date order",
    "decimal": "Decimal mark",
}
PYTHON = re.compile(r"\w=|[a-z]{2}\(|\b(gt|gptraj_nb|numpy)\.\w|pandas|learn_scene|read_tracks")


def plain(message: str) -> str:
    """Without the sentences that advise a call or an argument. The first gives the cause."""
    cause, *rest = re.split(r"(?<=[.?])\s+(?=[A-Z])", message)
    return " ".join([cause, *(sentence for sentence in rest if not PYTHON.search(sentence))])


def explained(error: Exception) -> str:
    """Bad input explains itself. Anything else is a fault of the program."""
    if isinstance(error, ReadError):
        labels = [f"“{PICKERS[name]}”" for name in error.arguments if name in PICKERS]
        return plain(error.cause) + (f" Choose under {' and '.join(labels)}." if labels else "")
    if isinstance(error, ValueError | OSError):
        return plain(str(error))
    if isinstance(error, MemoryError):
        return "There is not enough memory for that. Try fewer tracks."
    traceback.print_exception(error, file=sys.__stderr__)
    return "That did not work, and your data is unchanged. The terminal has the details."
