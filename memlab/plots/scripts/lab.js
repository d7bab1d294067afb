// A lab's page. It asks the kernel for one chunk of work, draws the answer, and asks again.
import { button, html, row } from "./elements.js";

const PATIENCE = 2500,
  WHILE_COMPILING = 120_000,
  ASK_AGAIN = 10_000,
  BEFORE_CLOSING = 300_000; // milliseconds
const NO_KERNEL =
  "This lab has no kernel, and this is its last figure. To use its controls, run its cell again.";
const NO_ANSWER =
  "The kernel is not answering. It may be busy with another cell or lab. If it was restarted, run this cell again.";

// `ask(action)` sends a request. `trouble()` says why the kernel cannot be used, if it cannot.
function connect(model, lab) {
  const kernel = () => model.widget_manager?.kernel?.id,
    first = kernel();
  let waitingFor = null,
    since = 0,
    asked = 0,
    resting;

  function ask(action, more = {}) {
    if (waitingFor === null) since = Date.now();
    [waitingFor, asked] = [Math.random(), Date.now()];
    model.send({ action, number: waitingFor, ...more });
  }

  function trouble() {
    if (kernel() !== first || lab()?.classList.contains("jupyter-widgets-disconnected")) return NO_KERNEL;
    if (waitingFor === null) return "";
    if (Date.now() - asked > ASK_AGAIN) ask("ping"); // a dropped connection loses its messages
    return Date.now() - since > (model.get("state").compiling ? WHILE_COMPILING : PATIENCE) ? NO_ANSWER : "";
  }

  function carryOn(busy) {
    since = Date.now();
    const advance = () => busy && waitingFor === null && ask("advance");
    clearTimeout(resting);
    // While a slider is dragged, its next value should not have to wait behind a chunk.
    if (lab()?.querySelector(".noUi-active")) resting = setTimeout(advance, 100);
    else advance();
  }

  model.on("msg:custom", ({ number, busy }) => {
    if (number === waitingFor) waitingFor = null;
    carryOn(busy);
  });
  model.on("change:state", () => carryOn(model.get("state").busy));
  carryOn(model.get("state").busy);
  return { ask, trouble, check: () => waitingFor === null && Date.now() - since > PATIENCE && ask("ping") };
}

