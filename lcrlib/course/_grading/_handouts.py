"""What was dealt to each student, and how each set is marked, read from `assign`'s folder."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from lcrlib._rules import Game
from lcrlib._support._files import notebook_folder
from lcrlib.course._check import CHECKED
from lcrlib.course._grading._submissions import (
    CHECK,
    HEADING,
    Cell,
    cells_of,
    game_of,
    parameters_in,
)
from lcrlib.course._problems import PROBLEM_SETS
from lcrlib.course._table import clean, plain, read_tables

_MARKER = re.compile(r"^ *### (BEGIN|END) SOLUTION$", re.M)


@dataclass
class Problem:
    number: str
    title: str
    variable: str = ""  # holds the answer that is checked, if there is one
    points: float = 0
    question: str = ""  # what the written answer is to, if there is one
    model: str = ""
    written_points: float = 0
    cells: list[Cell] = field(default_factory=list)  # as in the key


@dataclass(frozen=True)
class Handout:
    name: str
    id: str
    folder: str
    other_ids: tuple[str, ...]
    game: Game
    seed: int
    keys: Path

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.id else self.name

    def key(self, problem_set: str) -> list[Cell]:
        return _key(self.keys / f"{problem_set}.ipynb")

    def problems(self, problem_set: str) -> dict[str, Problem]:
        """The problems as they were handed out. Sets from before points get today's."""
        problems = _problems(self.key(problem_set))
        for number, problem in problems.items():
            if today := _todays(problem_set).get(number):
                unpriced = all(cell.points is None for cell in problem.cells)
                if unpriced:
                    problem.points, problem.written_points = today.points, today.written_points
            if problem.variable and number not in CHECKED:
                raise ValueError(f"problem {number} in {self.keys} is not one that lcrlib can mark")
        return problems


def _key(path: Path) -> list[Cell]:
    try:
        return cells_of(path.read_bytes())
    except OSError as error:
        raise ValueError(f"cannot read the key {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"the key {path} {error}") from None


@cache
def _todays(problem_set: str) -> dict[str, Problem]:
    return _problems(_key(notebook_folder() / "exercises" / f"{problem_set}.ipynb"))


def _problems(key: list[Cell]) -> dict[str, Problem]:
    problems: dict[str, Problem] = {}
    problem, asked = Problem("", ""), ""
    for cell in key:
        if not cell.is_code and (heading := HEADING.match(cell.source)):
            title = re.sub(r" \([^)]*\)$", "", heading[2])
            problem = problems[heading[1]] = Problem(heading[1], title)
        problem.cells.append(cell)
        if cell.is_code:
            if check := CHECK.search(cell.source):
                problem.variable, problem.points = check[2], cell.points or 0
        elif _MARKER.search(cell.source):
            problem.question, problem.model = asked, _MARKER.sub("", cell.source).strip()
            problem.written_points = cell.points or 0
        else:
            asked = HEADING.sub("", cell.source).strip()
    return problems


def read_handouts(folder: Path) -> list[Handout]:
    """Names come from answers.csv. Games come from the keys, which no spreadsheet has resaved."""
    sheet, wanted = folder / "answers.csv", {"name", "id", "folder"}
    if not sheet.is_file() or not (folder / "keys").is_dir():
        raise ValueError(
            f"--handouts must be the folder that lcrlib assign wrote, with answers.csv and keys/; "
            f"{folder} is not"
        )
    try:
        tables = read_tables(sheet, lambda row: wanted <= set(row), [])
    except ValueError as error:
        raise ValueError(f"cannot read {sheet}: {error}") from None
    if not tables or not tables[0].rows:
        raise ValueError(f"{sheet} has lost its rows, or its columns name, id and folder")
    on_disk = {clean(path.name): path for path in (folder / "keys").iterdir()}
    handouts = {}
    for place, cells in tables[0].rows:
        row = dict(zip(tables[0].heading, (plain(clean(cell)) for cell in cells), strict=False))
        if not (own := row.get("folder")):
            continue
        if own not in on_disk:
            raise ValueError(f"{place} of {sheet} names the folder {own}, which is not in keys/")
        values = parameters_in(_key(on_disk[own] / f"{PROBLEM_SETS[-1]}.ipynb"))
        if not (game := game_of(values)) or not isinstance(seed := values.get("seed"), int):
            raise ValueError(f"the key in {on_disk[own]} has lost its parameters")
        others = tuple(filter(None, row.get("other_ids", "").split(" | ")))
        handouts[own] = Handout(row["name"], row["id"], own, others, game, seed, on_disk[own])
    return list(handouts.values())
