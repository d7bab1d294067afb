// Shows one of a box's images at a time, with buttons to play, pause and step, and a slider.
function addControls(box, milliseconds) {
  const frames = [...box.querySelectorAll("img")];
  const row = box.appendChild(document.createElement("div"));
  row.style.cssText = "display: flex; flex-wrap: wrap; gap: 6px; margin: 6px 0; max-width: 440px";
  const add = (tag, properties) =>
    Object.assign(row.appendChild(document.createElement(tag)), properties);
  let timer = null;

  function show(index) {
    slider.value = index; // which keeps it in range
    frames.forEach((frame, n) => (frame.style.display = n == slider.value ? "block" : "none"));
  }
  function pause() {
    timer = clearInterval(timer);
    play.textContent = "Play";
  }
  function start() {
    if (slider.value == slider.max) show(0);
    play.textContent = "Pause";
    timer = setInterval(() => {
      show(slider.valueAsNumber + 1);
      if (slider.value == slider.max || !box.isConnected) pause();
    }, milliseconds);
  }
  const step = (by) => () => (pause(), show(slider.valueAsNumber + by));

  const play = add("button", { textContent: "Play", onclick: () => (timer ? pause() : start()) });
  add("button", { textContent: "Back", onclick: step(-1) });
  add("button", { textContent: "Step", onclick: step(1) });
  const slider = add("input", { type: "range", max: frames.length - 1, value: 0, oninput: step(0) });
  slider.ariaLabel = "Frame";
  slider.style.flex = 1;
  play.style.minWidth = "4.5em";
}
