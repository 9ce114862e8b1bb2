"""grades.csv, which the instructor types into: whatever differs from what we wrote is theirs."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypedDict

from lcrlib._typed import number
from lcrlib.course._table import clean, inert, plain, read_tables, sheet_bytes

Cells = dict[str, str]


class Written(TypedDict):
    """What the last run knew of one row."""

    computed: Cells  # with the name and the ID
    notes: list[str]
    typed: list[str]  # the columns that the instructor had filled in


class Sheet(NamedTuple):
    columns: list[str]
    rows: dict[str, Cells]  # by the student's folder
    others: list[Cells]  # the instructor's own rows


def _is_mark(column: str) -> bool:
    return bool(re.fullmatch(r"(problem|written)_\d\.\d", column))


def points(text: str) -> float | None:
    """A mark as a spreadsheet saves it, perhaps with a decimal comma."""
    value = number(text.replace(",", "."))
    return None if value is None else float(value)


def _same(a: str, b: str) -> bool:
    return a == b or (points(a) is not None and points(a) == points(b))


def _total(row: Cells) -> str:
    return f"{sum(points(text) or 0 for column, text in row.items() if _is_mark(column)):g}"


# A spreadsheet may drop an ID's leading zeros, round a long one, or lose the letters of a name.
_KEYS: list[Callable[[str, str], object]] = [
    lambda name, id_: (name, id_),
    lambda name, id_: (name, id_.lstrip("0").removesuffix(".0")),
    lambda name, id_: id_.lstrip("0").removesuffix(".0"),
    lambda name, id_: name,
    lambda name, id_: name.encode("cp1252", "replace"),
]


def _match(rows: list[Cells], known: dict[str, Written]) -> dict[str, int]:
    """Each student's row, wherever a name or an ID fits just one row and just one student."""
    matched: dict[str, int] = {}
    for key in _KEYS:
        taken = set(matched.values())
        ours = {
            folder: key(written["computed"]["name"], written["computed"]["id"])
            for folder, written in known.items()
            if folder not in matched
        }
        theirs = {
            index: key(plain(clean(row["name"])), plain(clean(row["id"])))
            for index, row in enumerate(rows)
            if index not in taken
        }
        counts, found = (
            Counter([*ours.values(), *theirs.values()]),
            {k: i for i, k in theirs.items()},
        )
        matched |= {f: found[k] for f, k in ours.items() if k and k in found and counts[k] == 2}
    return matched


def read_sheet(path: Path, known: dict[str, Written]) -> Sheet:
    if not path.exists():
        return Sheet([], {}, [])
    try:
        tables = read_tables(path, lambda row: {"name", "id"} <= set(row), [])
        if len(tables) != 1:
            raise ValueError("it needs its columns name and id")
        above, heading, lines = tables[0]
        width = max(len(cells) for cells in [heading, *(row.cells for row in above + lines)])
        columns = [
            name if name and name not in heading[:index] else f"{name} column {index + 1}".strip()
            for index, name in enumerate([*heading, *[""] * width][:width])
        ]
    except ValueError as error:
        raise ValueError(f"cannot read {path}, so its marks would be lost: {error}") from None
    rows = [dict(zip(columns, row.cells + [""] * width, strict=False)) for row in lines + above]
    columns = [c for c in columns if c in heading or any(row[c] for row in rows)]
    rows = [{column: row[column] for column in columns} for row in rows]
    matched = _match(rows, known)
    others = [row for index, row in enumerate(rows) if index not in matched.values()]
    return Sheet(columns, {folder: rows[index] for folder, index in matched.items()}, others)


def merge(
    computed: Cells, notes: list[str], saved: Cells, last: Written | None
) -> tuple[Cells, Written]:
    """One student's row: new marks and notes, under everything that the instructor has typed."""
    last = last or Written(computed={}, notes=[], typed=[])
    typed = {
        column: text
        for column, text in saved.items()
        if column not in ("name", "id", "notes", "total")
        and text.strip()
        and (column in last["typed"] or not _same(text, last["computed"].get(column, "")))
    }
    row, notes = computed | typed, list(notes)
    total, before = _total(row), saved.get("total", "").strip()
    is_sum = _same(before, _total(saved)) or _same(before, last["computed"].get("total", ""))
    if before and not is_sum:
        typed["total"] = before
    for column, text in typed.items():
        if _is_mark(column) and points(text) is None:
            notes.append(f"{column} is not a number, and adds nothing to the total.")
        elif column in computed or column == "total":
            ours = total if column == "total" else computed[column]
            notes += [f"{column} was typed in; it would be {ours}."] * bool(ours)
    own = plain(saved.get("notes", ""))
    for note in sorted(last["notes"], key=len, reverse=True):
        pattern = ".".join(map(re.escape, re.split("[^ -~]", note)))  # accents may have been lost
        own = re.sub(pattern, "", own, count=1)
    row |= {"total": typed.get("total", total), "notes": " ".join([own.strip(), *notes]).strip()}
    return row, Written(computed=computed | {"total": total}, notes=notes, typed=list(typed))


def sheet_content(rows: list[Cells], before: Sheet) -> bytes:
    found = dict.fromkeys([*before.columns, *(column for row in rows for column in row)])
    ours = ["name", "id", *sorted(filter(_is_mark, found)), "total", "notes"]
    columns = list(dict.fromkeys([*ours, *found]))
    texts = [row | {c: inert(row[c]) for c in ("name", "id", "notes")} for row in rows]
    return sheet_bytes(columns, [*texts, *before.others])
