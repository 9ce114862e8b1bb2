// What the tests need to know of a page, gathered in one call.
() => {
  const root = document.querySelector("article, .slides") ?? document.body;
  const all = (selector) => [...root.querySelectorAll(selector)];
  const scrolls = (box) =>
    box !== root && (/auto|scroll/.test(getComputedStyle(box).overflowX) || scrolls(box.parentElement));
  const cutOff = all("p, li, dt, pre, img, table, mjx-container, select, #table").filter((e) =>
    e.checkVisibility() && e.getBoundingClientRect().right > innerWidth + 1 && !scrolls(e.parentElement));
  const prose = root.cloneNode(true);
  prose.querySelectorAll("pre, code, mjx-container").forEach((e) => e.remove());
  const rawTeX = prose.textContent.match(/\\[a-z([].{0,30}|\$\$.{0,30}|\$[A-Za-z][^$ ]*\$/g) ?? [];
  return {
    faults: [
      ...cutOff.map((e) => `cut off: ${e.outerHTML.slice(0, 80)}`),
      ...all("[data-mjx-error], g[fill=red]").map((e) => `bad TeX: ${e.closest("mjx-container").textContent}`),
      ...rawTeX.map((text) => `not rendered: ${text}`),
    ],
    width: document.documentElement.scrollWidth,
    formulas: all("mjx-container > svg").length,
    figures: all("img").map((image) => image.alt),
    text: root.innerText,
    button: root.querySelector(".buttons a[href='#the-answer']")?.getBoundingClientRect().toJSON(),
  };
}
