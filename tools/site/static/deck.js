// A slide fills the window. Its type shrinks until it fits, and past a readable size it scrolls.
"use strict";

const SCALES = [0.92, 0.84, 0.76, 0.68]; // of the usual size, but never below 15 pixels
document.body.dataset.theme = localStorage.getItem("theme") || "auto"; // as chosen on the site

const more = document.getElementById("more");

function showMore() {
  const slide = Reveal.getCurrentSlide();
  more.hidden = slide.scrollTop + slide.clientHeight >= slide.scrollHeight - 4;
}

function fit() {
  const slide = Reveal.getCurrentSlide();
  if (!slide) return;
  restoreWide(slide);
  slide.style.fontSize = "";
  const usual = parseFloat(getComputedStyle(slide).fontSize);
  const overflows = () =>
    slide.scrollHeight > slide.clientHeight + 1 ||
    [...slide.querySelectorAll(".jp-RenderedHTML")].some(isTooWide);
  for (const scale of SCALES) {
    if (scale * usual < 15 || !overflows()) break;
    slide.style.fontSize = `${scale * usual}px`;
  }
  fitWide(slide);
  showMore();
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
Reveal.initialize({
  disableLayout: true,
  center: false,
  hash: true,
  navigationMode: "linear",
  slideNumber: "c/t",
  transition: "none",
  overview: false,
  touch: false, // its own swipes would stop a finger from scrolling a long slide
  scrollActivationWidth: null,
  keyboard: { 32: onwards, 34: onwards, 40: onwards, 33: back, 38: back },
  // Space on a folded answer opens it.
  keyboardCondition: (event) => !(event.key === " " && event.target.matches("summary")),
}).then(fit);

MathJax.tex = { inlineMath: [["$", "$"], ["\\(", "\\)"]] };
addEventListener("typeset", () => {
  document.body.classList.remove("typesetting");
  fit();
});

// A sideways swipe turns the slide, unless it scrolled a wide table or the view is zoomed in.
const SWIPE = 50; // pixels
let touched = null;
addEventListener("touchstart", ({ touches, target }) => {
  const box = target.closest(".jp-RenderedHTML, pre");
  const [{ clientX: x, clientY: y }] = touches;
  touched = touches.length === 1 ? { x, y, box, scrolled: box?.scrollLeft } : null;
});
addEventListener("touchend", ({ changedTouches: [end] }) => {
  if (!touched || touched.box?.scrollLeft !== touched.scrolled || visualViewport.scale > 1.05) return;
  const [across, down] = [end.clientX - touched.x, end.clientY - touched.y];
  if (Math.abs(across) < Math.max(SWIPE, 2 * Math.abs(down))) return;
  if (across < 0) Reveal.next();
  else Reveal.prev();
});

more.addEventListener("click", onwards);
addEventListener("scroll", showMore, true);
Reveal.on("slidechanged", fit);
Reveal.on("fragmentshown", ({ fragment }) => fragment.scrollIntoView({ block: "nearest" }));
addEventListener("resize", fit);
addEventListener("load", fit);
addEventListener("toggle", ({ target }) => {
  fit();
  if (target.open) target.scrollIntoView({ block: "nearest" });
}, true);
