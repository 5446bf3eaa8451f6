// Shows the frames that book/frames.py computed: one figure for each setting of the controls.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function control({ name, menu, labels, start }) {
  const input = menu
    ? element("select", {}, ...labels.map((label, k) => new Option(label, k)))
    : element("input", { type: "range", min: 0, max: labels.length - 1 });
  input.value = start;
  const readout = element("output", { hidden: menu, value: labels[start] });
  input.addEventListener("input", () => (readout.value = labels[input.value]));
  return { input, count: labels.length, label: element("label", {}, name, input, readout) };
}

for (const box of document.querySelectorAll(".frames")) {
  const { controls, frames, pool } = JSON.parse(box.querySelector("script").textContent);
  const inputs = controls.map(control);
  const figure = element("div", {});
  const note = "These frames were computed ahead. To click or drag in a figure, run the notebook.";
  box.append(
    element("div", { className: "controls" }, ...inputs.map(({ label }) => label)),
    figure,
    element("small", {}, note),
  );

  // Plotly writes into what it is given, so it gets copies.
  const unpack = (part) =>
    Object.fromEntries(Object.entries(part).map(([key, k]) => [key, structuredClone(pool[k])]));
  const show = () => {
    const index = inputs.reduce((sum, { input, count }) => sum * count + Number(input.value), 0);
    const [layout, ...data] = frames[index].map(unpack);
    figure.style.height = `${layout.height}px`;
    Plotly.react(figure, data, layout, { responsive: true, displayModeBar: false });
  };
  box.addEventListener("input", show);
  show();
}
