// One chart of memlab/figures.py as an SVG picture: its scales, axes, marks and labels.
import { svg } from "./elements.js";
import { MARKS, paint, spread, text } from "./marks.js";

const FONT = 'system-ui, "Segoe UI", Helvetica, Arial, sans-serif';
const MUTED = { opacity: 0.72 };
const tinted = (mark) => ({ style: `fill: color-mix(in oklab, ${paint(mark.colour)} 66%, currentColor)` });
const ruler = new OffscreenCanvas(1, 1).getContext("2d");
const measure = (words) => ruler.measureText(words).width;

const onAPhone = () => innerWidth <= 600 && !document.querySelector(".reveal"); // a slide only shrinks

const [PLAIN, COMPACT] = ["standard", "compact"].map(
  (notation) => new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation }),
);
export const inShort = (value) => (Math.abs(value) < 1000 ? PLAIN : COMPACT).format(value).replace("-", "−");

function wrapped(words, width) {
  const lines = [];
  for (const word of words.split(/\s+/).filter(Boolean)) {
    if (lines.length && measure(`${lines.at(-1)} ${word}`) <= width) lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  return lines;
}

function ticks([low, high], most, whole) {
  const rough = Math.max((high - low) / Math.max(most, 2), whole ? 1 : 0),
    power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((x) => x * power).find((x) => x >= rough),
    first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step + 0);
}

// An axis's own ends, or else those of the lines and bars, with a margin.
function ends(chart, side) {
  const of = (mark) => {
    if (side === "x")
      return mark.x ?? mark.places?.flatMap((x, _, [a, b]) => [x - (b - a) / 2, x + (b - a) / 2]) ?? [];
    const faint = mark.look === "faint",
      values = spread(mark.y ?? mark.heights ?? []).filter(([mean]) => mean !== null);
    return [
      ...values.flatMap(([mean, half]) => (faint ? [mean] : [mean - half, mean + half])),
      ...(mark.heights ? [0] : []),
    ];
  };
  const { low, high } = chart[side];
  if (low != null && high != null) return [low, high];
  const values = chart.marks.flatMap(of),
    [least, most] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const margin = (side === "x" ? 0.015 : 0.05) * (most - least) || 0.5;
  return [low ?? least - margin, high ?? most + margin];
}

// Each label stands level with the end of its line, or as near as the others let it.
function stacked(labels, top, bottom) {
  labels.sort((a, b) => a.wanted - b.wanted);
  let edge = top;
  for (const label of labels)
    edge = (label.top = Math.max(label.wanted - label.height / 2, edge)) + label.height;
  edge = bottom;
  for (const label of labels.toReversed()) edge = label.top = Math.min(label.top, edge - label.height);
  return labels;
}

