"""Notebooks and docs link to files of the checkout. A copy that is kept elsewhere needs others."""

import posixpath
import re
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from urllib.parse import quote, unquote

import nbformat
from nbformat import NotebookNode

from lcrlib._support._files import notebook_folder

# A relative Markdown link. Code comes first, to be passed over: f[0](x) is not a link.
_LINK = re.compile(
    r"(?P<code>`+).*?(?P=code)|(?<!!)\[(?P<text>[^][]*)\]"
    r"\((?![a-z]+:)(?P<path>[^\s()#]*)(?P<fragment>#[^\s()]*)?\)",
    re.DOTALL,
)

# Makes a link from its text, its target's path from the top of the checkout, and its #fragment.
Rewrite = Callable[[str, str, str], str]


def relink(markdown: str, name: str, rewrite: Rewrite) -> str:
    """Rewrite each relative link in `markdown`, which comes from the file `name`."""

    def replace(link: re.Match[str]) -> str:
        if link["code"]:
            return link[0]
        path = unquote(link["path"]) or posixpath.basename(name)
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), path))
        return rewrite(link["text"], target, link["fragment"] or "")

    return _LINK.sub(replace, markdown)


def relink_notebook(notebook: NotebookNode, name: str, rewrite: Rewrite) -> NotebookNode:
    """A copy, with the links of its text and of its computed sentences rewritten."""
    notebook = deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = relink(cell.source, name, rewrite)
        for output in cell.get("outputs", []):
            if text := output.get("data", {}).get("text/markdown"):
                output.data["text/markdown"] = relink(text, name, rewrite)
    return notebook


def relative(target: str, name: str) -> str:
    """The way to `target` from the file `name`, both given from the top."""
    return posixpath.relpath(target, posixpath.dirname(name) or ".")


def notebooks_to_copy() -> dict[str, bytes]:
    """The files of `lcrlib notebooks`: the notebooks at the top, and the manual in docs/."""
    notebooks = notebook_folder()
    docs = notebooks.with_name(notebooks.name.replace("notebooks", "docs"))
    paths = {f"docs/{path.name}": path for path in [*docs.glob("*.md"), *docs.glob("*.html")]}
    for pattern in ("*.ipynb", "parameters/*.yaml", "exercises/*.ipynb"):
        for path in notebooks.glob(pattern):
            paths[f"notebooks/{path.relative_to(notebooks).as_posix()}"] = path

    def link_from(place: str, text: str, target: str, fragment: str) -> str:
        if target not in paths and target not in map(posixpath.dirname, paths):
            return text  # only a checkout has it
        way = relative(re.sub("^notebooks", ".", target), place)
        return f"[{text}]({quote(way)}{fragment})"

    files = {}
    for name, path in sorted(paths.items()):
        place, text = name.removeprefix("notebooks/"), path.read_text("utf-8")
        if path.suffix == ".md":
            text = relink(text, name, partial(link_from, place))
        elif path.suffix == ".ipynb":
            notebook = relink_notebook(nbformat.reads(text, 4), name, partial(link_from, place))
            text = nbformat.writes(notebook) + "\n"
        files[place] = text.encode()
    return files
