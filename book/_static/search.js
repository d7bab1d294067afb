// Sphinx's search calls this if it exists. The book's spelling is British, and a reader's may not be.
function splitQuery(query) {
  return query
    .replace(/\b([a-z]{2,}[^s\W])iz(e[drs]?|ers|ing|ations?)\b/gi, "$1is$2")
    .replace(/\b(behavi|col|fav|neighb)or/gi, "$1our")
    .replace(/\b(label|model|travel)(ed|ing)\b/gi, "$1l$2")
    .replace(/\badvisor/gi, "adviser")
    .split(/[^\p{Letter}\p{Number}_]+/u)
    .filter(Boolean);
}
