// How each kind of mark in memlab/figures.py looks. `x` and `y` turn values into pixels.
import { svg } from "./elements.js";

// Each can be seen on a light page and on a dark one. The pale ones let the page show through.
const PALETTE = {
  blue: "#1f83c6",
  orange: "#e69f00",
  green: "#00a578",
  red: "#e0621b",
  pink: "#cc79a7",
  sky: "#56b4e9",
  purple: "#9470d8",
  grey: "#8a8f98",
  ink: "currentColor",
  pale_blue: "#56b4e955",
  pale_orange: "#e69f0055",
  pale_green: "#00a57844",
};
const LOOKS = {
  faint: { "stroke-width": 1.4, opacity: 0.75 },
  dashes: { "stroke-width": 1.2, "stroke-dasharray": "5 4", opacity: 0.75 },
  dotted: { "stroke-width": 1.4, "stroke-dasharray": "0.1 4", opacity: 0.85 },
  "dash-dots": { "stroke-width": 1.2, "stroke-dasharray": "7 3 0.1 3", opacity: 0.75 },
};
const PEN = { fill: "none", "stroke-width": 2.2, "stroke-linecap": "round", "stroke-linejoin": "round" };

// One colour, or the one at `index` of several.
export const paint = (colour, index = 0) =>
  Array.isArray(colour) ? paint(colour[index]) : (PALETTE[colour] ?? colour);

// Numbers, or an interval's, as a mean and a half width for each. Null is a gap.
export const spread = (values) =>
  values.mean?.map((mean, i) => [mean, values.half_width[i]]) ?? values.map((v) => [v, null]);

export const text = (words, x, y, anchor = "middle", more = {}) =>
  svg("text", { x, y, dy: "0.35em", "text-anchor": anchor, ...more }, words);

const whole = (point) => !point.includes(null);

function outline(points, { x, y }) {
  const move = (point, i) =>
    `${i && whole(points[i - 1]) ? "L" : "M"}${x(point[0]).toFixed(1)} ${y(point[1]).toFixed(1)}`;
  return points.map((point, i) => (whole(point) ? move(point, i) : "")).join("");
}

export const MARKS = {
  Line({ x: xs, y: ys, colour, look }, at) {
    const values = spread(ys),
      points = values.map(([mean], i) => [xs[i], mean]);
    const edge = (side) =>
      values.flatMap(([mean, half], i) => (half === null ? [] : [[xs[i], mean + side * half]]));
    const band = look === "faint" ? [] : [...edge(-1), ...edge(1).reverse()];
    return [
      svg("path", { d: outline(band, at), fill: paint(colour), opacity: 0.16 }),
      svg("path", { d: outline(points, at), ...PEN, stroke: paint(colour), ...LOOKS[look] }),
      ...(look === "dots" || xs.length === 1
        ? MARKS.Dots({ points, colour, radius: xs.length > 16 ? 2.2 : 3.2 }, at)
        : []),
    ];
  },

  Bars(bars, at, chart) {
    const group = chart.marks.filter((mark) => mark.kind === "Bars"),
      sideways = Boolean(chart.y.names);
    const [along, up] = sideways ? [at.y, at.x] : [at.x, at.y],
      gap = (bars.places[1] ?? bars.places[0] + 1) - bars.places[0];
    const width = Math.min((0.76 * Math.abs(along(gap) - along(0))) / group.length, 44);
    return spread(bars.heights).flatMap(([mean, half], i) => {
      if (mean === null) return [];
      const place = along(bars.places[i]) + (group.indexOf(bars) - (group.length - 1) / 2) * width;
      const span = (from, to, stroke, size) =>
        svg("path", {
          d: sideways ? `M${up(from)} ${place}H${up(to)}` : `M${place} ${up(from)}V${up(to)}`,
          stroke,
          "stroke-width": size,
        });
      return [
        span(0, mean, paint(bars.colour, i), 0.92 * width),
        ...(half ? [span(mean - half, mean + half, "currentColor", 1.2)] : []),
        ...(sideways ? [text(mean.toFixed(1), up(mean + half) + 5, place, "start")] : []),
      ];
    });
  },

  Dots: ({ points, colour, radius, rings }, { x, y }) =>
    points.flatMap((point, i) => {
      const look = rings
        ? { fill: "none", stroke: paint(colour, i), "stroke-width": 1.4 }
        : { fill: paint(colour, i) };
      return whole(point) ? [svg("circle", { cx: x(point[0]), cy: y(point[1]), r: radius, ...look })] : [];
    }),

  Path({ points, colour, width = 2, opacity = 1 }, at) {
    const look = width ? { ...PEN, stroke: paint(colour), "stroke-width": width } : { fill: paint(colour) };
    return [svg("path", { d: outline(points, at), opacity, ...look })];
  },

  Text: (mark, { x, y }) => [text(mark.words, x(mark.x), y(mark.y))],

  Cells({ fills, letters = [] }, { x, y }) {
    const side = x(1) - x(0),
      gap = side > 8 ? 1 : 0,
      small = side < 9 ? { "font-size": 1.3 * side } : {};
    const size = { width: side - gap, height: y(1) - y(0) - gap };
    const look = (fill) =>
      typeof fill === "number"
        ? { fill: paint(fill > 0 ? "blue" : "red"), opacity: Math.abs(fill) }
        : { fill: paint(fill) };
    const cell = (fill, c, r) =>
      fill
        ? [
            svg("rect", {
              x: x(c - 0.5) + gap / 2,
              y: y(r - 0.5) + gap / 2,
              rx: 2 * gap,
              ...size,
              ...look(fill),
            }),
          ]
        : [];
    const written = (letter, c, r) => (letter && side > 5 ? [text(letter, x(c), y(r), "middle", small)] : []);
    return [
      ...fills.flatMap((own, r) => own.flatMap((fill, c) => cell(fill, c, r))),
      ...letters.flatMap((own, r) => [...own].flatMap((letter, c) => written(letter, c, r))),
    ];
  },

  Picture: ({ url }, { x, y }, chart) => [
    svg("image", {
      href: url,
      x: x(0),
      y: y(chart.y.high),
      width: x(chart.x.high) - x(0),
      height: y(0) - y(chart.y.high),
    }),
  ],
};
