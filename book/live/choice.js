// @ts-check
// A prediction that is one of a few choices.
import { button, html } from "../../memlab/plots/scripts/elements.js";
import { ask } from "./predict.js";

/** The choices are the items of the list in `root`. @param {HTMLElement} root @param {{answer: number | null}} data */
export function show(root, { answer }) {
  const items = [...root.querySelectorAll("li")].map((item) => (item.querySelector("p") ?? item).childNodes);
  ask(root, (commit) => {
    const choices = items.map((words, i) => {
      const [node, mark] = [button(`${i + 1}. `, () => commit(i + 1)), html("b")];
      node.append(...words, mark);
      return { node, mark, number: i + 1 };
    });
    /** @param {number | null} guess */
    function set(guess) {
      for (const { node, mark, number } of choices) {
        const [mine, right] = [number === guess, guess !== null && number === answer];
        Object.assign(node, { ariaPressed: String(mine), ariaDisabled: String(guess !== null) });
        node.classList.toggle("right", right);
        mark.textContent = [mine && "Your guess", right && "✓ The result"].filter(Boolean).join(" ");
      }
      if (guess === null) return "Choose one.";
      if (answer === null) return "Now run the experiment in your notebook, and compare.";
      return guess === answer
        ? "You were right."
        : `You chose option ${guess}, and the result is option ${answer}.`;
    }
    return { node: html("div", { class: "choices" }, ...choices.map((one) => one.node)), buttons: [], set };
  });
}
