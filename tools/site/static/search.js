// Sphinx's search, with the answers first and with excerpts that read as the pages do.
"use strict";

const asked = new URLSearchParams(location.search).get("q")?.trim().toLowerCase() ?? "";
const ANSWERS = { seats: 20, "docs/results": 10 }; // for a question about seats

// Sphinx scores 5 for words in the text, and about 15 for a heading or a function's name.
function bonus(page, title) {
  if (title === asked) return 30;
  const inTitle = title.includes(asked) ? 5 : 0;
  if (/\b(seats?|sit)\b/.test(asked)) return inTitle + (ANSWERS[page] ?? 0);
  return inTitle + (TEACHES[page]?.toLowerCase().includes(asked) ? 15 : 0);
}
Scorer.score = ([page, title, , , score]) => score + bonus(page, title.toLowerCase());

Search.htmlToText = (html, anchor) => {
  const page = new DOMParser().parseFromString(html, "text/html");
  const root = page.getElementById(anchor?.slice(1)) ?? page.querySelector("article");
  const all = (selector) => root.querySelectorAll(selector);
  const notProse = ".headerlink, script, style, noscript, nav, form, button, summary, .cell_input";
  for (const element of all(notProse)) element.remove();
  for (const formula of all(".math")) {
    const tex = formula.textContent.trim().slice(2, -2); // between \( and \)
    formula.textContent = /[\\{}^_&]/.test(tex) ? "…" : tex;
  }
  for (const block of all("h1, h2, h3, h4, p, li, dt, dd, th, td, br, div, .classifier")) {
    block.before(" ");
    block.after(" ");
  }
  return root.textContent.replace(/\s+/g, " ").trim();
};

// About 240 characters round the first match, cut between words.
Search.makeSearchSummary = (html, terms, anchor) => {
  const words = Search.htmlToText(html, anchor).split(" ");
  const matches = (word) => [...terms].some((term) => word.toLowerCase().includes(term));
  const start = Math.max(words.findIndex(matches) - 12, 0);
  const end = start + 40;
  const excerpt = document.createElement("p");
  excerpt.className = "context";
  excerpt.textContent =
    (start > 0 ? "… " : "") + words.slice(start, end).join(" ") + (end < words.length ? " …" : "");
  return excerpt;
};
