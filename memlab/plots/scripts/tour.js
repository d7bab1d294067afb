// Tours, played by hand. The reader is told the length of each leg, and may ask for the map.
import { LETTERS, button, html, row, svg } from "./elements.js";

export function show(root, data) {
  const status = html("p", { role: "status" }),
    drawing = html("div"),
    notes = html("div", { class: "notes" });
  const others = [...data.maps[0].cities.keys()].slice(1);
  const choices = others.map((city) => button(LETTERS[city], () => visit(city), true));
  const peek = button("Show the map", () => ((open = !open), draw())),
    back = button("Undo", undo);
  let game = -1,
    open,
    finished,
    current,
    verdict;

  const place = (city) => data.maps[game].cities[city];
  const leg = (from, to) => Math.hypot(...place(from).map((x, axis) => x - place(to)[axis]));
  const legs = (route) => route.slice(1).map((city, i) => leg(route[i], city));
  const length = (route) =>
    legs(route)
      .reduce((sum, x) => sum + x, 0)
      .toFixed(2);

  function restart() {
    game = (game + 1) % data.maps.length;
    [open, finished, current, verdict] = [false, [], [0], `Map ${game + 1} of ${data.maps.length}.`];
    draw();
  }

  function visit(city) {
    if (current.includes(city)) return;
    verdict = `That leg was ${leg(current.at(-1), city).toFixed(2)}.`;
    current.push(city);
    if (current.length > others.length) {
      const { nearest, shortest } = data.maps[game];
      verdict = `Your tour was ${length(current)} long. Nearest neighbour takes ${nearest.toFixed(2)}, and the shortest ${shortest.toFixed(2)}.`;
      finished.push(current);
      current = [0];
    }
    draw();
  }

  function undo() {
    if (current.length === 1) current = finished.pop();
    verdict = `You took back the leg to ${LETTERS[current.pop()]}.`;
    draw();
  }

  function map() {
    const at = (city) => place(city).map((x) => 18 + 264 * x);
    const route = current.length > 1 ? current : (finished.at(-1) ?? current);
    const cities = [0, ...others].map((city) => {
      const [x, y] = at(city),
        colour = city ? "#56b4e9" : "#e69f00";
      const node = svg(
        "g",
        { cursor: "pointer" },
        svg("circle", { cx: x, cy: y, r: 16, fill: colour }),
        svg("text", { x, y: y + 5, "text-anchor": "middle", fill: "#000" }, LETTERS[city]),
      );
      node.addEventListener("click", () => visit(city));
      return node;
    });
    const line = svg("polyline", {
      points: route.map(at).join(" "),
      fill: "none",
      stroke: "currentColor",
      "stroke-width": 2,
    });
    return svg(
      "svg",
      { viewBox: "0 0 300 300", width: 300, role: "img", "aria-label": "The cities, and your route" },
      line,
      ...cities,
    );
  }

  function draw() {
    status.textContent = `${verdict} Trial ${finished.length + 1}: you are at ${LETTERS[current.at(-1)]}.`;
    const line = (left, right) => html("div", {}, html("span", {}, ...left), html("b", {}, right));
    const written = (route) =>
      legs(route).flatMap((x, i) => [
        html("small", {}, ` ${x.toFixed(2).replace(/^0/, "")} `),
        LETTERS[route[i + 1]],
      ]);
    notes.replaceChildren(
      line(["Your tours, latest first"], "Total"),
      ...[...finished, current].reverse().map((route) => line(["A", ...written(route)], length(route))),
    );
    drawing.replaceChildren(...(open ? [map()] : []));
    [peek.ariaPressed, back.ariaDisabled] = [open, current.length === 1 && !finished.length];
    choices.forEach((choice, i) => choice.setAttribute("aria-disabled", current.includes(others[i])));
  }

  root.replaceChildren(
    row(button("New map", restart), peek, back, html("span", { class: "memlab-row" }, ...choices)),
    html("div", { class: "picture" }, status, notes, drawing),
  );
  restart();
}
