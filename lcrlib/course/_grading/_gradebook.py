"""gradebook.csv: a course system's own export, with each set's totals, ready to import."""

import csv
import io
import re
from codecs import BOM_UTF8, BOM_UTF16_LE
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lcrlib._support._files import some_of
from lcrlib.course._grading._handouts import Handout
from lcrlib.course._grading._pages import StudentMarks
from lcrlib.course._grading._placing import ClassList
from lcrlib.course._grading._sheet import is_mark, points, total_of
from lcrlib.course._roster import RosterColumns, why_no_student
from lcrlib.course._spreadsheet import clean, escape_formula, read_worksheets

GRADEBOOK = "gradebook.csv"
_CANVAS_SECTION = "section"  # ends Canvas's identifying columns
_BRIGHTSPACE_END = "endoflineindicator"  # must stay last
_MAXIMUM_IN_HEADING = re.compile(r"(?:MaxPoints|Total Pts): *(\d[\d.,]*)")


def _set_total(student: StudentMarks, number: str) -> str:
    """Blank for missing work, unless the teacher has given marks for it."""
    marks = {c: text for c, text in student.row.items() if is_mark(c) and f"_{number}." in c}
    is_given = any(text if "written" in c else points(text) for c, text in marks.items())
    if number not in student.marked and not is_given:
        return ""
    if (
        marks.keys() == set(filter(is_mark, student.row))
        and points(student.row["total"]) is not None
    ):
        return f"{points(student.row['total']):g}"  # the only set, so a typed total is its own
    return total_of(marks)


