"""Computed sentences and marked tables, shown the same way on every run."""

import inspect
import re
from collections.abc import Callable, Sequence
from html import escape

import pandas as pd
from IPython.display import display

from lcrlib import LargeSolution, Simulation
from lcrlib._engines._compare import AnyResult, best_and_worst, seat_list

_DOLLAR = "<span>&#36;</span>"  # two plain dollar signs would open and close a formula

_MARKS = {"▲": "#c9ebd9", "▼": "#f8d3c5", "▶": "#cde4f5"}


def say(text: str) -> None:
    """Show a computed sentence as Markdown."""
    display({"text/markdown": text, "text/plain": text.replace(_DOLLAR, "$")}, raw=True)


def show_source(function: Callable) -> None:
    """Show a function as it is installed, after those that it calls from the same file."""
    body, file = inspect.getsource(function).split('"""')[-1], inspect.getmodule(function)
    beside = [each for each in vars(file).values() if inspect.getmodule(each) is file]
    used: list[Callable] = [f for f in beside if inspect.isfunction(f) and f"{f.__name__}(" in body]
    say("```python\n" + "\n\n".join(map(inspect.getsource, [*used, function])) + "```")


def code_span(text: str) -> str:
    """Text as a Markdown code span, where neither HTML nor mathematics is interpreted."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"


def literal(value: object) -> str:
    """Write a parameter's value so that Markdown shows it as it is."""
    text = " ".join(str(value).split())
    return text if re.fullmatch(r"[A-Za-z0-9 .,+\[\]-]*", text) else code_span(text)


def dollars(amount: float) -> str:
    r"""Write an amount for `say`, in a way that Jupyter will not take for mathematics.

    Examples
    --------
    >>> dollars(-1.173)
    '−<span>&#36;</span>1.17'
    """
    sign = "−" if round(amount, 2) < 0 else ""
    return f"{sign}{_DOLLAR}{abs(amount):,.2f}"


def verdict(result: AnyResult) -> str:
    """Name the best and worst seats, or say that they cannot yet be told apart.

    Examples
    --------
    >>> import lcrlib as lcr
    >>> verdict(lcr.solve(lcr.Game(3)))
    'The best seat is **3** (36.51%). The worst seat is **1** (30.68%).'
    """

    def sentence(word: str, seats: Sequence[int]) -> str:
        chance = f"{result.win_probability[seats].astype(float).mean():.2%}"
        if len(seats) == 1:
            return f"The {word} seat is **{seats[0]}** ({chance})."
        if isinstance(result, Simulation):
            return (
                f"The {word} seat is among **{seat_list(seats)}** (about {chance}), which cannot "
                f"yet be told apart after {result.games:,} games."
            )
        if isinstance(result, LargeSolution):
            return (
                f"The {word} seat is among **{seat_list(seats)}** ({chance}), which differ by less "
                "than the error of the method."
            )
        return f"Seats **{seat_list(seats)}** tie for {word} ({chance})."

    best, worst = best_and_worst(result)
    return f"{sentence('best', best)} {sentence('worst', worst)}"


def marked(result: AnyResult, *, digits: int = 3) -> pd.Series:
    """Write each win probability, with ▲ where it may be the best and ▼ the worst.

    Examples
    --------
    >>> import lcrlib as lcr
    >>> marked(lcr.solve(lcr.Game(3))).tolist()
    ['0.307 ▼', '0.328', '0.365 ▲']
    """
    cells = result.win_probability.astype(float).map(f"{{:.{digits}f}}".format)
    for mark, seats in zip("▲▼", best_and_worst(result), strict=True):
        cells[seats] += f" {mark}"
    return cells


def table_cells(table: pd.DataFrame, digits: int) -> list[list[str]]:
    """The heading and the rows of a table, in strings."""

    def text(cell: object) -> str:
        if pd.isna(cell) is True:  # and not an array of answers, as for a list
            return ""
        return f"{cell:z.{digits}f}" if isinstance(cell, float) else str(cell)

    def label(levels: object) -> str:
        parts = levels if isinstance(levels, tuple) else [levels]
        return ", ".join(str(part) for part in parts if part is not None and str(part))

    prefix = f"{table.columns.name} " if table.columns.name else ""
    heading = [label(tuple(table.index.names)), *(prefix + label(name) for name in table.columns)]
    return [heading, *([label(name), *map(text, row)] for name, *row in table.itertuples())]


def show(table: pd.DataFrame | pd.Series, *, digits: int = 4) -> None:
    """Show a table whole (pandas would hide rows from nbval), rounded, with marks coloured."""
    heading, *rows = table_cells(pd.DataFrame(table), digits)

    def cell(text: str, tag: str) -> str:
        colours = [colour for mark, colour in _MARKS.items() if mark in text and tag == "td"]
        style = f' style="background:{colours[-1]};color:#000"' if colours else ""
        return f"<{tag}{style}>{escape(text).replace('$', _DOLLAR)}</{tag}>"

    top = "".join(cell(text, "th") for text in heading)
    body = "".join(
        f"<tr>{cell(label, 'th')}{''.join(cell(text, 'td') for text in row)}</tr>\n"
        for label, *row in rows
    )
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    plain = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in (heading, *rows))
    html = f"<table>\n<thead><tr>{top}</tr></thead>\n<tbody>\n{body}</tbody></table>"
    display({"text/html": html, "text/plain": plain}, raw=True)
