// Sphinx's search, with the answers first and with excerpts that read as the pages do.
"use strict";

const ANSWERS = { seats: 20, "docs/results": 10 }; // added to a page's score
const asked = new URLSearchParams(location.search).get("q")?.trim().toLowerCase();
Scorer.score = ([page, title, , , score]) =>
  score + (ANSWERS[page] ?? 0) + (title.toLowerCase().includes(asked) ? 5 : 0);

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
