// The widget. Its state is always a whole figure, so no message can be missed.

const FRAME_MILLISECONDS = 50;
// A gesture under way is reported after each repaint, or after this long without one.
const PATIENCE_MILLISECONDS = 400;
const CLEAR = { paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)" };

async function importPacked(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const script = new Blob([await new Response(stream).blob()], { type: "text/javascript" });
  await import(URL.createObjectURL(script));
}

async function render({ model, el: host }) {
  host.style.minWidth = 0;
  host.innerHTML = `<div class="gp-plot"><canvas class="images"></canvas>
    <canvas class="behind"></canvas><canvas class="painted"></canvas><div class="graph"></div>
    <canvas class="overlay"></canvas><div class="tip"></div></div>`;
  const el = host.firstChild;
  const graph = el.querySelector(".graph");
  let Plotly, plotted;
  let figure = { panels: [], data: [] };
  let zoom = { kept: {}, views: {} };
  let [waiting, ticking, lastTick, quietUntil] = [false, false, 0, 0];
  const layers = { images: {}, behind: {}, painted: {} };

  // Plotly's own reset goes back to the first figure's ranges, which may be another view's.
  const reset = () => ((zoom.key = null), schedule());

  function loaded(image) {
    const element = Object.assign(new Image(), { crossOrigin: "anonymous", src: image.source });
    element.onload = () => ((layers.images.view = null), paintLayers());
    return { ...image, element };
  }

  function readLayers() {
    for (const name in layers) {
      const json = model.get(`_${name}`);
      if (json === layers[name].json) continue;
      const items = JSON.parse(json, unpack);
      layers[name] = { json, items: name === "images" ? items.map(loaded) : items };
    }
  }

  function paintLayers() {
    const panels = figure.panels.map((_, index) => panelOf(graph, index));
    const view = JSON.stringify(panels);
    for (const [name, layer] of Object.entries(layers)) {
      if (view === layer.view) continue;
      const draw = name === "images" ? drawImage : drawTrace;
      paint(el.querySelector(`.${name}`), graph, layer.items, draw);
      layer.view = view;
    }
  }

  // A map's scale bar and tiles follow the ranges on screen.
  function reportViews() {
    figure.panels.forEach(({ map }, panel) => {
      if (!map) return;
      const { across, up, toData } = panelOf(graph, panel);
      const corners = [[across.start, up.start + up.length], [across.start + across.length, up.start]];
      const [points, last] = [corners.map(toData), zoom.views[panel]];
      const moved = ([x, y], k) =>
        Math.hypot(across.toPixel(x) - corners[k][0], up.toPixel(y) - corners[k][1]) > 1;
      if (last && !last.some(moved)) return;
      zoom.views[panel] = points;
      report({ event: "view", panel, points, done: true });
    });
  }

  function report(message) {
    if (!message.done && performance.now() < quietUntil) return;
    quietUntil = message.done ? 0 : performance.now() + PATIENCE_MILLISECONDS;
    model.send({ ...message, key: figure.key });
  }

  // Plotly's uirevision would do this, but loses the ranges of axes that share a scale.
  function zoomed(changes) {
    plotted = null;
    for (const [part, setting] of Object.keys(changes).map((key) => key.split("."))) {
      const kept = setting?.match(/^(range|camera)/)?.[0];
      if (kept) zoom.kept[part] = structuredClone({ [kept]: graph.layout[part][kept] });
    }
    paintLayers();
    reportViews();
  }

  async function draw() {
    const json = model.get("_figure");
    const next = JSON.parse(json, unpack);
    el.style.height = next.layout.height ? `${next.layout.height}px` : "";
    if (!el.clientHeight || !el.clientWidth) return;
    readLayers();
    if (next.key !== zoom.key) zoom = { key: next.key, kept: {}, views: {} };
    const size = { width: el.clientWidth, height: el.clientHeight };
    // Plotly takes some 50 ms even when only the canvases have changed.
    const wanted = json + JSON.stringify([size, zoom.kept]);
    if (wanted !== plotted) {
      const first = !graph.data;
      const layout = { dragmode: graph.layout?.dragmode, ...next.layout, ...CLEAR, ...size };
      for (const part in zoom.kept) layout[part] &&= { ...layout[part], ...structuredClone(zoom.kept[part]) };
      figure = next;
      await Plotly.react(graph, figure.data, layout, {
        displaylogo: false,
        showTips: false,
        doubleClick: false,
        scrollZoom: !next.layout.height, // On a page that scrolls, the wheel is the page's.
        modeBarButtons: [["zoom2d", "pan2d", { name: "Reset axes", icon: Plotly.Icons.home, click: reset }]],
      });
      plotted = wanted;
      if (first) {
        graph.on("plotly_relayout", zoomed);
        graph.on("plotly_doubleclick", reset);
      }
    }
    paintLayers();
    reportViews();
    quietUntil = 0;
    el.dataset.paints = Number(el.dataset.paints ?? 0) + 1;
  }

  function schedule() {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(async () => {
      await (window.plotlyLoading ??= importPacked(model.get("_library")));
      [Plotly, waiting] = [Plotly ?? window.Plotly, false];
      tick();
      draw();
    });
  }

  // The page sets the pace of playback, so the kernel is never more than a frame ahead of it.
  function tick() {
    if (!model.get("playing") || ticking) return;
    const send = () => {
      [ticking, lastTick] = [false, performance.now()];
      model.send({ event: "tick" });
    };
    ticking = true;
    const early = lastTick + FRAME_MILLISECONDS - performance.now();
    early > 0 ? setTimeout(send, early) : send();
  }

  const traces = () => [...(layers.painted.items ?? []), ...figure.data];
  listen(el, graph, () => ({ panels: figure.panels, traces: traces() }), report);
  el.ondblclick = reset;
  for (const name of ["_figure", "_images", "_behind", "_painted", "playing"]) {
    model.on(`change:${name}`, schedule);
  }
  const resizing = new ResizeObserver(schedule);
  resizing.observe(el);
  schedule();
  return () => {
    resizing.disconnect();
    Plotly?.purge(graph);
  };
}

export default { initialize, render };
