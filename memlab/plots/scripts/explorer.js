// Sliders that choose between frames which were computed in Python.
import { chartsView } from "./chart.js";
import { html, slider } from "./elements.js";

export function show(root, data) {
  const view = chartsView(),
    status = html("p", { role: "status" });
  const everyValue = data.sliders.flatMap((one) => one.values);
  const sliders = data.sliders.map((one) => slider(one.label, one.values, one.start, draw, everyValue));

  function draw() {
    const [charts, words] =
      data.frames[sliders.reduce((i, one, n) => i * data.sliders[n].values.length + one.get(), 0)];
    view.draw(charts, words);
    status.textContent = words;
  }

  root.replaceChildren(
    ...sliders.map((one) => one.node),
    html("div", { class: "picture" }, view.node),
    status,
  );
  draw();
}
