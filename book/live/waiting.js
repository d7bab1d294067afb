// @ts-check
// In the book, what follows an open prediction is hidden, unless a link or a search leads past it.
// CSS could say so with :has, but every figure on the page then redraws ten times more slowly.

// Sphinx's search leaves its words here for the next page.
const searched = Boolean(localStorage.getItem("sphinx_highlight_terms"));

/** Returns the place that the address names, if there is one. */
export function hideWhatWaits() {
  const target = document.getElementById(location.hash.slice(1));
  for (const part of document.querySelectorAll(".memlab-waits")) part.classList.remove("memlab-waits");
  for (const asked of searched ? [] : document.querySelectorAll(".bd-article .memlab-predict.waiting")) {
    let part = asked.closest(".cell");
    for (; part?.matches(".cell, section:not(.further)"); part = part.parentElement) {
      const later = target && part.compareDocumentPosition(target) === Node.DOCUMENT_POSITION_FOLLOWING;
      if (!(later && part.parentElement?.contains(target))) part.classList.add("memlab-waits");
    }
  }
  return target;
}

/** The browser could not scroll to a place that was still hidden. */
function followTheAddress() {
  const hidden = document.getElementById(location.hash.slice(1))?.checkVisibility() === false;
  const target = hideWhatWaits();
  if (hidden) target?.scrollIntoView();
}

if (document.querySelector(".bd-article"))
  for (const name of ["load", "hashchange"]) addEventListener(name, followTheAddress);
