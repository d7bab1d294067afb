// A recording: one frame at a time, with buttons to play, pause and step, and a slider.
import { chartsView } from "./chart.js";
import { button, html, row, slider, upTo } from "./elements.js";

export function show(root, { frames, parts, milliseconds }) {
  const view = chartsView(),
    caption = html("p"),
    last = frames.length - 1;
  const step = (by) => () => (pause(), go(place.get() + by));
  const place = slider("Frame", upTo(frames.length), 0, step(0));
  const play = button("Play", () => (timer ? pause() : start()), true);
  let timer = null;

  function unpacked(number) {
    const part = parts[number];
    if (Array.isArray(part)) return part.map(unpacked);
    if (part === null || typeof part !== "object") return part;
    return Object.fromEntries(Object.entries(part).map(([name, x]) => [name, unpacked(x)]));
  }

  function go(index) {
    place.set(index); // which keeps it in range
    const [chart, words] = frames[place.get()];
    view.draw([unpacked(chart)], words);
    caption.textContent = words;
  }

  function pause() {
    timer = clearInterval(timer);
    play.textContent = "Play";
  }

  function start() {
    if (place.get() === last) go(0);
    play.textContent = "Pause";
    timer = setInterval(() => {
      go(place.get() + 1);
      if (place.get() === last || !root.isConnected) pause();
    }, milliseconds);
  }

  root.classList.add("memlab-player");
  root.replaceChildren(
    row(play, button("Back", step(-1)), button("Step", step(1)), place.node),
    caption, // below the buttons, or a longer one would move them
    view.node,
  );
  go(0);
}
