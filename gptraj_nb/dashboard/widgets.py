"""The upload, and the page as a whole. Their scripts are in static/."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from traitlets import Int

from gptraj_nb.dashboard.sources import File
from gptraj_nb.plots import widget as plot

STATIC = Path(__file__).with_name("static")
MAX_UPLOAD_BYTES = 250_000_000


def _script(name: str) -> str:
    """With the plot's guard against a browser that is slow to load it."""
    return "\n".join(
        path.read_text("utf-8") for path in (plot.STATIC / "patience.js", STATIC / name)
    )


class Messenger(AnyWidget):
    def on(self, event: str, handler: Callable[..., None]) -> None:
        """Call handler(*arguments, *buffers) when the page sends this event."""

        def receive(_: Any, content: dict[str, Any], buffers: list[memoryview]) -> None:
            if content["event"] == event:
                handler(*content.get("arguments", ()), *buffers)

        self.on_msg(receive)


class Upload(Messenger):
    """Sends files in pieces: one message of over 10 MB would close the connection unannounced.

    Events: "piece" with the share sent; "sent", after which `take` has the files; "failed".
    """

    _esm = _script("upload.js")
    limit = Int(MAX_UPLOAD_BYTES).tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self._pieces: dict[tuple[int, str], list[memoryview]] = {}
        self.on("start", lambda: self._pieces.clear())
        self.on("piece", self._keep)

    def take(self) -> list[File]:
        pieces, self._pieces = self._pieces, {}
        return [(name, b"".join(parts)) for (_, name), parts in pieces.items()]

    def _keep(self, index: int, name: str, share: float, piece: memoryview) -> None:
        self._pieces.setdefault((index, name), []).append(piece)
        self.send("next")


class Page(Messenger):
    """Styles the page, and holds back clicks on "once" buttons until `release`.

    Events: "opened" when a browser shows the page; "pick" with the arguments of a `markup.link`.
    """

    _esm = _script("page.js")
    _css = STATIC / "style.css"

    def download(self, name: str, content: bytes) -> None:
        """Hand the browser a file, since the server serves none."""
        self.send({"file": name}, [content])

    def release(self) -> None:
        self.send({})