// A saved notebook keeps no widgets, so the output below the lab holds a picture of its figure.
function keep(model, figure) {
  const { headline = "", caption } = model.get("state"),
    name = model.get("still");
  const pictures = [...figure.querySelectorAll(".memlab-chart > svg")].map((drawn) => {
    const copy = drawn.cloneNode(true);
    copy.querySelector(".memlab-guide").remove();
    copy.setAttribute("style", "background: #fff; color: #222");
    const src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy))}`;
    return html("img", {
      src,
      alt: drawn.getAttribute("aria-label"),
      style: "vertical-align: top; padding: 8px; background-color: #fff",
    });
  });
  const words = [html("p", {}, html("b", {}, headline)), html("p", {}, html("small", {}, caption))];
  const data = {
    "text/html": html("div", { class: name }, ...pictures, ...words).outerHTML,
    "text/plain": caption,
  };
  // After a reload, JupyterLab ignores what a kernel sends to an old output. Its notebook does not.
  const cells = model.widget_manager?.context?.model?.cells;
  if (!cells) return model.send({ action: "keep", still: data });
  for (const { outputs } of cells) {
    for (let i = 0; i < outputs?.length; i++) {
      const kept = String(outputs.get(i).data["text/html"]);
      if (kept.includes(name) && kept !== data["text/html"])
        outputs.set(i, { output_type: "display_data", data, metadata: {} });
    }
  }
}

function saveRow(ask) {
  const folder = html("input", { type: "text", spellcheck: false }),
    message = html("span", { role: "status" });
  const save = button("Save run", () => ask("save", { folder: folder.value }));
  let offered;
  folder.addEventListener("keydown", (event) => event.key === "Enter" && save.click());
  folder.addEventListener("input", () => (message.textContent = ""));

  function draw(saving) {
    if (saving.folder !== offered) folder.value = offered = saving.folder;
    [save.ariaDisabled, message.textContent] = [!saving.enabled, saving.message];
  }

  return { node: row(html("label", {}, html("span", {}, "Folder"), folder), save, message), draw };
}

function render(show, model, el) {
  const lab = () => el.closest(".memlab-lab"),
    { ask, trouble, check } = connect(model, lab);
  const notice = html("p", { class: "memlab-notice", role: "alert" }),
    status = html("span", { role: "status" });
  const figure = html("div", { class: "memlab-figure" }),
    headline = html("p", { class: "memlab-headline" });
  const progress = html("div", { class: "memlab-progress" }),
    code = html("code"),
    saving = saveRow(ask);
  const { buttons: first = [], saving: saves } = model.get("state");
  const buttons = first.map((_, i) => button("", () => press(i), i === 0)),
    toolbar = row(...buttons, status);
  const more = html(
    "div",
    {},
    headline,
    html("details", {}, html("summary", {}, "The same run in Python"), html("pre", {}, code)),
    saving.node,
  );
  let update, drawn, keeping;

  function press(index) {
    const [action] = model.get("state").buttons[index];
    if (action === "stop") status.textContent = "Stopping…";
    ask(action);
  }

  function draw() {
    const state = model.get("state"),
      data = JSON.stringify(state.figure);
    state.buttons?.forEach(([, label, enabled], i) =>
      Object.assign(buttons[i], { textContent: label, ariaDisabled: !enabled }),
    );
    if (status.textContent !== state.status) status.textContent = state.status;
    [headline.textContent, code.textContent] = [state.headline, state.code];
    progress.style.width = `${state.busy ? 100 * (state.progress ?? 0) : 0}%`;
    toolbar.classList.toggle("compiling", state.busy && state.compiling);
    if (saves) saving.draw(state.saving);
    figure.style.minHeight = state.busy ? `${figure.offsetHeight}px` : ""; // or the page would jump
    if (state.figure && data !== drawn)
      update ? update(state.figure) : (update = show(figure, state.figure, ask, drawn === undefined));
    drawn = data;
    keepSoon();
  }

  // JupyterLab is slow to redraw an output, so a run in progress is kept only now and then.
  function keepSoon() {
    const { busy } = model.get("state");
    if (!busy) keeping = clearTimeout(keeping);
    keeping ??= setTimeout(() => ((keeping = null), update && keep(model, figure)), busy ? 5000 : 100);
  }

  function watch() {
    const words = trouble();
    if (notice.textContent !== words) notice.textContent = words;
    for (const part of [toolbar, saving.node, ...(lab()?.querySelectorAll(".memlab-controls") ?? [])])
      part.inert = Boolean(words);
    // ipywidgets gives a slider's handle no name, and counts its stops in place of its value.
    for (const slider of lab()?.querySelectorAll(".widget-slider") ?? []) {
      const handle = slider.querySelector("[role=slider]"),
        shown = slider.querySelector(".widget-readout").textContent;
      if (handle && handle.ariaValueText !== shown) handle.ariaValueText = shown;
      if (handle) handle.ariaLabel ??= slider.querySelector(".widget-label").textContent;
    }
  }

  el.classList.add("memlab");
  // To JupyterLab, Enter and the arrows are commands. Its shortcuts, such as the one to save, still reach it.
  el.addEventListener(
    "keydown",
    (event) => event.ctrlKey || event.metaKey || event.shiftKey || event.stopPropagation(),
  );
  el.replaceChildren(
    html("style", {}, `.${model.get("still")} { display: none }`),
    notice,
    toolbar,
    progress,
    figure,
    ...(saves ? [more] : []),
  );
  model.on("change:state", draw);
  draw();

  // An idle lab sends nothing, until someone comes near it.
  const removed = new AbortController(),
    timer = setInterval(watch, 250);
  for (const name of ["pointerover", "pointerup", "focusin", "keyup"]) {
    document.addEventListener(name, (event) => lab()?.contains(event.target) && check(), {
      signal: removed.signal,
      capture: true,
    });
  }
  for (const name of ["click", "input"]) figure.addEventListener(name, keepSoon);
  return () => (removed.abort(), clearInterval(timer), clearTimeout(keeping));
}

// What anywidget runs, for a lab whose figure is drawn by `show`.
export const labWith = (show) => () => {
  let views = 0;
  return {
    render({ model, el }) {
      const stop = render(show, model, el);
      views++;
      return () => {
        stop();
        views--;
        setTimeout(() => views || model.send({ action: "close" }), BEFORE_CLOSING); // a cut or deleted cell may come back
      };
    },
  };
};
