// A site that was built with no address learns it here, and gives a downloaded notebook its links.
"use strict";

const button = document.querySelector('.buttons a[download][href$=".ipynb"]');
if (button && location.protocol !== "file:") {
  const top = new URL(document.documentElement.dataset.content_root, location);
  button.addEventListener("click", async (event) => {
    event.preventDefault();
    const response = await fetch(button.href);
    const notebook = (await response.text()).replace(
      /<span data-page='([^']*)'>(.*?)<\/span>/gs,
      (_, page, words) => `[${words}](${top}${page})`);
    const copy = document.createElement("a");
    copy.href = response.ok ? URL.createObjectURL(new Blob([notebook])) : button.href;
    copy.download = decodeURIComponent(button.pathname.split("/").pop());
    copy.click();
  });
}
