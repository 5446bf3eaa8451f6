// anywidget gives a widget's script two seconds to load. If a busy browser takes longer, the widget
// is drawn, but every later message from the kernel is dropped. This notices that, hands the
// messages to ipywidgets' own handler, and asks for what was missed. It uses a private name.
function initialize({ model: proxy }) {
  const model = proxy.set({});
  const harmless = { content: { data: {} } };
  model?._handle_comm_msg(harmless).catch(() => {
    const ipywidgets = Object.getPrototypeOf(Object.getPrototypeOf(model));
    model.comm?.on_msg(ipywidgets._handle_comm_msg.bind(model));
    model.comm?.send({ method: "request_state" }, model.callbacks());
  });
}
