// Charts that fit their page, and give their values to a pointer or to the arrow keys.
import { html, svg } from "./elements.js";
import { inShort, layOut } from "./layout.js";
import { paint, spread } from "./marks.js";

const KEYS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };
const isReference = (mark) => mark.look && !["line", "dots"].includes(mark.look);

// The places along the x axis that have values. Bars on their sides show their own.
function stopsOf(chart) {
  const marks = chart.y.names ? [] : chart.marks.filter((mark) => ["Line", "Bars"].includes(mark.kind));
  const leading = marks.some((mark) => !isReference(mark))
    ? marks.filter((mark) => !isReference(mark))
    : marks;
  return [...new Set(leading.flatMap((mark) => mark.x ?? mark.places))].sort((a, b) => a - b);
}

// What each line and bar is at `place`. A line is read between its points.
function valuesAt(chart, place) {
  return chart.marks.flatMap((mark) => {
    const xs = mark.kind === "Line" ? mark.x : (mark.places ?? []),
      next = xs.findIndex((x) => x >= place);
    if (next < 0 || (next === 0 && xs[0] > place)) return [];
    const values = spread(mark.y ?? mark.heights),
      [before, [after, half]] = [values[next - 1]?.[0], values[next]];
    const exact = xs[next] === place;
    if (after === null || (!exact && before === null)) return [];
    const value = exact
      ? after
      : before + ((after - before) * (place - xs[next - 1])) / (xs[next] - xs[next - 1]);
    return [{ mark, value, half: exact && half }];
  });
}

function chartView() {
  const tip = html("div", { class: "memlab-tip", "aria-live": "polite" }),
    node = html("div", { class: "memlab-chart" });
  const guide = svg("g", { class: "memlab-guide" });
  let chart,
    words,
    drawn,
    stops,
    index = null,
    width;

  function draw(...given) {
    [chart, words] = given;
    width = node.clientWidth;
    const style = getComputedStyle(node); // it is empty until the chart is on the page
    const [height, em] = [
      Number(style.getPropertyValue("--height")) || 205,
      parseFloat(style.fontSize) || 12,
    ];
    drawn = layOut(chart, width || 560, height, em);
    stops = stopsOf(chart);
    const axes = chart.y.label && `${chart.y.label} against ${chart.x.label}`;
    drawn.picture.setAttribute("role", "img");
    drawn.picture.setAttribute(
      "aria-label",
      [chart.title, axes, words].filter(Boolean).join(". ") || "A scene",
    );
    drawn.picture.append(guide);
    stops.length ? (node.tabIndex = 0) : node.removeAttribute("tabindex");
    node.replaceChildren(drawn.picture, tip);
    pointAt(index);
  }

  function pointAt(wanted) {
    index = wanted === null || !stops.length ? null : Math.min(Math.max(wanted, 0), stops.length - 1);
    for (const part of [tip, guide]) part.replaceChildren();
    if (index === null) return;
    const place = stops[index],
      x = drawn.x(place),
      values = valuesAt(chart, place).sort((a, b) => b.value - a.value);
    guide.append(
      svg("path", { d: `M${x} ${drawn.top}V${drawn.bottom}`, stroke: "currentColor", opacity: 0.35 }),
    );
    tip.append(html("b", {}, `${chart.x.label}: ${chart.x.names?.[place] ?? inShort(place)}`));
    for (const { mark, value, half } of values) {
      const colour = paint(mark.colour),
        number = inShort(value) + (half ? ` ± ${inShort(half)}` : "");
      tip.append(
        html(
          "div",
          {},
          html("i", { style: `background: ${colour}` }),
          html("b", {}, number),
          ` ${mark.label ?? ""}`,
        ),
      );
      if (mark.kind === "Line")
        guide.append(
          svg("circle", { cx: x, cy: drawn.y(value), r: 4, fill: "none", stroke: colour, "stroke-width": 2 }),
        );
    }
    const beside = x < width / 2 ? x + 12 : x - 12 - tip.offsetWidth;
    Object.assign(tip.style, {
      top: `${drawn.top}px`,
      left: `${Math.max(Math.min(beside, width - tip.offsetWidth), 0)}px`,
    });
  }

  function follow(event) {
    const box = node.getBoundingClientRect(),
      at = ((event.clientX - box.left) * width) / box.width; // a slide is scaled
    const distances = stops.map((place) => Math.abs(drawn.x(place) - at));
    pointAt(distances.indexOf(Math.min(...distances)));
  }

  for (const name of ["pointermove", "pointerdown"]) node.addEventListener(name, follow);
  node.addEventListener("pointerleave", (event) => event.pointerType === "touch" || pointAt(null));
  node.addEventListener("focus", () => pointAt(index ?? Infinity));
  node.addEventListener("blur", () => pointAt(null));
  node.addEventListener("keydown", (event) => {
    if (!(event.key in KEYS) || !node.matches(":focus-visible")) return;
    event.preventDefault();
    event.stopPropagation(); // or a deck would change its slide too
    pointAt(index + KEYS[event.key]);
  });
  new ResizeObserver(
    () => node.clientWidth && node.clientWidth !== width && requestAnimationFrame(() => draw(chart, words)),
  ).observe(node);
  const update = (...given) => JSON.stringify(given) === JSON.stringify([chart, words]) || draw(...given);
  return { node, update };
}

// A place for charts. `draw(charts, words)` replaces them, and keeps the focus and the pointer.
export function chartsView(layout = "") {
  const groups = [
    html("div", { class: `memlab-charts ${layout}` }),
    html("div", { class: "memlab-charts minor" }),
  ];
  const views = [];

  function draw(charts, words) {
    while (views.length > charts.length) views.pop().node.remove();
    charts.forEach((chart, i) => {
      const { node } = (views[i] ??= chartView()),
        group = groups[Number(Boolean(chart.minor))];
      node.classList.toggle(
        "wide",
        chart.labelled !== false && chart.marks.some((mark) => mark.kind === "Line" && mark.label),
      );
      if (node.parentNode !== group) group.append(node);
    });
    charts.forEach((chart, i) => views[i].update(chart, words));
  }

  return { node: html("div", {}, ...groups), draw };
}
