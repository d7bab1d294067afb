// A chart whose sliders choose between frames that were computed in Python.
const COLOURS = ["#2b8cc9", "#e69f00", "#009e73", "#cc79a7"];
const HEIGHT = 270, LEFT = 62, TOP = 8, BOTTOM = 44, RIGHT = 12;

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function ticks(low, high, most) {
  const rough = (high - low) / most, power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((x) => x * power).find((x) => x >= rough);
  const first = Math.ceil(low / step), count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(6)));
}

function padded(values, share) {
  const low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
  return [low - share * (high - low), high + share * (high - low)];
}

function stroke(series, index) {
  if (series.look === "dashes") return { stroke: "currentColor", "stroke-dasharray": "3 4", "stroke-width": 1.5 };
  return { stroke: COLOURS[index], "stroke-width": series.look === "bars" ? 10 : 2.5 };
}

function marks(series, index, xs, y) {
  const points = (values) => values.map((value, i) => `${xs[i]},${y(value)}`);
  const colour = COLOURS[index];
  if (series.look === "bars") {
    const width = Math.min(30, 0.6 * (xs[1] - xs[0]));
    const look = { stroke: colour, "stroke-width": width };
    return series.y.map((v, i) => svg("line", { x1: xs[i], x2: xs[i], y1: y(0), y2: y(v), ...look }));
  }
  const drawn = [svg("polyline", { points: points(series.y).join(" "), fill: "none", ...stroke(series, index) })];
  if (series.low) {
    const outline = [...points(series.low), ...points(series.high).reverse()].join(" ");
    drawn.push(svg("polygon", { points: outline, fill: colour, opacity: 0.22 }));
  }
  if (series.look === "dots") {
    drawn.push(...series.y.map((v, i) => svg("circle", { cx: xs[i], cy: y(v), r: 4, fill: colour })));
  }
  return drawn;
}

// A dot for each member, and a line from each elder to everyone who watched it.
function family(tree, x, y) {
  const at = (g, member) => [x(tree.x[g][member]), y(tree.y[g][member])];
  const dot = (g, member, look) => svg("circle", { cx: at(g, member)[0], cy: at(g, member)[1], ...look });
  return tree.y.flatMap((members, g) => {
    const elders = g + 1 < tree.y.length ? [...new Set(tree.elders[g])] : [];
    const lines = elders.flatMap((elder) => tree.y[g + 1].map((_, pupil) => [at(g, elder), at(g + 1, pupil)]));
    const faint = { stroke: "currentColor", opacity: Math.min(0.5, 1.5 / lines.length ** 0.6) };
    return [
      ...lines.map((points) => svg("polyline", { points: points.join(" "), ...faint })),
      ...members.map((_, member) => dot(g, member, { r: 2.2, fill: COLOURS[0] })),
      ...elders.map((elder) => dot(g, elder, { r: 5, fill: "none", stroke: "#d55e00", "stroke-width": 1.5 })),
    ];
  });
}

function chart(data, frame, [bottom, top], width) {
  const [left, right] = padded(data.x, data.names ? 0.25 : 0.07);
  const counts = data.x.every(Number.isInteger);
  const x = (value) => LEFT + ((value - left) / (right - left)) * (width - LEFT - RIGHT);
  const y = (value) => TOP + ((top - value) / (top - bottom)) * (HEIGHT - TOP - BOTTOM);
  const text = (words, place) => svg("text", { "text-anchor": "middle", ...place }, words);
  const label = `${data.axes[1]} against ${data.axes[0]}. ${frame.words}`;
  return svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": label },
    ...ticks(bottom, top, 6).flatMap((tick) => [
      svg("line", { x1: LEFT, x2: width - RIGHT, y1: y(tick), y2: y(tick), stroke: tick ? "#8884" : "#888" }),
      text(tick, { x: LEFT - 6, y: y(tick) + 4, "text-anchor": "end" }),
    ]),
    ...ticks(left, right, 8)
      .filter((tick) => !counts || Number.isInteger(tick))
      .map((tick) => text(data.names?.[tick] ?? tick, { x: x(tick), y: HEIGHT - BOTTOM + 17 })),
    text(data.axes[0], { x: (LEFT + width) / 2, y: HEIGHT - 6 }),
    text(data.axes[1], { transform: `translate(13 ${(HEIGHT - BOTTOM) / 2 + TOP}) rotate(-90)` }),
    ...frame.series.flatMap((series, index) =>
      series.look === "family" ? family(series, x, y) : marks(series, index, data.x.map(x), y),
    ),
  );
}

function key(series, index) {
  const sample = svg("line", { x1: 0, x2: 22, y1: 6, y2: 6, ...stroke(series, index) });
  return html("span", { class: "key" }, svg("svg", { width: 22, height: 12, "aria-hidden": true }, sample), series.name);
}

function show(root, data) {
  // One scale for all frames, so that what moves is the data.
  const all = data.frames.flatMap((frame) => frame.series.flatMap((s) => [s.y, s.low ?? [], s.high ?? []].flat(2)));
  const range = padded([0, ...all], 0.03);
  const picture = html("div", { class: "picture" }), status = html("p", { role: "status" });
  const sliders = data.sliders.map((one) => slider(one.label, one.values, one.start, draw));

  function draw() {
    const frame = data.frames[sliders.reduce((i, one, n) => i * data.sliders[n].values.length + one.get(), 0)];
    const drawn = (series, words) => chart(data, { series, words }, range, root.clientWidth || 600);
    const curves = frame.series.filter((s) => s.look !== "family"), trees = frame.series.filter((s) => s.look === "family");
    picture.replaceChildren(
      drawn(curves, frame.words),
      ...curves.map(key),
      ...trees.flatMap((tree) => [drawn([tree], tree.name), html("span", { class: "key" }, tree.name)]),
    );
    status.textContent = frame.words;
  }

  root.replaceChildren(...sliders.map((one) => one.node), picture, status);
  draw();
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(root);
}
