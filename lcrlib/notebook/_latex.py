"""A table as LaTeX that can go into a paper unedited."""

import re
import unicodedata
from collections.abc import Sequence

from pylatexenc.latexencode import unicode_to_latex  # type: ignore[import-untyped]

# The signs that pylatexenc lacks, or writes less well for a table.
_SIGNS = {"±": r"$\pm$", "—": "---", "–": "--", "−": "$-$", "×": r"$\times$", "′": "$'$"}
_SIGNS |= {"▲": r"$\bigtriangleup$", "▼": r"$\bigtriangledown$", "▶": r"$\triangleright$"}
_SIGNS |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_SIGNS |= {sign: f"${sign}$" for sign in "<>|"}
_SIGNS |= {sign: f"{{{sign}}}" for sign in "[*"}  # or the \\ before it would take it as an option
# Its commands for these need another font encoding; stop LaTeX; and need no package.
_T1, _BROKEN = "«»ÐÞðþĄąĐđĘęĮįŊŋŲų˛‚„‹›", "ŉɛΐϒ⊏⊐♭♮♯⟿"
_STANDARD = re.compile("[ -žΑ-ω≤≥≈≠→∞‘’“”…]")
_NUMBER = re.compile(r"([-−+]?)(\d+(?:,\d{3})*(?:/\d+)?)(\.\d+)?(%?) ?([▲▼▶ ]*)")


def _character(sign: str) -> str:
    """A character that LaTeX has no command for is written as its code, such as U+4E2D."""
    if sign in _SIGNS:
        return _SIGNS[sign]
    written = unicode_to_latex(sign, unknown_char_policy="ignore", unknown_char_warning=False)
    code = f"(U+{ord(sign):04X})"
    if not written or sign in _BROKEN or not sign.isprintable():
        return code
    if sign in _T1:
        return rf"{{\fontencoding{{T1}}\selectfont{written}}}"
    if not _STANDARD.match(sign):
        for command in re.findall(r"\\(?!ensuremath)[a-zA-Z]+", written):
            written = rf"\ifdefined{command}{{{written}}}\else{code}\fi{{}}"
    return written


def escape(text: str) -> str:
    """Plain text as LaTeX that compiles with no package."""
    return "".join(map(_character, re.sub(r"\s", " ", unicodedata.normalize("NFC", text))))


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
