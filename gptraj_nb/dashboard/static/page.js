function download(name, buffers) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(buffers));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function render({ model, el }) {
  // A click that was made before its user saw what the last one did would act on something else.
  let [waiting, guarded] = [false, false];
  function clicked(event) {
    if (!el.closest(".gptraj")?.contains(event.target)) return;
    const once = event.target.closest(".once") !== null;
    if ((guarded && event.detail > 1) || (once && waiting)) {
      event.preventDefault();
      return event.stopPropagation();
    }
    [waiting, guarded] = [waiting || once, once];
    const pick = event.target.closest("[data-pick]")?.dataset.pick;
    if (pick) model.send({ event: "pick", arguments: JSON.parse(pick) });
  }

  model.on("msg:custom", ({ file }, buffers) => (file ? download(file, buffers) : (waiting = false)));
  document.addEventListener("click", clicked, true);
  model.send({ event: "opened" });
  return () => document.removeEventListener("click", clicked, true);
}

export default { initialize, render };
