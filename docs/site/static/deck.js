// A slide fills the window. Its type shrinks until it fits, and past a readable size it scrolls.
"use strict";

const SCALES = [0.92, 0.84, 0.76, 0.68]; // of the usual size, but never below 15 pixels
document.body.dataset.theme = localStorage.getItem("theme") || "auto"; // as chosen on the site

function fit() {
  const slide = Reveal.getCurrentSlide();
  if (!slide) return;
  slide.style.fontSize = "";
  const usual = parseFloat(getComputedStyle(slide).fontSize);
  const tooLarge = (box) => box.scrollWidth > box.clientWidth + 1;
  const overflows = () =>
    slide.scrollHeight > slide.clientHeight + 1 ||
    [...slide.querySelectorAll(".jp-RenderedHTML, mjx-container[display]")].some(tooLarge);
  for (const scale of SCALES) {
    if (scale * usual < 15 || !overflows()) break;
    slide.style.fontSize = `${scale * usual}px`;
  }
}

// Down and Page Down (which is what a clicker sends) show the rest of a long slide before the next.
function scrollOr(direction, move) {
  return () => {
    const slide = Reveal.getCurrentSlide();
    const before = slide.scrollTop;
    slide.scrollTop += direction * 0.7 * slide.clientHeight;
    if (slide.scrollTop === before) move();
  };
}

const onwards = scrollOr(1, () => Reveal.next());
const back = scrollOr(-1, () => Reveal.prev());
const ready = Reveal.initialize({
  disableLayout: true,
  center: false,
  hash: true,
  navigationMode: "linear",
  slideNumber: "c/t",
  transition: "none",
  overview: false,
  touch: false, // a finger scrolls the slide, and the arrows turn it
  scrollActivationWidth: null,
  keyboard: { 32: onwards, 34: onwards, 40: onwards, 33: back, 38: back },
  // Space on a folded answer opens it.
  keyboardCondition: (event) => !(event.key === " " && event.target.matches("summary")),
}).then(fit);

window.MathJax = {
  tex: { inlineMath: [["$", "$"], ["\\(", "\\)"]] },
  startup: {
    pageReady: () =>
      Promise.all([ready, MathJax.startup.defaultPageReady()]).then(fit),
  },
};

Reveal.on("slidechanged", fit);
Reveal.on("fragmentshown", ({ fragment }) => fragment.scrollIntoView({ block: "nearest" }));
addEventListener("resize", fit);
addEventListener("load", fit);
addEventListener("toggle", ({ target }) => {
  fit();
  if (target.open) target.scrollIntoView({ block: "nearest" });
}, true);
