// The layers under and over plotly's own. widget.py joins this folder's scripts into one.

// Plotly has no public way between data and pixels; this is the one use of its private layout.
function axisOf(graph, id) {
  const axis = graph._fullLayout?.[`${id[0]}axis${id.slice(1)}`];
  if (!axis?._length) return null;
  const [from, to] = id[0] === "x" ? axis.range : [...axis.range].reverse();
  const [start, length, log] = [axis._offset, axis._length, axis.type === "log"];
  const scale = length / (to - from);
  return {
    start,
    length,
    scale,
    from,
    toPixel: (value) => start + ((log ? Math.log10(value) : value) - from) * scale,
    toData: (pixel) => (log ? 10 ** (from + (pixel - start) / scale) : from + (pixel - start) / scale),
    holds: (pixel) => pixel >= start && pixel <= start + length,
  };
}

function unpack(_, value) {
  if (value?.bdata === undefined || value.shape) return value;
  const text = atob(value.bdata);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new (value.dtype === "f4" ? Float32Array : Float64Array)(bytes.buffer);
}

function cleared(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

// Calls draw(pen, item, x axis, y axis) for each trace or image, clipped to its panel.
function paint(canvas, graph, items, draw) {
  const pen = cleared(canvas);
  for (const item of items) {
    const across = axisOf(graph, item.xaxis ?? item.xref);
    const up = axisOf(graph, item.yaxis ?? item.yref);
    if (!across) continue;
    pen.save();
    pen.beginPath();
    pen.rect(across.start, up.start, across.length, up.length);
    pen.clip();
    draw(pen, item, across, up);
    pen.restore();
  }
}

function drawTrace(pen, { x, y, line, fillcolor }, across, up) {
  // Lines of one device pixel are painted several times faster than wider ones.
  const lineWidth = line.width > 1 ? line.width : 1 / devicePixelRatio;
  Object.assign(pen, { strokeStyle: line.color, fillStyle: fillcolor, lineWidth, lineJoin: "round" });
  // Which edges of the panel a pixel lies beyond, as bits. Lines beyond one edge are skipped.
  const beyond = ({ start, length }, pixel) => (pixel < start) + 2 * (pixel > start + length);
  let [lastX, lastY, lastEdges, down, drawn] = [NaN, NaN, 0, false, false];
  pen.beginPath();
  for (let i = 0; i <= x.length; i++) {
    const [px, py] = [across.toPixel(x[i]), up.toPixel(y[i])];
    const edges = fillcolor ? 0 : beyond(across, px) + 4 * beyond(up, py);
    const shown = !Number.isNaN(px + py + lastX + lastY) && !(edges & lastEdges);
    if (shown && !down) pen.moveTo(lastX, lastY);
    if (shown) pen.lineTo(px, py);
    [lastX, lastY, lastEdges, down] = [px, py, edges, shown];
    drawn ||= shown;
    if (drawn && !fillcolor && Number.isNaN(px + py)) {
      pen.stroke(); // A stroke for each track, so that crowded places come out darker.
      pen.beginPath();
      drawn = false;
    }
  }
  if (fillcolor) pen.fill();
}

function drawImage(pen, { element, x, y, sizex, sizey, opacity }, across, up) {
  if (!element.naturalWidth) return;
  // Whole pixels leave no seams between tiles.
  const [left, top] = [across.toPixel(x), up.toPixel(y)];
  const [right, bottom] = [left + sizex * across.scale, top + sizey * Math.abs(up.scale)];
  const [x0, y0, x1, y1] = [left, top, right, bottom].map(Math.round);
  pen.globalAlpha = opacity;
  pen.drawImage(element, x0, y0, x1 - x0, y1 - y0);
}
