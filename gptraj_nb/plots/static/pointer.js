// Clicks, strokes and dragged handles.

const NEAR_PIXELS = 10;
// A thick line wins over a thin one that is up to this many pixels nearer, for each pixel of width.
const REACH_PER_WIDTH = 5;
const CLICK_PIXELS = 4;

function panelOf(graph, index) {
  const n = index ? index + 1 : "";
  const [across, up] = [axisOf(graph, `x${n}`), axisOf(graph, `y${n}`)];
  const toData = ([x, y]) => [across.toData(x), up.toData(y)];
  return across && { index, id: `x${n}`, across, up, toData };
}

// The trace with a pick that passes nearest to a pixel. Markers win over lines.
function nearest(traces, { id, across, up }, [px, py]) {
  let [best, least] = [null, Infinity];
  for (const trace of traces) {
    if (trace.xaxis !== id || !trace.meta) continue;
    const joined = trace.mode.includes("lines");
    let [ax, ay] = [NaN, NaN];
    for (let i = 0; i < trace.x.length; i++) {
      const [bx, by] = [across.toPixel(trace.x[i]) - px, up.toPixel(trace.y[i]) - py];
      const [dx, dy] = joined && !Number.isNaN(ax + ay) ? [ax - bx, ay - by] : [0, 0];
      const back = Math.min(Math.max(-(bx * dx + by * dy) / (dx * dx + dy * dy) || 0, 0), 1);
      const distance = Math.hypot(bx + back * dx, by + back * dy);
      const rank = distance - (joined ? REACH_PER_WIDTH * trace.line.width : 10 * NEAR_PIXELS);
      if (distance <= NEAR_PIXELS && rank <= least) {
        [best, least] = [{ ...trace.meta, trace, index: i - Math.round(back) }, rank];
      }
      [ax, ay] = [bx, by];
    }
  }
  return best;
}

// `shown()` gives the panels and traces on screen. `report(message)` sends a gesture.
function listen(el, graph, shown, report) {
  const [overlay, tip] = [el.querySelector(".overlay"), el.querySelector(".tip")];
  let gesture = null;

  function pixel(event) {
    const { left, top } = el.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  function under(event) {
    if (!event.target.matches(".nsewdrag")) return {};
    const [at, { panels, traces }] = [pixel(event), shown()];
    const panel = panels
      .map((_, index) => panelOf(graph, index))
      .find((panel) => panel?.across.holds(at[0]) && panel.up.holds(at[1]));
    return panel ? { panel, hit: nearest(traces, panel, at), ...panels[panel.index] } : {};
  }

  function extend(event) {
    const { kind, pixels, t, began } = gesture;
    pixels.push(pixel(event));
    t.push((event.timeStamp - began) / 1000);
    const [[x0, y0], [x, y]] = [pixels[0], pixels.at(-1)];
    gesture.moved ||= Math.hypot(x - x0, y - y0) > CLICK_PIXELS;
    if (kind === "click") return;
    const pen = Object.assign(cleared(overlay), { strokeStyle: "#1f2933", lineWidth: 2, lineJoin: "round" });
    if (kind === "drag") pen.arc(x, y, 7, 0, 2 * Math.PI);
    else for (const point of pixels) pen.lineTo(...point);
    pen.stroke();
  }

  function send(event, done) {
    const { panel, hit, pixels, t } = gesture;
    const [from, picked] = event === "stroke" ? [0, null] : [-1, hit];
    const points = pixels.slice(from).map(panel.toData);
    const [pick, index] = [picked?.pick, picked?.index];
    report({ event, panel: panel.index, points, t: t.slice(from), pick, index, done });
  }

  function move(event) {
    extend(event);
    if (gesture.moved && gesture.kind !== "click") send(gesture.kind, false);
  }

  function finish(event) {
    gesture.listening.abort();
    if (event.type === "pointerup") extend(event);
    if (gesture.moved ? gesture.kind !== "click" : event.type === "pointerup") {
      send(gesture.moved ? gesture.kind : "click", true);
    }
    gesture = null;
    cleared(overlay);
  }

  el.addEventListener("pointerdown", (event) => {
    const { panel, hit, sketch } = under(event);
    if (!panel || event.button !== 0 || gesture) return;
    const kind = hit?.handle ? "drag" : sketch ? "stroke" : "click";
    const listening = new AbortController();
    gesture = { kind, panel, hit, listening, pixels: [], t: [], began: event.timeStamp };
    extend(event);
    const options = { capture: true, signal: listening.signal };
    window.addEventListener("pointermove", move, options);
    window.addEventListener("pointerup", finish, options);
    window.addEventListener("pointercancel", finish, options);
  });

  // Plotly would zoom on the same movement.
  for (const type of ["mousedown", "touchstart"]) {
    const keep = (event) => {
      if (!gesture || gesture.kind === "click") return;
      event.stopPropagation();
      event.preventDefault();
    };
    el.addEventListener(type, keep, { capture: true, passive: false });
  }

  el.onpointermove = el.onpointerleave = (event) => {
    const { hit } = gesture ? {} : under(event);
    const painted = hit && !graph.data.includes(hit.trace); // Plotly labels its own traces.
    const [x, y] = pixel(event);
    el.dataset.cursor = hit?.handle ? "drag" : hit ? "pick" : "";
    tip.textContent = (painted && hit.tip) || "";
    Object.assign(tip.style, { left: `${x}px`, top: `${y}px` });
  };
}