// The picture, and how to find a value in it. `em` is the size of its text.
export function layOut(chart, width, usualHeight, em) {
  ruler.font = `${em}px ${FONT}`;
  const line = 1.2 * em,
    across = ends(chart, "x"),
    up = ends(chart, "y"),
    head = [];
  const lines = (words, x, y, anchor, look) =>
    words.map((one, i) => text(one, x, y + (i + 0.5) * line, anchor, look));
  let top = 2;

  const heading = (words, look) => {
    head.push(...lines(wrapped(words, 0.86 * width), 0, top, "start", look));
    top += wrapped(words, 0.86 * width).length * line + 3;
  };
  if (chart.title) heading(chart.title, { "font-weight": 600 });
  const named = (kind) =>
    chart.labelled === false ? [] : chart.marks.filter((mark) => mark.kind === kind && mark.label);
  let keyed = 0;
  for (const { label, colour } of named("Bars").filter((bars) => bars.label !== chart.y.label)) {
    if (keyed && keyed + em + measure(label) > width) [keyed, top] = [0, top + line];
    head.push(
      svg("rect", {
        x: keyed,
        y: top + 0.25 * em,
        width: 0.7 * em,
        height: 0.7 * em,
        rx: 2,
        fill: paint(colour),
      }),
    );
    head.push(...lines([label], keyed + em, top, "start"));
    keyed += 2 * em + measure(label);
  }
  if (keyed) top += line + 3;
  if (chart.y.label) heading(chart.y.label, MUTED);
  if (chart.y.label) top += 0.6 * em;

  const room = Math.min(0.33 * width, 12 * em),
    labels = named("Line").flatMap((mark) => {
      const last = spread(mark.y).findLast(([mean]) => mean !== null),
        words = wrapped(mark.label, 0.96 * room - em);
      return last ? [{ mark, words, value: last[0], height: words.length * line + 3 }] : [];
    });
  // A phone has no room beside the lines. So they get a key below, unless two look the same.
  const looks = new Set(labels.map(({ mark }) => `${mark.colour} ${mark.look}`));
  const sampled = onAPhone() && looks.size === labels.length ? labels.splice(0) : [];
  let height =
    chart.height ??
    (chart.y.names
      ? chart.y.names.length * (chart.x.label ? 1.75 : 1.6) * em
      : chart.minor
        ? 7 * em
        : usualHeight);
  const needed = () => labels.reduce((sum, label) => sum + label.height, -em);
  // Where labels would crowd each other, the faint lines get numbers, and a key below.
  const numbered = needed() > height ? labels.filter(({ mark }) => mark.look === "faint") : [];
  numbered.forEach((label, i) => Object.assign(label, { words: [`${i + 1}`], height: line }));
  height = Math.max(height, needed());
  const upTicks = chart.y.label && !chart.y.names ? ticks(up, chart.minor ? 4 : 6) : [];
  let left = chart.y.names
    ? Math.max(...chart.y.names.map(measure)) + 8
    : chart.y.label
      ? Math.max(2 * em, ...upTicks.map(inShort).map(measure)) + 9
      : 2;
  const widest = Math.max(
    room,
    ...labels.flatMap((label) => label.words.map((words) => measure(words) + 1.1 * em)),
  );
  let right = width - (labels.length ? widest : chart.x.label && !chart.y.names ? 1.7 * em : 2);
  if (chart.square) {
    const shape = Math.abs((up[1] - up[0]) / (across[1] - across[0]));
    height = Math.min((right - left) * shape, chart.title ? 240 : 300);
    [left, right] = [-1, 1].map((side) => (width + (side * height) / shape) / 2);
  }
  const bottom = top + height;
  const x = (value) => left + ((value - across[0]) / (across[1] - across[0])) * (right - left);
  const y = (value) => bottom - ((value - up[0]) / (up[1] - up[0])) * height;
  const rule = (d, opacity) => svg("path", { d, stroke: "currentColor", fill: "none", opacity });

  const axes = upTicks.flatMap((tick) => [
    rule(`M${left} ${y(tick)}H${right}`, tick ? 0.1 : 0.3),
    text(inShort(tick), left - 7, y(tick), "end", MUTED),
  ]);
  axes.push(...(chart.y.names ?? []).map((name, i) => text(name, left - 7, y(i), "end", MUTED)));
  let foot = bottom + 3;
  if (chart.x.label) {
    const slot = x(1) - x(0),
      names = chart.x.names?.map((name) => wrapped(name, slot - 4));
    const crowding = names ? Math.max(...names.flat().map(measure)) / slot : 1,
      every = crowding < 1.5 ? 1 : Math.ceil(crowding);
    const look = { ...MUTED, "font-size": em / Math.max(1, crowding / every) };
    const marked = names
      ? [...names.keys()].filter((i) => i % every === 0)
      : ticks(across, (right - left) / ((across[1] < 30 && chart.x.whole ? 1.7 : 4.4) * em), chart.x.whole);
    for (const tick of marked)
      axes.push(
        rule(`M${x(tick)} ${bottom}v4`, 0.3),
        ...lines(names?.[tick] ?? [inShort(tick)], x(tick), foot + 3, "middle", look),
      );
    foot += Math.max(1, ...(names ?? []).map((words) => words.length)) * line + 6;
    const words = wrapped(chart.x.label, 0.95 * width),
      half = Math.max(...words.map(measure)) / 2 + 2;
    axes.push(
      rule(`M${left} ${bottom}H${right}`, 0.3),
      ...lines(words, Math.min(Math.max((left + right) / 2, half), width - half), foot, "middle", MUTED),
    );
    foot += words.length * line + 2;
  }

  for (const label of labels) label.wanted = Math.min(Math.max(y(label.value), top), bottom);
  const names = stacked(labels, top - em / 2, bottom + em / 2).flatMap(
    ({ mark, words, wanted, top, height }) => [
      svg("path", {
        d: `M${right + 1} ${wanted}L${right + 0.75 * em} ${top + height / 2}`,
        stroke: paint(mark.colour),
        opacity: 0.6,
      }),
      ...lines(words, right + em, top + 1, "start", tinted(mark)),
    ],
  );
  [...numbered, ...sampled].forEach(({ mark }, i) => {
    const indent = (sampled.length ? 2.6 : 1.3) * em,
      words = wrapped(mark.label, 0.96 * width - indent - 0.2 * em);
    const sample = { ...mark, x: [4, 2 * em], y: [0, 0] };
    names.push(
      ...(sampled.length
        ? MARKS.Line(sample, { x: (at) => at, y: () => foot + line / 2 })
        : lines([`${i + 1}`], 0, foot, "start", tinted(mark))),
      ...lines(words, indent, foot, "start", tinted(mark)),
    );
    foot += words.length * line + 2;
  });

  // A window on the marks, a little larger than the axes, cuts off what runs out of range.
  const window = {
    x: left - 6,
    y: top - 6,
    width: right - left + 12 + (chart.y.names ? em : 0),
    height: height + 12,
  };
  const marks = svg("svg", {
    ...window,
    viewBox: Object.values(window).join(" "),
    style: "overflow: hidden",
    "aria-hidden": true,
  });
  marks.append(...chart.marks.flatMap((mark) => MARKS[mark.kind](mark, { x, y }, chart)));
  const look = { width, height: Math.ceil(foot), "font-size": em, "font-family": FONT, fill: "currentColor" };
  return { picture: svg("svg", look, ...head, ...axes, marks, ...names), x, y, top, bottom };
}
