"""An explorer as HTML that needs no kernel: its figure for a grid of the controls' values."""

import json
from base64 import b64decode, b64encode
from html import escape
from itertools import product
from math import prod
from typing import Any

import numpy as np

from gptraj_nb.lessons.explorer import Explorer

# These bound the time to build the book, and the size of a page with two explorers.
MOST_FRAMES, MOST_BYTES = 256, 2_000_000


def values_of(control: Any) -> list[Any]:
    if hasattr(control, "options"):
        return list(control.options)
    count = round((control.max - control.min) / control.step) + 1
    values = (round(control.min + k * control.step, 9) for k in range(count))
    return sorted({*values, round(control.value, 9)})


def spread(values: list[Any], start: Any, count: int) -> list[Any]:
    """`count` of the values, evenly from the first to the last, with `start` among them."""
    picks = np.linspace(0, len(values) - 1, count).round().astype(int)
    first = values.index(start)
    if first not in picks:
        picks[1 + np.abs(picks[1:-1] - first).argmin()] = first
    return [values[k] for k in picks]


def grid(controls: dict[str, Any], frames: int) -> dict[str, list[Any]]:
    """Values for each control, with about `frames` combinations. A menu gives way first."""
    values = {name: values_of(control) for name, control in controls.items()}
    counts = {name: len(each) for name, each in values.items()}
    weights = {name: 4 if is_menu(control) else 1 for name, control in controls.items()}
    while prod(counts.values()) > frames and (many := [n for n in counts if counts[n] > 3]):
        counts[max(many, key=lambda name: counts[name] * weights[name])] -= 1
    return {name: spread(values[name], controls[name].value, counts[name]) for name in controls}


def is_menu(control: Any) -> bool:
    return not hasattr(control, "orientation")


def single_precision(value: dict[str, Any]) -> dict[str, Any]:
    if value.get("dtype") != "f8":
        return value
    numbers = np.frombuffer(b64decode(value["bdata"])).astype("f4")
    return value | {"dtype": "f4", "bdata": b64encode(numbers.tobytes()).decode()}


def frame(explorer: Explorer, values: dict[str, Any], pool: dict[str, int]) -> list[dict[str, int]]:
    """The layout, then the traces. Their values go into `pool`, since frames share most."""
    figure = json.loads(explorer.draw(**values).to_json(), object_hook=single_precision)
    return [
        {key: pool.setdefault(json.dumps(value), len(pool)) for key, value in part.items()}
        for part in [figure["layout"], *figure["data"]]
    ]


def as_html(explorer: Explorer) -> str:
    """A script of data, which static/frames.js turns into the controls and the figure."""
    controls, most = explorer.controls, MOST_FRAMES
    while True:
        values, pool = grid(controls, most), dict[str, int]()
        settings = [dict(zip(values, each, strict=True)) for each in product(*values.values())]
        frames = [frame(explorer, each, pool) for each in settings]
        size = sum(map(len, pool)) + len(json.dumps(frames))
        if size <= MOST_BYTES or len(frames) > most:
            break
        most = int(0.9 * len(frames) * MOST_BYTES / size)
    described = [
        {
            "name": control.description,
            "menu": is_menu(control),
            "labels": [str(value) for value in values[name]],
            "start": values[name].index(control.value),
        }
        for name, control in controls.items()
    ]
    data = {"controls": described, "frames": frames, "pool": list(map(json.loads, pool))}
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return (
        f'<div class="frames"><script type="application/json">{text}</script>'
        f"<noscript>{escape(repr(explorer))}</noscript></div>"
    )
