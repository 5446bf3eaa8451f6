"""A Plot in a browser, with the test in the place of Jupyter's connection to the kernel."""

from base64 import b64encode

from gptraj_nb.plots.widget import PLOTLY_JS, Plot

PAGE = """async ([script, state]) => {
  const listeners = {};
  state._library = Uint8Array.from(atob(state._library), (letter) => letter.charCodeAt(0));
  [window.outbox, window.images] = [[], []];
  window.Image = class extends Image {
    constructor() {
      images.push(super());
    }
  };
  window.update = (next) => {
    const changed = Object.keys(next).filter((name) => next[name] !== state[name]);
    Object.assign(state, next);
    changed.forEach((name) => listeners[`change:${name}`]?.());
    return changed.length;
  };
  const model = {
    get: (name) => state[name],
    on: (event, listener) => (listeners[event] = listener),
    send: (message) => outbox.push(JSON.parse(JSON.stringify(message))),
  };
  const widget = await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  await widget.default.render({ model, el: document.querySelector("main") });
}"""
PIXEL = """([n, x, y]) => {
  const layout = document.querySelector(".graph")._fullLayout;
  return [[layout[`xaxis${n}`], x], [layout[`yaxis${n}`], y]].map(([a, v]) => a._offset + a.d2p(v));
}"""


def new_tab(browser):
    """A tab, and the list of its requests. Those to another computer are stopped."""
    tab, requests = browser.new_page(viewport={"width": 900, "height": 600}), []

    def note(route):
        requests.append(route.request.url)
        route.continue_() if requests[-1].startswith("http://127.0.0.1:") else route.abort()

    tab.route("**/*", note)
    tab.set_default_timeout(90_000)
    return tab, requests


def plain(browser, figure):
    """The requests that plotly.js alone makes to show a figure."""
    tab, requests = new_tab(browser)
    tab.add_script_tag(path=PLOTLY_JS)
    show = "async (json) => void (await Plotly.newPlot(document.body, JSON.parse(json)))"
    tab.evaluate(show, figure.to_json())
    tab.evaluate(
        "Promise.allSettled([...document.querySelectorAll('image')].map((i) => i.decode()))"
    )
    tab.close()
    return requests


class Page:
    def __init__(self, browser, figure):
        self.plot, self.errors = Plot(figure), []
        self.tab, self.requests = new_tab(browser)
        self.tab.on("pageerror", lambda error: self.errors.append(error))
        self.tab.set_content('<body style="margin: 0"><main style="height: 100vh"></main>')
        self.tab.add_style_tag(content=self.plot._css)
        library = {"_library": b64encode(self.plot._library).decode()}
        self.tab.evaluate(PAGE, [self.plot._esm, self._state() | library])
        self.tab.locator("[data-paints]").wait_for()
        self.sync()

    def sync(self):
        """Pass messages both ways until neither side has more to say."""
        while True:
            self.tab.evaluate(
                "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
            )
            for message in self.tab.evaluate("outbox.splice(0)"):
                self.plot._handle_custom_msg(message, [])
            paints = self.tab.locator(".gp-plot").get_attribute("data-paints")
            if not self.tab.evaluate("(state) => update(state)", self._state()):
                break
            self.tab.locator(f".gp-plot:not([data-paints='{paints}'])").wait_for()
        assert not self.errors

    def pixel(self, x, y, panel=0):
        """Where a point, in the data's units, is on screen."""
        if ground := self.plot.figure.panels[panel].ground:
            (x,), (y,) = ground.to_axes([x], [y])
        return self.tab.evaluate(PIXEL, [panel + 1 if panel else "", float(x), float(y)])

    def drag(self, *points, pause=0):
        self.tab.mouse.move(*self.pixel(*points[0]))
        self.tab.mouse.down()
        for point in points[1:]:
            self.tab.wait_for_timeout(pause)
            self.tab.mouse.move(*self.pixel(*point))
        self.tab.mouse.up()
        self.sync()

    def colour(self, layer, x, y):
        """Red, green, blue and opacity of a canvas at a point."""
        read = "(canvas, at) => [...canvas.getContext('2d').getImageData(...at, 1, 1).data]"
        return self.tab.locator(f"canvas.{layer}").evaluate(read, self.pixel(x, y))

    def wait_for_images(self):
        self.tab.wait_for_function("images.every((image) => image.complete)")
        self.sync()

    def heard(self, event):
        gestures = []
        self.plot.on(event, gestures.append)
        return gestures

    def _state(self):
        return self.plot.get_state(["_figure", "_images", "_behind", "_painted", "playing"])
