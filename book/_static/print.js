// Paper is white, and nothing on it can be unfolded. The rest is in print.css.
{
  const root = document.documentElement;
  const opened = [];
  let theme;

  addEventListener("beforeprint", () => {
    theme ??= root.dataset.theme;
    root.dataset.theme = "light";
    for (const label of document.querySelectorAll("article details:not([open]) > summary")) {
      const [fold, words] = [label.parentNode, label.textContent];
      label.toggleAttribute("data-question", words.includes("?"));
      if (fold.matches(".further > *") || words.startsWith("The derivation")) opened.push(fold);
    }
    for (const fold of opened) fold.open = true;
  });

  addEventListener("afterprint", () => {
    root.dataset.theme = theme ?? root.dataset.theme;
    theme = undefined;
    for (const fold of opened.splice(0)) fold.open = false;
  });
}
