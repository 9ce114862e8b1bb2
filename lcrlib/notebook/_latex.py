"""A table as LaTeX that can go into a paper unedited."""

import re
from collections.abc import Sequence

_SIGNS = {"±": r"$\pm$", "—": "---", "–": "--", "−": "$-$", "×": r"$\times$"}
_SIGNS |= {"▲": r"$\bigtriangleup$", "▼": r"$\bigtriangledown$", "▶": r"$\triangleright$"}
_SIGNS |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_SIGNS |= {sign: f"${sign}$" for sign in "<>|"} | {sign: f"\\{sign}" for sign in "_%&#${}"}
_SIGNS |= {sign: f"{{{sign}}}" for sign in "[*"}  # or the \\ before it would take it as an option
_NUMBER = re.compile(r"([-−+]?)(\d+(?:,\d{3})*(?:/\d+)?)(\.\d+)?(%?) ?([▲▼▶ ]*)")


def _escape(text: str) -> str:
    return text.translate(str.maketrans(_SIGNS))


def _column(heading: str, cells: Sequence[str]) -> tuple[str, list[str]]:
    """A column's alignment and entries. Numbers line up on the point, and marks hang outside."""
    numbers = {text: _NUMBER.fullmatch(text) for text in cells if text not in ("", "—")}
    if not all(numbers.values()):
        return "l", [_escape(text) for text in (heading, *cells)]
    places = max((len(number[3] or "") for number in numbers.values() if number), default=0)

    def entry(text: str) -> str:
        if (number := numbers.get(text)) is None:
            return _escape(text)
        sign, whole, decimals, percent, marks = number.groups("")
        short = ".".ljust(places, "0")[len(decimals) : places]
        hanging = _escape(marks.replace(" ", "")).replace("$", "")
        return (
            _escape(sign.replace("-", "−") + whole + decimals + percent)
            + rf"\rlap{{$\,\scriptstyle{hanging}$}}" * bool(marks)
            + rf"\phantom{{{short}}}" * bool(short)
        )

    marked = any(number[5] for number in numbers.values() if number)
    return "r" + r"@{\hspace{1.8em}}" * marked, [_escape(heading), *map(entry, cells)]


def latex(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    columns = [_column(title, [row[i] for row in rows]) for i, title in enumerate(heading)]
    top, *body = (
        " & ".join(row) + r" \\" for row in zip(*(cells for _, cells in columns), strict=True)
    )
    opening = rf"\begin{{tabular}}{{{''.join(side for side, _ in columns)}}}"
    lines = [opening + r" % needs \usepackage{booktabs}", r"\toprule", top, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
