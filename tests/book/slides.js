// What a room could not read on the slide that is showing. Sizes are those of a slide 960 wide.
() => {
  const slide = Reveal.getCurrentSlide(), scale = Reveal.getScale(), problems = [];
  const box = (node) => node.getBoundingClientRect();
  const shown = (selector) => [...slide.querySelectorAll(selector)].filter((x) => x.checkVisibility());
  const report = (what) => problems.push(`${slide.querySelector("h1, h2").textContent}: ${what}`);
  const room = box(slide.querySelector(".content")), title = slide.querySelector("h1, h2");

  if (title.scrollHeight > title.clientHeight + 2) report("the title is too long");
  const outside = (x) => x.top < room.top - 2 || x.bottom > room.bottom + 2 || x.left < room.left - 2 || x.right > room.right + 2;
  if (shown(".content :is(p, li, pre, table, math, img, svg, label, button)").map(box).some(outside)) report("it does not fit");
  if (shown(".column :is(math, math *, table, pre), .from-book :is(math *, table, pre)").some((x) => box(x).right > box(x.closest(".column") ?? x.closest(".from-book")).right + 2)) report("too wide for its column");
  const sizes = [
    ...shown("svg text").map((x) => parseFloat(getComputedStyle(x).fontSize) * Math.hypot(x.getScreenCTM().a, x.getScreenCTM().b)),
    ...shown("img").map((x) =>
      x.closest("[data-smallest-text]").dataset.smallestText * Math.min(box(x).width, (box(x).height * x.naturalWidth) / x.naturalHeight)),
  ];
  if (!(Math.min(...sizes) / scale >= 11)) report(`the picture's text is ${(Math.min(...sizes) / scale).toFixed(1)} px`);
  if (/needs JavaScript|\$|\{number\}/.test(slide.querySelector(".content").innerText)) report("raw markup");
  return problems;
}
