"""The files of `lcrlib notebooks`: the notebooks at the top, and the manual in docs/."""

import posixpath
import re
from urllib.parse import quote, unquote

from lcrlib._support._files import notebook_folder

# Only a link that leaves its own folder can change. No code looks like one.
_LINK = re.compile(r"(?<!!)\[(?P<text>[^][]*)\]\((?P<path>\.\./[^\s()#]*)(?P<fragment>[^\s()]*)\)")


def notebooks_to_copy() -> dict[str, bytes]:
    notebooks = notebook_folder()
    docs = notebooks.with_name(notebooks.name.replace("notebooks", "docs"))
    paths = {f"docs/{path.name}": path for path in [*docs.glob("*.md"), *docs.glob("*.html")]}
    for pattern in ("*.ipynb", "parameters/*.yaml", "exercises/*.ipynb"):
        for path in notebooks.glob(pattern):
            paths[f"notebooks/{path.relative_to(notebooks).as_posix()}"] = path

    def copy(name: str) -> bytes:
        def relinked(link: re.Match[str]) -> str:
            target = posixpath.normpath(f"{posixpath.dirname(name)}/{unquote(link['path'])}")
            if target not in paths and target not in map(posixpath.dirname, paths):
                return link["text"]  # only a checkout has it
            ends = (re.sub("^notebooks", ".", end) for end in (target, posixpath.dirname(name)))
            return f"[{link['text']}]({quote(posixpath.relpath(*ends))}{link['fragment']})"

        return _LINK.sub(relinked, paths[name].read_text("utf-8")).encode()

    return {name.removeprefix("notebooks/"): copy(name) for name in sorted(paths)}
