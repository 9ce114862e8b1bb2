// MathJax's settings, for pages and slides. A displayed formula that is too long breaks across
// lines. One in a sentence stays whole, because MathJax would break it even inside brackets.
window.MathJax = {
  output: { displayOverflow: "linebreak", linebreaks: { inline: false } },
  // The menu and the speech engine load further files, which the site does not serve.
  options: {
    enableMenu: false,
    menuOptions: { settings: { enrich: false, speech: false, braille: false } },
  },
  startup: {
    async pageReady() {
      await MathJax.startup.defaultPageReady();
      for (const formula of MathJax.startup.document.math) {
        const forScreenReaders = document.createElement("mjx-assistive-mml");
        forScreenReaders.innerHTML = MathJax.startup.toMML(formula.root);
        for (const drawn of formula.typesetRoot.children) drawn.ariaHidden = true;
        formula.typesetRoot.append(forScreenReaders);
      }
      dispatchEvent(new Event("typeset"));
    },
  },
};
