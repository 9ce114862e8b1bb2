"""Reading a class list, as spreadsheets and course systems export it."""

import codecs
import csv
import io
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

# Headings, reduced to lower-case letters, in order of preference.
_HEADINGS = {
    "name": ["name", "fullname", "studentname", "studentfullname", "displayname", "student"],
    "first": ["firstname", "first", "givenname", "givennames", "forename", "studentfirstname"],
    "last": ["lastname", "last", "surname", "familyname", "studentlastname"],
    "id": [
        *["studentid", "studentnumber", "sisuserid", "idnumber", "id", "userid", "orgdefinedid"],
        *["username", "netid", "email", "emailaddress", "studentemail"],
    ],
}
_NOT_STUDENTS = re.compile(
    r"points possible|student, test|(grand )?totals?[\s\d:]*(students)?|# .*"
)

_Rows = list[tuple[int, list[str]]]  # each with its line number


class Student(NamedTuple):
    name: str
    id: str = ""

    @property
    def identity(self) -> str:
        """The same for "LEE, Ann" as for "Ann Lee"."""
        name = " ".join(part.strip() for part in reversed(self.name.split(",", 1)))
        return unicodedata.normalize("NFKC", f"{name}\n{self.id}").casefold()


def _decode(content: bytes, notes: list[str]) -> str:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError("it is a spreadsheet workbook. Save it as CSV first")
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encodings = ["utf-32"]
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif content.count(0) > len(content) // 10:
        # UTF-16 with no mark: a plain letter has a zero byte on one side.
        encodings = ["utf-16-be" if content[::2].count(0) > content[1::2].count(0) else "utf-16-le"]
    else:
        encodings = ["utf-8-sig"] + ["cp1252"] * (not content.startswith(codecs.BOM_UTF8))
    for encoding in encodings:
        try:
            text = content.decode(encoding)
        except UnicodeError:
            continue
        if encoding == "cp1252":
            notes.append("The roster is not UTF-8, so it was read as Windows-1252.")
        return text
    raise ValueError("its encoding is not UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8")


def _clean(cell: str) -> str:
    visible = re.sub(r"[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff\u202a-\u202e\u2066-\u2069]", "", cell)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def _split(text: str, delimiter: str, strict: bool = False) -> _Rows:
    source = io.StringIO(text, newline=None)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
    rows: _Rows = []
    line = 1
    try:
        for row in reader:
            rows.append((line, [_clean(cell) for cell in row]))
            line = reader.line_num + 1
    except csv.Error as error:
        if "expected after" in str(error):  # a space after a closing quote does no harm
            return _split(text, delimiter)
        raise ValueError(f"line {line} opens a quotation mark that is never closed") from None
    return [(line, row) for line, row in rows if any(row)]


def _columns(row: list[str]) -> dict[str, int]:
    """Which cells of a heading row hold what; empty if none holds a name."""
    words = [re.sub(r"[\W_]", "", cell.casefold()) for cell in row]
    found = {
        role: words.index(present[0])
        for role, headings in _HEADINGS.items()
        if (present := [heading for heading in headings if heading in words])
    }
    for role, column in found.items():
        if words.count(words[column]) > 1:
            raise ValueError(f"two columns are headed {row[column]!r}, so its {role}s are unclear")
    return found if found.keys() - {"id"} else {}


def _table(text: str) -> tuple[list[str], _Rows]:
    """Find the delimiter and the heading row: the pair that explains the most columns."""
    candidates = [
        (len(columns), sum(map(bool, row)), len(row), -line, delimiter)
        # The last stands for no delimiter, and wins a tie: a lone column may hold "Lee, Ann".
        for delimiter in ",;\t|\uffff"
        for line, row in _split(text, delimiter)[:20]
        if (columns := _columns(row)) and (delimiter != "\uffff" or not re.search("[,;|]", row[0]))
    ]
    if not candidates:
        raise ValueError("no column is headed Name or Student, or First name and Last name")
    *_, line, delimiter = max(candidates)
    (_, heading), *rows = (row for row in _split(text, delimiter, strict=True) if row[0] >= -line)
    return heading, rows


def _students(text: str, notes: list[str]) -> list[Student]:
    heading, rows = _table(text)
    columns = _columns(heading)
    # Beside only a first or a last name, "Name" is the other half.
    halves = {"first", "last"} & columns.keys()
    roles = ["first", "last"] if len(halves) == 2 else ["first", "name", "last"]
    seen: dict[str, tuple[int, Student]] = {}
    for line, row in rows:
        if row == heading:
            continue
        if any(row[len(heading) :]):
            raise ValueError(f"line {line} has more cells than the heading. Put names in quotes")
        cells = {role: (row + [""] * len(heading))[column] for role, column in columns.items()}
        parts = [part for role in roles if (part := cells.get(role))]
        if len(parts) == 2 and "name" in columns and len(halves) == 1:
            whole, half = cells["name"], cells[next(iter(halves))]
            parts = [whole] if half in re.split(r"[\s,]+", whole) else parts
        # A spreadsheet may have turned the ID 1001 into 1001.0.
        student = Student(" ".join(parts), cells.get("id", "").removesuffix(".0"))
        labelled = any(_NOT_STUDENTS.fullmatch(cell.casefold()) for cell in (student.name, row[0]))
        if labelled or not re.search(r"\w", student.identity):
            notes.append(f"Line {line} is not a student, and was skipped: {' '.join(row)[:60]}")
        elif not student.name:
            raise ValueError(f"line {line} has no name")
        elif student.identity not in seen:
            seen[student.identity] = line, student
        elif student.id:
            notes.append(f"Line {line} repeats line {seen[student.identity][0]}, and was skipped.")
        else:
            raise ValueError(
                f"the name {student.name!r} is repeated, on lines {seen[student.identity][0]} and "
                f"{line}. Delete one, or if they are two people, add an initial or an ID column"
            )
    if not seen:
        raise ValueError("it lists no students below its heading")
    return [student for _, student in seen.values()]


def read_roster(path: Path) -> tuple[list[Student], list[str]]:
    """Return the students, and notes on anything that was assumed or skipped."""
    notes: list[str] = []
    try:
        return _students(_decode(path.expanduser().read_bytes(), notes), notes), notes
    except OSError as error:
        raise ValueError(f"cannot read the roster {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"cannot read the roster {path}: {error}.") from None
