"""A table as LaTeX that can go into a paper unedited."""

import re
from collections.abc import Sequence

_SIGNS = {"±": r"$\pm$", "—": "---", "–": "--", "−": "$-$", "×": r"$\times$"}
_SIGNS |= {"▲": r"$\bigtriangleup$", "▼": r"$\bigtriangledown$", "▶": r"$\triangleright$"}
_SIGNS |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_SIGNS |= {sign: f"${sign}$" for sign in "<>|"} | {sign: f"\\{sign}" for sign in "_%&#${}"}
_SIGNS |= {sign: f"{{{sign}}}" for sign in "[*"}  # or the \\ before it would take it as an option
_NUMBER = re.compile(r"([-−+]?)(\d+(?:,\d{3})*(?:/\d+)?)(\.\d+)?(%?) ?([▲▼▶ ]*)")


def escape(text: str) -> str:
    return text.translate(str.maketrans(_SIGNS))


def _column(heading: str, cells: Sequence[str]) -> tuple[str, list[str]]:
    """A column's alignment and entries. Numbers line up on the point, and marks hang outside."""
    numbers = {text: _NUMBER.fullmatch(text) for text in cells if text not in ("", "—")}
    if not all(numbers.values()):
        return "l", [escape(text) for text in (heading, *cells)]
    places = max((len(number[3] or "") for number in numbers.values() if number), default=0)

    def entry(text: str) -> str:
        if (number := numbers.get(text)) is None:
            return escape(text)
        sign, whole, decimals, percent, marks = number.groups("")
        short = ".".ljust(places, "0")[len(decimals) : places]
        written = escape(sign.replace("-", "−") + whole + decimals + percent)
        if marks:
            hanging = escape(marks.replace(" ", "")).replace("$", "")
            written += rf"\rlap{{$\,\scriptstyle{hanging}$}}"
        if short:
            written += rf"\phantom{{{short}}}"
        return written

    most_marks = max((len(number[5].split()) for number in numbers.values() if number), default=0)
    alignment = rf"r@{{\hspace{{{0.6 + 0.7 * most_marks:.1f}em}}}}" if most_marks else "r"
    return alignment, [escape(heading), *map(entry, cells)]


def latex(heading: Sequence[str], rows: Sequence[Sequence[str]], over: str = "") -> str:
    """A tabular. `over` is a title that spans every column but the first."""
    columns = [_column(title, [row[i] for row in rows]) for i, title in enumerate(heading)]
    top, *body = (
        " & ".join(row) + r" \\" for row in zip(*(cells for _, cells in columns), strict=True)
    )
    opening = rf"\begin{{tabular}}{{{''.join(side for side, _ in columns)}}}"
    lines = [opening + r" % needs \usepackage{booktabs}", r"\toprule"]
    if over:
        span = len(heading) - 1
        lines.append(rf" & \multicolumn{{{span}}}{{c}}{{{escape(over)}}} \\")
        lines.append(rf"\cmidrule(l){{2-{span + 1}}}")
    return "\n".join([*lines, top, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])
