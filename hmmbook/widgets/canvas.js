// Shows the SVG that Python drew, and reports clicks on cells and arrow keys.
const KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Home", "End"];

function render({ model, el }) {
  el.classList.add("hmmbook-canvas");
  el.tabIndex = 0;
  el.style.outlineOffset = "-2px";
  el.dataset.lmSuppressShortcuts = "true";
  const paint = () => (el.innerHTML = model.get("svg"));
  model.on("change:svg", paint);
  paint();

  el.addEventListener("click", ({ target }) => {
    const { time, state } = target.dataset;
    if (time !== undefined) model.send({ time: Number(time), state: Number(state) });
  });
  // The notebook takes the focus back on mousedown, unless it never hears of it.
  el.addEventListener("mousedown", (event) => {
    event.stopPropagation();
    el.focus({ preventScroll: true });
  });
  el.addEventListener("keydown", (event) => {
    if (!KEYS.includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    model.send({ key: event.key });
  });
}

export default { render };
