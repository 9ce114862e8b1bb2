"""Reading a problem set. All that is known of its problems comes from the text of its cells."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from lcrlib._rules import Game
from lcrlib._support._files import notebook_folder
from lcrlib.course._programs import PROGRAMS

HEADING = re.compile(r"^#+ *(?:Problem +)?(\d+\.\d+)\b[.:]? *(.*)", re.M)
CHECK = re.compile(r"""^[ \t]*check\(\s*["'](\d+\.\d+)["'],\s*(?:(\w+)\s*\))?""", re.M)
MARKER = re.compile(r"^[ \t]*### (?:BEGIN|END) SOLUTION[ \t]*$\n?", re.M)
_SOLUTION = re.compile(r"^([ \t]*)### BEGIN SOLUTION\s*$.*?^[ \t]*### END SOLUTION", re.M | re.S)
_POINTS = re.compile(r" *\((?:[^()]*, )?(\d+(?:[.,]\d+)?) *(?:point|pt|mark)s?\)\.?\s*$", re.I)
_WRITTEN_POINTS = 2  # of a problem that also has a check, unless its question says otherwise
GAME_PARAMETERS = ("players", "chips", "max_dice", "faces")


class Cell(NamedTuple):
    is_code: bool
    source: str
    id: str = ""

    def without_solutions(self) -> str:
        prompt = r"\1# YOUR CODE HERE" if self.is_code else "*YOUR ANSWER HERE*"
        return _SOLUTION.sub(prompt, self.source)

    def solutions(self) -> list[str]:
        return [MARKER.sub("", match[0]).strip() for match in _SOLUTION.finditer(self.source)]

    def heading(self) -> re.Match[str] | None:
        """The number and the title of the problem that begins here, if one does."""
        return None if self.is_code else HEADING.search(self.without_solutions())


def _source_of(cell: dict[str, Any]) -> str:
    """A cell's text, with each pasted image in the place where it is shown."""
    source = "".join(cell["source"]).replace("\r\n", "\n")
    for name, forms in (cell.get("attachments") or {}).items():
        link = re.compile(rf"attachment:({re.escape(name)}|{re.escape(quote(name))})(?![\w.])")
        for kind, data in forms.items():
            encoded = "".join("".join(data).split())
            source = link.sub(quote(f"data:{kind};base64,{encoded}", safe=":;,/+="), source, 10)
    return source.encode(errors="replace").decode()


def cells_of(content: bytes) -> list[Cell]:
    """A notebook's sources. Its outputs count for nothing, and it need not meet the schema."""
    try:
        return [
            Cell(cell["cell_type"] == "code", _source_of(cell), str(cell.get("id", "")))
            for cell in json.loads(content)["cells"]
        ]
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise ValueError("is corrupt, or not a notebook") from None


def parameters_in(cells: Sequence[Cell]) -> dict[str, Any]:
    """The game's fields and the seed, as a notebook sets them before it starts."""
    names = "|".join(["seed", *(each.name for each in fields(Game))])
    found = {}
    for source in (cell.source for cell in cells if cell.is_code):
        if ".start(" in source or "checker(" in source:
            break
        for name, text in re.findall(rf"^({names}) *(?::[^=\n]*)?= *(.{{1,200}})", source, re.M):
            with suppress(SyntaxError, TypeError, ValueError):
                found[name] = ast.literal_eval(text)
    return found


def game_of(parameters: dict[str, Any]) -> Game | None:
    with suppress(TypeError, ValueError):
        return Game(**{name: value for name, value in parameters.items() if name != "seed"})
    return None


def _points_in(text: str) -> float | None:
    stated = _POINTS.search(text)
    return float(stated[1].replace(",", ".")) if stated else None


@dataclass
class Problem:
    """A heading and the cells below it. It has a checked answer, a written one, or both."""

    number: str
    title: str
    points: float | None
    cells: list[Cell] = field(default_factory=list)
    is_checked: bool = False
    variable: str = ""  # that holds the checked answer, unless `check` is given an expression
    question: str = ""  # the text since the heading or the check
    model_answer: str = ""

    def add(self, cell: Cell) -> None:
        self.cells.append(cell)
        if cell.is_code:
            for number, variable in CHECK.findall(cell.source):
                if number == self.number:
                    self.is_checked, self.variable = True, variable
                    if not self.model_answer:
                        self.question = ""
            return
        asked = HEADING.sub("", _SOLUTION.sub("", cell.source))
        if cell.id != "links":
            self.question = f"{self.question}\n\n{asked}".strip()
        self.model_answer = "\n\n".join([self.model_answer, *cell.solutions()]).strip()

    @property
    def is_written(self) -> bool:
        return not self.is_checked or any(not c.is_code and c.solutions() for c in self.cells)

    @property
    def is_program(self) -> bool:
        return self.number in PROGRAMS and self.variable == PROGRAMS[self.number].variable

    def worth(self) -> dict[str, float]:
        """The points of each part, under the name of its column in grades.csv."""
        checked, written = f"problem_{self.number}", f"written_{self.number}"
        points = self.points or 0
        if not self.is_written:
            return {checked: points}
        if not self.is_checked:
            return {written: points}
        share = _points_in(self.question)
        if share is None:
            share = min(_WRITTEN_POINTS, points / 2)
        return {checked: points - share, written: share}


class ProblemSet:
    """A set with its solutions: a teacher's source, or a student's key."""

    def __init__(self, name: str, cells: list[Cell]) -> None:
        self.name, self.cells = name, cells
        self.set_up: list[Cell] = []  # above the first problem
        self.problems: dict[str, Problem] = {}
        problem = None
        for cell in cells:
            if heading := cell.heading():
                number, title = heading.groups()
                problem = Problem(number, _POINTS.sub("", title).strip(), _points_in(title))
                self.problems[number] = problem
            if problem:
                problem.add(cell)
            else:
                self.set_up.append(cell)
        self.number = next(iter(self.problems), "").partition(".")[0]
        self.parameters = parameters_in(self.set_up)
        self.game = game_of(self.parameters)
        self.seed = self.parameters.get("seed", 1)

    def worth(self) -> dict[str, float]:
        parts = (problem.worth() for problem in self.problems.values())
        return {column: points for part in parts for column, points in part.items()}


def read_set(path: Path) -> ProblemSet:
    try:
        return ProblemSet(path.stem, cells_of(path.read_bytes()))
    except ValueError as error:
        raise ValueError(f"{path} {error}") from None


@cache
def packaged_sets() -> dict[str, ProblemSet]:
    """The sets that come with lcrlib, by number."""
    paths = sorted(notebook_folder().glob("exercises/*.ipynb"))
    return {each.number: each for each in map(read_set, paths)}


def in_order(label: str) -> list[int]:
    """A sort key that puts 1.10 after 1.9."""
    return list(map(int, re.findall(r"\d+", label)))
