"""Voilà for the dashboard and JupyterLab for the tutorial, both on this Python's kernel."""

import asyncio
import ipaddress
import logging
import os
import shutil
import signal
import threading
import webbrowser
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from tornado.ioloop import IOLoop, PeriodicCallback
from traitlets import Bool
from traitlets.config import Config
from voila.app import Voila
from voila.tornado.handler import TornadoVoilaHandler

from gptraj_nb.dashboard.sources import tiles
from gptraj_nb.dashboard.widgets import STATIC
from gptraj_nb.plots.widget import PLOTLY_JS

DEFAULT_PORT = 8866
# A closed tab ends its kernel at once. This is for tabs that vanish without saying so.
IDLE_SECONDS = 600
EXTENSIONS = [
    "anywidget",
    "@jupyter-widgets/jupyterlab-manager",
    "@voila-dashboards/widgets-manager8",
]
POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'self'; "
    "img-src 'self' blob: data: {tiles.scheme}://{tiles.netloc}"
)


class OwnKernel(KernelSpecManager):
    """Ignores installed kernels, since a "python3" among them may belong to another Python."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


class Kernels(AsyncMappingKernelManager):
    """Counts a kernel as idle only from when its page was last connected, or was sent."""

    async def cull_kernel_if_idle(self, kernel_id: str) -> None:
        kernel: Any = self.get_kernel(kernel_id)
        # Voilà calls this only for kernels that have left its pool, where they may wait for days.
        if self.kernel_model(kernel_id)["connections"] or not hasattr(kernel, "handed_out"):
            kernel.last_activity, kernel.handed_out = datetime.now(UTC), True
        await super().cull_kernel_if_idle(kernel_id)


class OwnPage(TornadoVoilaHandler):
    """Each page takes a kernel, so another site's link, image or script must not get one."""

    async def get(self, path: str | None = None) -> None:
        headers = self.request.headers
        # Browsers send Sec-Fetch-Site only to loopback and HTTPS addresses.
        asker = urlsplit(headers.get("Origin") or headers.get("Referer") or self.request.full_url())
        site = headers.get("Sec-Fetch-Site", "none")
        if site in ("none", "same-origin") and asker.netloc == self.request.host:
            await super().get(path)
        else:
            self.set_status(403)
            self.write('Another site asked for this page. <a href="/">Open the dashboard</a>')


class DashboardServer(Voila):
    in_browser = Bool(True)

    def init_handlers(self) -> list[tuple]:
        return [
            (path, OwnPage if handler is TornadoVoilaHandler else handler, *settings)
            for path, handler, *settings in super().init_handlers()
        ]

    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        self.template_paths.insert(0, str(STATIC))
        self.static_paths.append(os.path.dirname(str(PLOTLY_JS)))

    def listen(self) -> None:
        """Open the port only once the first page is ready."""
        self.ioloop = IOLoop.current()
        signal.signal(signal.SIGINT, signal.getsignal(signal.SIGTERM))
        # On Windows, Ctrl-C is noticed only when the event loop wakes.
        PeriodicCallback(lambda: None, 500).start()
        heating = asyncio.ensure_future(self._heat(), loop=asyncio.get_event_loop())
        heating.add_done_callback(lambda _: self.ioloop.stop())
        self.ioloop.start()
        if not heating.done():  # A signal stopped the loop.
            self.stop()
            return
        heating.result()
        super().listen()

    def stop(self) -> None:
        """Kill the kernels: they keep nothing on disk, and cannot be asked while starting."""
        logging.disable()
        kernels = []
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if any(Path(self.connection_dir).name in part for part in child.cmdline()):
                    child.kill()
                    kernels.append(child)
        psutil.wait_procs(kernels, timeout=5)
        shutil.rmtree(self.connection_dir, ignore_errors=True)

    async def _heat(self) -> None:
        """Wait for the next visitors' pages. Voilà has no public name for their tasks."""
        (pool,) = self.kernel_manager._pools.values()
        for task in pool:
            await (await task)["task"]

    def launch_browser(self) -> None:
        """Voilà calls this once it listens. Its own version would leave the token out."""
        url = self.display_url
        if ":" in self.ip:
            url = url.replace(self.ip, f"[{self.ip}]", 1)
        print(f"The dashboard is at {url}\nPress Ctrl-C to stop it.", flush=True)
        if self.in_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def serve_dashboard(
    notebook: Path, file: Path | None, host: str, port: int | None, browser: bool
) -> None:
    """Beyond loopback the address carries a token, as the host name can no longer be checked."""
    os.environ["GPTRAJ_FILE"] = str(file.absolute()) if file else ""
    logging.getLogger("tornado").setLevel(logging.ERROR)
    local = _is_loopback(host)
    settings: dict[str, Any] = {
        "VoilaConfiguration": {
            "preheat_kernel": True,
            # Each waiting kernel has read and learned the file, so with one they are dear.
            "default_pool_size": 1 if file else 2,
            "kernel_spec_manager_class": OwnKernel,
            "multi_kernel_manager_class": Kernels,
            "file_allowlist": [],
            "extension_allowlist": EXTENSIONS,
            "allow_template_override": "NO",
            "allow_theme_override": "NO",
        },
        "ZMQChannelsWebsocketConnection": {"limit_rate": False},
        "VoilaKernelManager": {"fill_delay": 5},
        "MappingKernelManager": {
            "cull_idle_timeout": IDLE_SECONDS,
            "cull_interval": max(IDLE_SECONDS // 10, 1),
            "transport_encryption": "auto",
        },
    }
    server = DashboardServer(
        config=Config(settings),
        config_file_paths=[],
        log_level=logging.ERROR,
        in_browser=browser,
        notebook_path=str(notebook),
        ip=host,
        port=port or DEFAULT_PORT,
        port_retries=0 if port else 50,
        auto_token=not local,
        tornado_settings={
            "allow_remote_access": not local,
            # The page has no such cookie, so it could not end its kernel. Origins are checked.
            "disable_check_xsrf": True,
            "static_path": str(STATIC),  # Error pages fail without one. It is not served.
            "headers": {"Content-Security-Policy": POLICY.format(tiles=urlsplit(tiles().url))},
        },
    )
    server.initialize([])
    server.start()


def serve_tutorial(folder: Path, port: int | None, browser: bool) -> None:
    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={folder}",
            f"--ServerApp.kernel_spec_manager_class={__name__}.OwnKernel",
            "--ServerApp.answer_yes=True",
            "--ServerApp.allow_root=True",
            "--LabApp.default_url=/lab/tree/00_tour.ipynb",
            f"--LabApp.open_browser={browser}",
            *([f"--ServerApp.port={port}", "--ServerApp.port_retries=0"] if port else []),
        ]
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
