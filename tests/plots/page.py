"""A Plot in a browser, with the test in the place of Jupyter's connection to the kernel."""

from base64 import b64encode

from gptraj_nb.plots.widget import Plot

PAGE = """async ([script, state]) => {
  const listeners = {};
  state._library = Uint8Array.from(atob(state._library), (letter) => letter.charCodeAt(0));
  window.outbox = [];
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


class Page:
    def __init__(self, browser, figure, width=900, height=600):
        self.plot, self.tab = Plot(figure), browser.new_page()
        self.requests, self.errors = [], []
        self.tab.set_default_timeout(90_000)
        self.tab.set_viewport_size({"width": width, "height": height})
        self.tab.on("request", lambda request: self.requests.append(request.url))
        self.tab.on("pageerror", lambda error: self.errors.append(error))
        self.tab.set_content(
            f"<style>body {{margin: 0}} main {{height: 100vh}} {self.plot._css}</style><main></main>"
        )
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

    def heard(self, event):
        gestures = []
        self.plot.on(event, gestures.append)
        return gestures

    def _state(self):
        return self.plot.get_state(["_figure", "_images", "_behind", "_painted", "playing"])
