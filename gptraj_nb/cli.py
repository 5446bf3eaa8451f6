"""The `gptraj` command."""

import argparse
import os
import socket
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

LOOPBACK = "127.0.0.1"


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    # Kernels start in other folders, where a relative path would mean something else.
    if data := os.environ.get("GPTRAJ_DATA"):
        os.environ["GPTRAJ_DATA"] = str(Path(data).resolve())
    try:
        options.run(options)
    except OSError as error:
        sys.exit(f"gptraj: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def notebooks() -> Path:
    """Inside the package when it came from a wheel; beside it in a checkout."""
    packaged = Path(__file__).with_name("notebooks")
    return packaged if packaged.is_dir() else Path(__file__).parents[1] / "notebooks"


def _dashboard(options: argparse.Namespace) -> None:
    file = options.file and options.file.expanduser()
    if file and not file.is_file():
        raise OSError(
            f"{file} is a folder, not a file." if file.is_dir() else f"No such file: {file}"
        )
    _check_address(options.host, options.port)
    print(f"Opening {file}..." if file else "Starting...", flush=True)

    from gptraj_nb.dashboard.server import serve_dashboard

    serve_dashboard(
        notebooks() / "dashboard.ipynb", file, options.host, options.port, options.browser
    )


def _tutorial(options: argparse.Namespace) -> None:
    folder = options.folder.expanduser().resolve()
    if folder.is_file():
        raise OSError(f"{folder} is a file. Name a folder for the notebooks.")
    _check_address(LOOPBACK, options.port)

    from gptraj_nb.dashboard.server import serve_tutorial
    from gptraj_nb.lessons.copies import update_copy

    edited = update_copy(notebooks(), folder)
    print(f"The chapters are in {folder}, and the manual in its docs folder.", flush=True)
    if edited:
        print(f"Kept as edited: {', '.join(edited)}. Rename one to get a fresh copy.", flush=True)
    serve_tutorial(folder, options.port, options.browser)


def _check_address(host: str, port: int | None) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port or 0), family=family).close()
    except OSError as error:
        place = f"{host}, port {port}" if port else host
        reason = str(error.strerror).partition(" (while")[0]
        raise OSError(f"Cannot listen on {place}: {reason}. Choose another.") from error


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("gptraj", description="Gaussian-process trajectory models.")
    parser.add_argument("--version", action="version", version=version("gptraj_nb"))
    commands = parser.add_subparsers(required=True)

    dashboard = commands.add_parser("dashboard", help="open the dashboard")
    dashboard.set_defaults(run=_dashboard)
    dashboard.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="tracks or a saved model to open"
    )
    dashboard.add_argument(
        "--host", default=LOOPBACK, help="address to listen on (default: this computer only)"
    )

    tutorial = commands.add_parser("tutorial", help="copy the notebooks and open JupyterLab")
    tutorial.set_defaults(run=_tutorial)
    tutorial.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default="gptraj-tutorial",
        metavar="DIR",
        help="where they go; edited files are kept, the rest refreshed (default: %(default)s)",
    )

    for command in (dashboard, tutorial):
        command.add_argument("--port", type=_port, metavar="N", help="default: a free one")
        command.add_argument(
            "--no-browser", dest="browser", action="store_false", help="only print the address"
        )
    return parser
