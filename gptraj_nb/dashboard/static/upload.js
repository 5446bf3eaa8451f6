const PIECE_BYTES = 4_000_000;

function render({ model, el }) {
  el.innerHTML = `<button class="jupyter-button mod-primary">Upload file</button>
    <input type="file" aria-label="File to upload" multiple hidden>`;
  const [button, input] = el.children;
  const tell = (event, args = [], buffers = []) =>
    model.send({ event, arguments: args }, undefined, buffers);
  let received = () => {};
  model.on("msg:custom", () => received());

  async function upload(files) {
    if (!files.length || button.disabled) return;
    const total = files.reduce((sum, file) => sum + file.size, 0);
    const limit = model.get("limit");
    const names = files.map((file) => file.name).join(", ");
    if (total > limit) {
      return tell("failed", [
        `${names} is too large to upload: ${Math.ceil(total / 1e6)} MB, where the limit is ` +
          `${limit / 1e6} MB. Trim it, or open it with: gptraj dashboard FILE`,
      ]);
    }
    button.disabled = true;
    tell("start");
    try {
      let sent = 0;
      for (const [index, file] of files.entries()) {
        for (let start = 0; start === 0 || start < file.size; start += PIECE_BYTES) {
          const piece = await file.slice(start, start + PIECE_BYTES).arrayBuffer();
          sent += piece.byteLength;
          await new Promise((resolve) => {
            received = resolve;
            tell("piece", [index, file.name, sent / (total || 1)], [piece]);
          });
        }
      }
      tell("sent");
    } catch (error) {
      tell("failed", [`${names} could not be read: ${error.message}`]);
    } finally {
      button.disabled = false;
    }
  }

  button.onclick = () => input.click();
  // Emptied afterwards, so that choosing the same file again counts as a change.
  input.onchange = () => upload([...input.files]).then(() => (input.value = ""));

  const dropped = (event) => {
    if (!event.target.closest?.(".gptraj") || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") upload([...event.dataTransfer.files]);
  };
  const events = ["dragover", "drop"];
  events.forEach((type) => document.addEventListener(type, dropped));
  return () => events.forEach((type) => document.removeEventListener(type, dropped));
}

export default { initialize, render };
