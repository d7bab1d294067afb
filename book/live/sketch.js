// @ts-check
// A prediction that is a curve, drawn with a pointer or with the arrow keys.
import { chartsView } from "../../memlab/plots/scripts/chart.js";
import { button, html } from "../../memlab/plots/scripts/elements.js";
import { inShort, layOut } from "../../memlab/plots/scripts/layout.js";
import { ask } from "./predict.js";

const PRESSES = 20; // of a key, from the bottom of the chart to its top

/**
 * The chart's last line is the result, and any before it are given.
 * @param {HTMLElement} root
 * @param {{chart: {marks: any[], x: {label: string}, y: {low: number, high: number}}}} data
 */
export function show(root, { chart }) {
  const [given, result] = [chart.marks.slice(0, -1), chart.marks.at(-1)];
  const { low, high } = chart.y;
  /** @type {number[]} */
  const places = result.x;
  const pad = html("div", { class: "pad", tabindex: 0, role: "application", "aria-label": "Your sketch" });
  const where = html("p", { "aria-live": "polite" });
  const [node, compared] = [html("div"), chartsView()];
  let heights = places.map(() => Math.min(Math.max(0, low), high));
  let [point, touched] = [0, false];
  /** @type {{x: (value: number) => number, top: number, bottom: number}} */
  let drawn;

  const mine = () => ({ ...result, y: heights, label: "Your sketch", colour: "orange", look: "dots" });

  ask(root, (commit) => {
    const done = button("Show the result", () => commit(heights), true);

    function draw() {
      const pen = {
        kind: "Dots",
        points: [[places[point], heights[point]]],
        colour: "ink",
        radius: 6,
        rings: true,
      };
      const made = layOut({ ...chart, marks: [...given, mine(), pen] }, pad.clientWidth || 300, 205, 12);
      made.picture.ariaHidden = "true";
      pad.replaceChildren((drawn = made).picture);
      where.textContent = `At ${inShort(places[point])}, your curve is at ${inShort(heights[point])}.`;
      done.ariaDisabled = String(!touched);
    }

    /** A quick stroke passes points, and they take its slope. @type {(to: number, height: number, from?: number) => void} */
    function move(to, height, from = to) {
      const [start, end] = [heights[from], Math.min(Math.max(height, low), high)];
      for (let i = Math.min(from, to); i <= Math.max(from, to); i++)
        heights[i] = i === to ? end : start + ((end - start) * (i - from)) / (to - from);
      [point, touched] = [to, true];
      draw();
    }

    /** @param {PointerEvent} event */
    function follow(event) {
      if (event.type === "pointerdown") pad.setPointerCapture(event.pointerId);
      else if (!pad.hasPointerCapture(event.pointerId)) return;
      const box = pad.getBoundingClientRect();
      const scale = pad.clientWidth / box.width; // a slide is scaled
      const [x, y] = [scale * (event.clientX - box.left), scale * (event.clientY - box.top)];
      const distances = places.map((place) => Math.abs(drawn.x(place) - x));
      const nearest = distances.indexOf(Math.min(...distances));
      const height = low + ((high - low) * (drawn.bottom - y)) / (drawn.bottom - drawn.top);
      move(nearest, height, event.type === "pointerdown" ? nearest : point);
    }

    for (const name of ["pointerdown", "pointermove"]) pad.addEventListener(name, follow);
    pad.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
      const way = ["ArrowLeft", "ArrowRight", "ArrowDown", "ArrowUp"].indexOf(event.key);
      if (way < 0) return;
      event.preventDefault();
      event.stopPropagation(); // or a notebook would change its cell too
      const step = way % 2 ? 1 : -1;
      if (way > 1) return move(point, heights[point] + (step * (high - low)) / PRESSES);
      point = Math.min(Math.max(point + step, 0), places.length - 1);
      draw();
    });
    new ResizeObserver(() => requestAnimationFrame(draw)).observe(pad);

    /** @param {number[] | null} guess */
    function set(guess) {
      node.replaceChildren(...(guess ? [compared.node] : [pad, where]));
      heights = guess ?? heights;
      if (!guess) return (draw(), "Drag across the chart, or use the arrow keys, to draw your curve.");
      compared.draw([{ ...chart, marks: [...given, mine(), result] }], "Your sketch, beside the result");
      return "Where does your sketch differ from the result, and why?";
    }
    return { node, buttons: [done], set };
  });
}