class Gradebook:
    """An export, read before the marking so that a mistake is found at once.

    Each of `choices` names a column to fill, as HEADING or as SET=HEADING.
    """

    def __init__(
        self, path: Path, choices: Sequence[str], name_columns: Sequence[str], id_column: str | None
    ) -> None:
        self._name, self._choices = path.name, choices
        self.notes: list[str] = []

        def score(heading: list[str]) -> int:  # an export need not have names
            return len(RosterColumns(heading, name_columns, id_column).personal)

        try:
            sheets = read_worksheets(path, score, self.notes)
            if len(sheets) != 1:
                raise ValueError("it needs one table of students. Give its --id-column")
            _, self._heading, self._rows = sheets[0]
            self._columns = RosterColumns(self._heading, name_columns, id_column)
            for wanted in filter(None, [*name_columns, id_column]):
                if not RosterColumns(self._heading, [wanted], None).names:
                    raise ValueError(f"no column is headed {wanted!r}")
            for row in self._rows:
                if any(map(clean, row.cells[len(self._heading) :])):
                    raise ValueError(f"{row.place} has more cells than the heading")
                row.cells.extend([""] * (len(self._heading) - len(row.cells)))
        except OSError as error:
            raise ValueError(f"cannot read the gradebook {path}: {error.strerror}") from None
        except ValueError as error:
            raise ValueError(f"cannot read the gradebook {path}: {error}.") from None
        self._opening = path.read_bytes()[:4]
        last = max(self._columns.personal)
        if _CANVAS_SECTION in self._columns.words:
            last = max(last, self._columns.words.index(_CANVAS_SECTION))
        self._identifying = range(last + 1)

    def _headed(self, title: str) -> list[int]:
        """The columns with this title, to which the system may have added a number or points."""
        others = set(range(len(self._heading))) - self._columns.personal
        headings = {n: self._heading[n].casefold() for n in sorted(others)}
        title = clean(title).casefold()
        exact = [n for n, heading in headings.items() if heading == title]
        added_to = re.compile(rf"([^:]+: )?{re.escape(title)}( [(\[<|].*| points grade.*)?")
        return exact or [n for n, heading in headings.items() if added_to.fullmatch(heading)]

    def choose_columns(self, sets: list[str], handed_in: list[str]) -> None:
        """Find each set's column in the export. None stands for a new one."""
        chosen: dict[str, int | None] = {}
        for choice in self._choices:
            numbered = re.fullmatch(r"(\d+) *= *(.+)", choice)
            if not numbered and len(handed_in) > 1:
                raise ValueError(f'say which set goes in that column, as in "{sets[0]}={choice}"')
            number, title = numbered.groups() if numbered else (handed_in[0], choice)
            found = self._headed(title)
            if len(found) != 1:
                listed = "; ".join(self._heading[len(self._identifying) :][:20]) or "none"
                raise ValueError(
                    f"--gradebook-column must name one column of {self._name}, and {title!r} fits "
                    f"{len(found)}. Its columns of marks are: {listed}"
                )
            if number not in sets or number in chosen or found[0] in chosen.values():
                raise ValueError(f"--gradebook-column {choice!r} needs a marked set to itself")
            chosen[number] = found[0]
        usual = {n: next(iter(self._headed(f"Problem set {n}")), None) for n in sets}
        self._to_fill = chosen or usual

    def _owners(self, class_list: ClassList) -> dict[str, Handout]:
        """The student on each line. A row that fits by name and ID beats one that half fits."""
        owners: dict[str, Handout] = {}
        half_fits: dict[Handout, list[str]] = defaultdict(list)
        labels = {}
        for place, raw in self._rows:
            cells = list(map(clean, raw))
            if why_no_student(cells, self._columns, []):
                continue
            name = self._columns.name(cells)
            ids = [cells[n] for n in self._columns.ids.values()]
            labels[place] = f"{place} ({name or ' '.join(ids)})"
            named, numbered = class_list.named(name), class_list.with_ids(ids)
            if len(named & numbered) == 1:
                owners[place] = (named & numbered).pop()
            elif len(named | numbered) == 1:
                half_fits[(named | numbered).pop()].append(place)
        for student, (place, *rivals) in half_fits.items():
            if not rivals and student not in owners.values():
                owners[place] = student
                if student.id and self._columns.names and self._columns.ids:
                    self.notes.append(
                        f"In {self._name}, {labels[place]} was taken for {student}, though only "
                        "the name or the ID agrees."
                    )
        if unmatched := "; ".join(labels[place] for place in labels if place not in owners):
            self.notes.append(f"Rows of {self._name} that match no student: {unmatched}.")
        return owners

    def _filled(
        self, number: str, column: int | None, owners: list[StudentMarks | None], most: float
    ) -> list[str]:
        """A set's column, heading first. A cell with no total to take keeps what was exported."""
        if column is not None:
            cells = [self._heading[column], *(row.cells[column] for row in self._rows)]
        elif _BRIGHTSPACE_END in self._columns.words:
            cells = [f"Problem set {number} Points Grade", *[""] * len(self._rows)]
        else:
            cells = [f"Problem set {number}", *[""] * len(self._rows)]
        maxima = _MAXIMUM_IN_HEADING.findall(cells[0])
        for index, (row, student) in enumerate(zip(self._rows, owners, strict=True), 1):
            if student:
                cells[index] = _set_total(student, number) or cells[index]
            elif clean(row.cells[0]) == "Points Possible":
                cells[index] = cells[index] or f"{most:g}"
                maxima.append(cells[index])
        if maxima and points(maxima[0]) != most:
            self.notes.append(f"{cells[0]} is out of {maxima[0]}, but set {number} of {most:g}.")
        return cells

    def content(self, students: list[StudentMarks]) -> bytes:
        """The export's identifying columns and the totals. Other marks stay out of the import."""
        by_handout = {each.handout: each for each in students}
        owner_of = self._owners(ClassList(list(by_handout)))
        owners = [by_handout[owner_of[p]] if p in owner_of else None for p, _ in self._rows]
        if absent := [str(each) for each in by_handout if each not in owner_of.values()]:
            self.notes.append(f"Students with no row in {self._name}: {'; '.join(absent)}.")
        if waiting := [
            str(each.handout) for each in students if each.unmarked(list(self._to_fill))
        ]:
            self.notes.append(f"{GRADEBOOK} leaves out unmarked answers of {some_of(waiting)}.")
        for each in students:
            if each.row["total"] != total_of(each.row):
                self.notes.append(f"Check {each.handout} in {GRADEBOOK}: their total was typed in.")
        exported = list(zip(self._heading, *(row.cells for row in self._rows), strict=False))
        table: list[Sequence[str]] = []
        for n in (n for n in self._identifying if n not in self._to_fill.values()):
            is_name = n in self._columns.names.values()
            table.append(list(map(escape_formula, exported[n])) if is_name else exported[n])
        for number, column in self._to_fill.items():
            most = max(sum(each.worth([number]).values()) for each in students)
            table.append(self._filled(number, column, owners, most))
        if _BRIGHTSPACE_END in self._columns.words:
            table.append(exported[self._columns.words.index(_BRIGHTSPACE_END)])
        # Each system is sure to read the style in which it writes.
        quoting: Any = csv.QUOTE_ALL if b'"' in self._opening else csv.QUOTE_MINIMAL
        has_mark = self._opening.startswith((BOM_UTF8, BOM_UTF16_LE))
        text = io.StringIO()
        csv.writer(text, quoting=quoting).writerows(zip(*table, strict=True))
        return text.getvalue().encode("utf-8-sig" if has_mark else "utf-8")
