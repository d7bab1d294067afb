// Rows of the memory sequence's symbols, as a chart.
import { LETTERS, upTo } from "./elements.js";

// Symbols, marked against the sequence: blue is right, and orange wrong. A -1 is unseen advice.
export const marked = (name, symbols, sequence) => ({
  name,
  letters: symbols.map((symbol) => LETTERS[symbol] ?? "·"),
  fills: symbols.map((symbol, i) =>
    sequence && symbol >= 0 ? (symbol === sequence[i] ? "pale_blue" : "pale_orange") : null,
  ),
});

// A frame around the places from `left` to `right`, in the rows from `top` to `bottom`.
export function framed(left, top, right, bottom) {
  const [a, b, c, d] = [left - 0.5, top - 0.5, right + 0.5, bottom + 0.5];
  return {
    kind: "Path",
    points: [
      [a, b],
      [c, b],
      [c, d],
      [a, d],
      [a, b],
    ],
    colour: "ink",
    width: 1.6,
  };
}

export const rowsChart = (title, rows, length, ...marks) => ({
  title,
  marks: [
    {
      kind: "Cells",
      fills: rows.map((one) => upTo(length).map((n) => one.fills[n - 1] ?? "#88888814")),
      letters: rows.map((one) => one.letters ?? []),
    },
    ...marks,
  ],
  x: { low: -0.5, high: length - 0.5 },
  y: { low: rows.length - 0.5, high: -0.5, names: rows.map((one) => one.name) },
});
