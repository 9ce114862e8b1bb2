"""Links lead somewhere: today's, and those in what users keep from earlier releases."""

import json
import re
from functools import cache
from pathlib import Path

import pytest
from helpers import ROOT
from links import relink
from markdown_it import MarkdownIt
from moved import MOVED

# Every link into docs/ that a released notebook holds. The samples hold only some of the notebooks.
RELEASED = [
    "best_seat.md", "errata.md", "house_rules.md", "large_tables.md", "methods.md", "own_rules.md",
    "parameters.md", "parameters.md#tables-and-figures-for-a-paper", "performance.md",
    "real_game.md", "results.md", "teaching.md",
]  # fmt: skip


def names(*patterns):
    return [p.relative_to(ROOT).as_posix() for glob in patterns for p in sorted(ROOT.glob(glob))]


@cache
def prose(name):
    """A page's Markdown, or a notebook's with its computed sentences."""
    text = (ROOT / name).read_text("utf-8")
    if not name.endswith(".ipynb"):
        return text
    cells = json.loads(text)["cells"]
    parts = [cell["source"] for cell in cells if cell["cell_type"] == "markdown"]
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    parts += [output.get("text/markdown", "") for output in outputs]
    return "\n\n".join(map("".join, parts))


def links(name, place=None):
    """The (target, fragment) of each relative link in a file, when it lies at `place`."""
    found = []
    text = prose(name).replace("![", "[")  # pictures too
    text = re.sub(r'<(?:img src|a href)="([^"]*)"', r"[](\1)", text)
    relink(text, place or name, lambda _, *link: found.append(link) or "")
    return found


@cache
def anchors(name):
    tokens = MarkdownIt().parse(prose(name))
    headings = [tokens[i + 1].content for i, t in enumerate(tokens) if t.type == "heading_open"]
    return {"#" + re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-") for words in headings}


def dead(pairs):
    def leads_somewhere(target, fragment):
        if fragment in ("", "#slides"):  # the site's builder checks that there are slides
            return (ROOT / target).exists()
        return (ROOT / target).is_file() and fragment.lower() in anchors(target)

    return [target + part for target, part in pairs if not leads_somewhere(target, part)]


def split(link):
    return link.partition("#")[0], "".join(link.partition("#")[1:])


def test_a_missing_file_or_heading_counts_as_dead():
    wrong = ["docs/gone.md", "docs/errata.md#gone"]
    assert dead(map(split, [*wrong, "docs/errata.md#Which-face-to-hold"])) == wrong
    assert ("docs/errata.md", "") in links("notebooks/01_the_game.ipynb")


@pytest.mark.parametrize(
    "name", names("README.md", "docs/*.md", "notebooks/*.ipynb", "notebooks/exercises/*.ipynb")
)
def test_every_link_leads_straight_to_its_page_and_heading(name):
    assert dead(links(name)) == []
    assert [target for target, _ in links(name) if target in MOVED] == []


def test_a_released_notebook_keeps_its_links_in_a_checkout():
    released = {split(f"docs/{link}") for link in RELEASED}
    held = set()
    for name in names("tests/data/format_*/notebooks/*.ipynb"):
        held |= set(links(name, f"notebooks/{Path(name).name}"))
    assert ("docs/own_rules.md", "") in held
    assert {link for link in held if link[0].startswith("docs/")} <= released
    assert dead(held | released) == []


def test_a_dealt_handout_links_to_no_file():
    handouts = names("tests/data/format_*/handouts/*/*/*.ipynb")
    assert handouts
    assert [name for name in handouts if links(name)] == []


def test_a_moved_page_leaves_a_file_only_for_notebooks_and_it_says_where_to_go():
    assert dead(map(split, MOVED.values())) == []
    for old, new in MOVED.items():
        assert (ROOT / old).exists() == (Path(old).name in RELEASED), old
        if (ROOT / old).exists():
            assert links(old) == [split(new)]
