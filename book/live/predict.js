// @ts-check
// A prediction. The reader commits to a guess, and only then sees the result beside it.
import { button, html, row } from "../../memlab/plots/scripts/elements.js";
import { hideWhatWaits } from "./waiting.js";

/**
 * A way to guess. `set` shows a guess that was made, or with null the empty form, and says what it shows.
 * @typedef {{node: Element, buttons: Element[], set: (guess: any) => string}} Form
 * @typedef {(commit: (guess: any) => void) => Form} MakeForm
 */
const SKIPPED = '"skipped"';

/** @param {HTMLElement} root @param {MakeForm} makeForm */
export function ask(root, makeForm) {
  if (root.matches(".memlab-predict")) return; // a notebook has opened a second view of it
  // The browser keeps a reader's guesses. A deck keeps none, or a rehearsal would answer the lecture.
  const inDeck = Boolean(root.closest(".reveal"));
  const key = `memlab-predict ${root.textContent}`;
  const question = root.querySelectorAll(":scope > p");
  const status = html("p", { role: "status" });
  const form = makeForm((guess) => keep(JSON.stringify(guess)));
  const again = button("Guess again", () => keep(""));
  const skip = button("Skip this page's predictions", () => dispatchEvent(new Event("memlab-skip")));
  const last = row();

  /** @param {string} text */
  function keep(text) {
    const focused = root.contains(document.activeElement);
    if (!inDeck) localStorage.setItem(key, text);
    const guess = text && text !== SKIPPED ? JSON.parse(text) : null;
    status.textContent = form.set(guess) + (text || inDeck ? "" : " Then the page goes on.");
    root.classList.toggle("waiting", !text);
    hideWhatWaits();
    const first = [...form.buttons, ...(text || inDeck ? [] : [skip])];
    last.replaceChildren(status, ...(guess === null ? first : [again]));
    if (focused && !root.contains(document.activeElement)) root.focus({ preventScroll: true });
  }

  root.tabIndex = -1;
  root.closest(".jp-Cell")?.classList.add("memlab-asks"); // so that :has watches no other cell
  root.classList.add("memlab-predict");
  root.replaceChildren(...question, form.node, last);
  keep((!inDeck && localStorage.getItem(key)) || "");
  addEventListener("memlab-skip", () => root.isConnected && root.matches(".waiting") && keep(SKIPPED));
}
