// What a lecture room needs of a deck: a hand-out, a clicker that always works, and notes that match the projector.
const query = new URLSearchParams(location.search);

if (query.has("predictions"))
  for (const slide of document.querySelectorAll(".slides section:not(:has(.opening, .predict))"))
    slide.remove();

// A control that keeps the focus takes the clicker's keys. Text stays selected, to be copied.
const letGo = () => document.activeElement.blur();
addEventListener("pointerup", () => setTimeout(() => document.activeElement.matches("textarea") || letGo()));
addEventListener("keydown", (event) => event.key.startsWith("Page") && letGo(), true);

// The notes window holds a second copy of the deck. Each copy repeats what is done to the other's figures.
const done = [];
let twin = query.has("receiver") && query.has("postMessageEvents") ? parent.opener : null;
addEventListener("load", () => twin?.postMessage({ memlab: "hello" }, "*"));

function tell(event) {
  const root = event.target.closest(".memlab");
  if (!root || !event.isTrusted) return;
  const path = [];
  for (let node = event.target; node !== root; node = node.parentNode)
    path.unshift([...node.parentNode.children].indexOf(node));
  done.push({ id: root.id, path, type: event.type, value: event.target.value });
  twin?.postMessage({ memlab: done.slice(-1) }, "*");
}

function repeat({ id, path, type, value }) {
  const target = path.reduce((node, place) => node?.children[place], document.getElementById(id));
  if (target?.matches("input")) target.value = value;
  target?.dispatchEvent(new Event(type, { bubbles: true }));
}

for (const type of ["input", "change", "click"]) addEventListener(type, tell, true);
addEventListener("message", ({ data, source }) => {
  if (data.memlab === "hello" && source.parent.opener === window) {
    twin = source;
    twin.postMessage({ memlab: [...done] }, "*");
  } else if (data.memlab && source === twin) {
    done.push(...data.memlab);
    data.memlab.forEach(repeat);
  }
});
