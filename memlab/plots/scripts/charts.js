// A training lab's figure. Like every `show`, it can return a function that takes newer data.
import { chartsView } from "./chart.js";

export function show(root, data) {
  const view = chartsView(),
    update = ({ charts }) => view.draw(charts);
  root.replaceChildren(view.node);
  update(data);
  return update;
}
