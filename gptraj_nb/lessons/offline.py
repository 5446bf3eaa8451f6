"""What a chapter says when its data cannot be downloaded."""

from collections.abc import Callable

from gptraj_nb.datasets import DataUnavailable
from gptraj_nb.tracks.collection import Tracks


class NeedsDownload(DataUnavailable):
    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of the traceback."""
        return [
            f"This chapter needs a download from here on. {self}",
            "To read it with its stored pictures, choose File > Reload Notebook from Disk. If it "
            "has been saved since, run `gptraj tutorial` again first: that restores unedited "
            "chapters.",
        ]


def download(data_set: Callable[[], Tracks]) -> Tracks:
    """`data_set()`, or a short message that stops the chapter."""
    try:
        return data_set()
    except DataUnavailable as error:
        raise NeedsDownload(str(error)) from None
