"""The dashboard's speed in a real browser. Needs Chromium on PATH, or BROWSER_PATH."""

import os
import runpy
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter
from types import SimpleNamespace
from typing import Any

from playwright.sync_api import Locator, sync_playwright

from common import table

driver = SimpleNamespace(**runpy.run_path(f"{Path(__file__).parents[1]}/tests/dashboard/driver.py"))
REPEATS = 7
POSITIONS = list(range(1, REPEATS + 1))

# Milliseconds from the user's input until the frame after the figure's next repaint.
TIME_INPUT = """(control, input) => new Promise((done, fail) => {
    setTimeout(() => fail(new Error("The figure was not repainted.")), 30000);
    const started = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        setTimeout(() => done(performance.now() - started));
    }).observe(document.querySelector(".gp-plot"), { attributeFilter: ["data-paints"] });
    if (typeof input === "string") {
        control.dispatchEvent(new KeyboardEvent("keydown", { key: input }));
    } else if (control.options) {
        control.selectedIndex = input;
        control.dispatchEvent(new Event("change", { bubbles: true }));
    } else control.click();
})"""


def repaint(name: str, control: Locator, inputs: list[Any]) -> list[str]:
    times = []
    for value in inputs:
        control.page.wait_for_timeout(120)
        times.append(control.evaluate(TIME_INPUT, value))
    return [name, f"{median(times):.0f} ms", f"{max(times):.0f} ms"]


def repaints(tab: Any, network: bool) -> Iterator[list[str]]:
    """No slider's value is visited twice, so none comes from a cache."""

    def slide(name: str, label: str, key: str = "ArrowRight") -> list[str]:
        return repaint(name, tab.slider(label).get_by_role("slider"), [key] * REPEATS)

    yield slide("band level, all routes", "Band level", "ArrowLeft")
    if not network:
        yield slide("K, all routes", "Support points K")
    yield repaint("false alarms", tab.control("False alarms"), [3, 4, 0, 2])
    yield repaint("strange trip", tab.control("Strangest trips"), POSITIONS)
    yield repaint("pick a route", tab.control("Route"), POSITIONS)
    yield slide("K, one route", "Support points K")
    yield repaint("samples, one route", tab.control("Samples"), POSITIONS[:4])
    tab.visit("Live")
    yield slide("Live: time, a step on", "Time")
    yield slide("Live: time, a jump", "Time", "PageDown")
    tab.visit("Adapt")
    more = ["Home", *["ArrowRight"] * 4]
    yield repaint("Adapt: via-points", tab.slider("Via").get_by_role("slider"), more)
    tab.visit("Edit")
    yield slide("Edit: place to split", "Split at")
    tab.visit("Pooled vs combined")
    yield slide("Pooled: number of trips", "Number of trips")
    tab.visit("Online")
    yield repaint("Online: step", tab.button("Step"), POSITIONS)
    tab.visit("Local kernels")
    yield slide("Local kernels: window", "Window")


def upload(tab: Any, path: Path) -> Iterator[list[str]]:
    count = driver.write_big_csv(path, 50)
    started = perf_counter()
    tab.upload(path)
    tab.button("Learn routes").wait_for()
    previewed = perf_counter()
    yield [f"upload {path.stat().st_size / 1e6:.0f} MB, to preview", f"{previewed - started:.1f} s"]
    tab.click("Learn routes")
    tab.says(f"{count:,} trips", ".summary")
    yield [f"learn its {count:,} tracks", f"{perf_counter() - previewed:.1f} s"]


def wait_for_quiet(server: Any) -> None:
    """After each visit the server prepares a kernel for the next."""
    driver.wait_for(lambda: len(server.kernels()) > 2)
    driver.wait_for(lambda: all(kernel.cpu_percent(0.3) < 10 for kernel in server.kernels()))


def main() -> None:
    chromium = os.environ.get("BROWSER_PATH") or shutil.which("chromium")
    launched = perf_counter()
    with driver.served("dashboard") as server, sync_playwright() as playwright:
        waits = [["command to address, harbour learned", f"{perf_counter() - launched:.1f} s"]]
        quiet = ["--disable-gpu", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        started = perf_counter()
        tab = driver.Tab(browser, server.url)
        waits.append(["address to first plot", f"{perf_counter() - started:.1f} s"])
        wait_for_quiet(server)
        table(["repaint on the harbour", "median", "worst"], repaints(tab, network=True))
        tab.load("Simulated crossing")
        table(["repaint on 19 simulated routes", "median", "worst"], repaints(tab, network=False))
        with tempfile.TemporaryDirectory() as folder:
            table(["wait", "time"], [*waits, *upload(tab, Path(folder, "big.csv"))])
        tab.close()


if __name__ == "__main__":
    main()
