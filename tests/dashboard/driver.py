"""Starting the `gptraj` command and working its page, for the tests and the benchmark."""

import re
import secrets
import socket
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil

PATIENCE_SECONDS = 90
GRAPH = "document.querySelector('.js-plotly-plot')"


def wait_for(condition, patience=PATIENCE_SECONDS):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.05)
    return result


def free_port():
    """Below the range that systems hand out, from which a kernel could take it first."""
    while True:
        port = 20_000 + secrets.randbelow(10_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def listening(url):
    address = urlsplit(url)
    with suppress(OSError), socket.create_connection((address.hostname, address.port)):
        return True
    return False


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def served(*arguments, launcher=("-m", "gptraj_nb"), **popen):
    """The running command: its `url` as printed, `port`, `process`, `kernels()` and `log`."""
    port = free_port()
    command = [sys.executable, *launcher, *map(str, arguments), f"--port={port}", "--no-browser"]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with log.open("w") as output:
            process = psutil.Popen(command, stdout=output, stderr=output, **popen)

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(rf"http://\S+:{port}/\S*(?=\s)", log.read_text())

        def kernels():
            return list(filter(alive, process.children()))

        try:
            url = wait_for(address, 4 * PATIENCE_SECONDS)[0]  # It learns the harbour first.
            # Jupyter prints its address before it accepts connections.
            wait_for(lambda: listening(url))
            yield SimpleNamespace(url=url, port=port, process=process, kernels=kernels, log=log)
        finally:
            if process.poll() is None:
                process.terminate()
                process.wait(PATIENCE_SECONDS)


class Tab:
    """A browser tab on the dashboard. `faults` collects errors, alerts and outside requests."""

    def __init__(self, browser, url, script=""):
        self.page = page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.add_init_script(script or ";")
        self.faults = faults = []
        self.asked, self.leave = 0, True
        own = ("blob:", "data:", url.rpartition("/")[0])
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", self._answer)
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(url, wait_until="commit")
        page.wait_for_selector(".gp-plot[data-paints]")

    def _answer(self, dialog):
        """`asked` counts the questions whether to leave the page, and `leave` is the answer."""
        if dialog.type != "beforeunload":
            self.faults.append(dialog.message)
        self.asked += 1
        dialog.accept() if self.leave else dialog.dismiss()

    def close(self):
        """Leaving the page, as a user does, tells the server to end its kernel."""
        self.page.goto("about:blank")
        self.page.close()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click(self, name):
        self.button(name).click()

    def visit(self, title):
        """Open a view. Once it shows, the kernel has done all that was asked before."""
        self.click(title)
        self.says(title, ".gptraj-tabs .open")
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def load(self, name):
        """Start afresh on a built-in set."""
        self.visit("Data")
        self.upload(("waiting.csv", b"id,t,x,y\n1,0,0,0\n1,1,1,1\n"))
        self.says("waiting.csv", "h3")  # Now the set can be picked even if it is the present one.
        self.pick("Built-in data set", name)
        self.says("Routes", ".gptraj-tabs .open")

    def learn(self, *files):
        self.upload(*files)
        self.says("Check the columns")
        self.click("Learn routes")
        self.says("Routes", ".gptraj-tabs .open")

    def control(self, label):
        return self.page.get_by_label(label, exact=True)

    def pick(self, label, option):
        self.control(label).select_option(option)

    def slider(self, label):
        return self.page.locator(".widget-slider", has_text=label)

    def slide(self, label, value):
        readout = self.slider(label).locator(".widget-readout")
        readout.fill(str(value))
        readout.press("Enter")

    def upload(self, *files):
        """Paths, or pairs of a name and the content."""
        if isinstance(files[0], tuple):
            files = [
                {"name": name, "mimeType": "text/plain", "buffer": content}
                for name, content in files
            ]
        self.page.locator(".gptraj-files button:enabled", has_text="Upload").wait_for()
        self.page.locator("input[type=file]").set_input_files(list(files))

    def download(self, name):
        with self.page.expect_download() as started:
            self.button("Download").hover()
            self.click(name)
        self.page.mouse.move(0, 0)  # Closes the menu.
        return Path(started.value.path())

    def says(self, text, where=".gptraj"):
        """Wait for the text, and return all that is written there."""
        place = self.page.locator(where, has_text=text).first
        place.wait_for()
        return place.inner_text()

    def drawn(self, name, unlike=None):
        """Wait for the trace with this name, or for it to change. Returns its points (n, 2)."""
        script = f"""([name, unlike]) => {{
            const trace = {GRAPH}.data.find((trace) => trace.name === name);
            const points = trace && Array.from(trace.x, (x, i) => [x, trace.y[i]]);
            return JSON.stringify(points) !== JSON.stringify(unlike) && points;
        }}"""
        unlike = None if unlike is None else unlike.tolist()
        return np.array(self.page.wait_for_function(script, arg=[name, unlike]).json_value())

    def settle(self):
        """Wait until repaints stop. A view's controls resize its figure after it first shows."""
        plot, last = self.page.locator(".gp-plot"), None
        while last != (last := (plot.get_attribute("data-paints"), plot.bounding_box())):
            self.page.wait_for_timeout(400)

    def pixels(self, points):
        """Where points on the first panel's axes are on the page."""
        self.settle()
        script = f"""(points) => {{
            const {{ xaxis, yaxis }} = {GRAPH}._fullLayout;
            const {{ left, top }} = {GRAPH}.getBoundingClientRect();
            const on = (axis, value) => axis._offset + axis.d2p(value);
            return points.map(([x, y]) => [left + on(xaxis, x), top + on(yaxis, y)]);
        }}"""
        return self.page.evaluate(script, np.asarray(points).tolist())

    def draw(self, points, pause=0):
        """Drag the mouse through these points of the first panel, `pause` milliseconds apart."""
        first, *rest = self.pixels(points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for pixel in rest:
            self.page.wait_for_timeout(pause)
            self.page.mouse.move(*pixel)
        self.page.mouse.up()


def write_big_csv(path, megabytes):
    """Unlabelled tracks of 200 points on two arcs. Returns how many."""
    rng, u = np.random.default_rng(0), np.linspace(0, 1, 200)
    count = int(megabytes * 1e6 / 200 / 43) + 1
    side = np.where(np.arange(count) % 2, 1, -1)[:, None]
    x = 1000 + 100 * u + rng.normal(0, 1, (count, 1)) + rng.normal(0, 0.2, (count, 200))
    y = 1000 + side * 30 * np.sin(np.pi * u) + rng.normal(0, 1, (count, 1))
    y += rng.normal(0, 0.2, y.shape)
    ids = np.repeat([f"vehicle-{n:06}" for n in range(count)], 200)
    columns = {"track_id": ids, "t": np.tile(np.arange(200), count), "x": x.ravel(), "y": y.ravel()}
    pd.DataFrame(columns).to_csv(path, index=False, float_format="%.8f")
    return count
