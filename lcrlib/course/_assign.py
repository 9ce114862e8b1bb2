"""`lcrlib assign`: a game for each student, their problem sets, the keys and the answers."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from hashlib import sha256
from itertools import count, product
from math import gcd
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from lcrlib._rules import Game
from lcrlib._support._files import check_folder, notebook_folder, write_new_files
from lcrlib._support._progress import progress
from lcrlib.course._problems import PROBLEM_SETS, answers
from lcrlib.course._roster import Student, read_roster

_SOLUTION = re.compile(r"^([ \t]*)### BEGIN SOLUTION$.*?^[ \t]*### END SOLUTION$", re.M | re.S)
_COMMON = Student("")


@cache
def _choices() -> tuple[list[tuple[tuple[int, ...], int]], list[str]]:
    """The tables and the dice to deal from. Changing either changes every student's game."""
    stacks = [s for s in product(range(1, 7), repeat=3) if 6 <= sum(s) <= 12]
    stacks += [s for s in product(range(1, 5), repeat=4) if 6 <= sum(s) <= 8]
    tables = [(s, dice) for s in stacks for dice in (2, 3, 4) if len(set(s)) > 1]
    # Every die is lopsided, so that a mistake of direction shows.
    counts = [c for c in product(range(1, 13), repeat=4) if 6 <= sum(c) <= 20 and c[0] != c[2]]
    dice = ["".join(map(str.__mul__, "LCRH", c)) for c in counts if gcd(*c) == 1]
    return tables, dice


def _draws(student: Student, seed: int) -> Iterator[tuple[Game, int]]:
    """A student's game and simulation seed, then replacements. They depend on nobody else."""
    tables, dice = _choices()
    for attempt in count():
        number = int(sha256(f"{seed}\n{attempt}\n{student.identity}".encode()).hexdigest(), 16)
        number, table = divmod(number, len(tables))
        number, die = divmod(number, len(dice))
        stacks, max_dice = tables[table]
        yield Game(len(stacks), chips=stacks, max_dice=max_dice, faces=dice[die]), number % 10**6


def deal(students: list[Student], seed: int, notes: list[str]) -> dict[Student, tuple[Game, int]]:
    """In the rare case that two draw the same game, the one lower on the roster draws again."""
    owners: dict[Game, Student] = {}
    dealt = {}
    for student in students:
        for game, own_seed in _draws(student, seed):
            if owners.setdefault(game, student) == student:
                dealt[student] = game, own_seed
                break
            notes.append(
                f"{student.name} drew the same game as {owners[game].name}, and was dealt "
                "another. Keep both on the roster, in this order, to keep their games."
            )
    return dealt


def _folder_name(student: Student) -> str:
    """Letters and digits only. The digest parts namesakes and avoids Windows' reserved names."""
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in student.name)
    name = "_".join("".join(kept).split())[:40] or "student"
    return f"{name}-{sha256(student.identity.encode()).hexdigest()[:6]}"


def _literal(text: str) -> str:
    """Text as a Markdown code span, where neither HTML nor mathematics is interpreted."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _without_solutions(cell: NotebookNode) -> str:
    prompt = r"\1# YOUR CODE HERE" if cell.cell_type == "code" else "*YOUR ANSWER HERE*"
    source = _SOLUTION.sub(prompt, cell.source)
    if re.search(r"(BEGIN|END)\s+SOLUTION", source, re.I):
        raise ValueError(f"a problem set has an unmatched solution marker, in cell {cell.id}")
    return source


def edition(source: NotebookNode, values: dict[str, object], heading: str, key: bool) -> bytes:
    """One problem set for one game, with no outputs, and with solutions only in a key."""
    notebook = deepcopy(source)
    for cell in notebook.cells:
        if not key:
            cell.source = _without_solutions(cell)
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if "parameters" in cell.metadata.get("tags", []):
            for name, value in values.items():
                cell.source = re.sub(
                    rf"^({name}: \w+ = ).*?(  #)", rf"\g<1>{value!r}\2", cell.source, flags=re.M
                )
    if heading:
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(heading, id="edition"))
    return (nbformat.v4.writes(notebook) + "\n").encode()


def assign(roster: Path | None, seed: int, output: Path, force: bool) -> str:
    """Write students/, keys/ and answers.csv, and return a report."""
    check_folder("--output", output)
    students, notes = read_roster(roster) if roster else ([_COMMON], [])
    exercises = notebook_folder() / "exercises"
    sources = {name: nbformat.read(exercises / f"{name}.ipynb", 4) for name in PROBLEM_SETS}
    files, rows = {}, []
    with progress("Writing problem sets", len(students)) as advance:
        for student, (game, own_seed) in deal(students, seed, notes).items():
            folder = _folder_name(student) if roster else "common"
            rules = {"players": game.players, "chips": list(game.stacks), "max_dice": game.max_dice}
            values: dict[str, object] = {**rules, "faces": game.faces, "seed": own_seed}
            found = {n: f"{x:.10g}" for n, x in answers(game, own_seed).items()}
            owner = f"Prepared for {_literal(student.name)}" if roster else ""
            for name, source in sources.items():
                listed = (f"- {n}: {x}" for n, x in found.items() if n[0] == name[0])
                key = "\n".join([f"**Key.** {owner}\n", *listed])
                files[f"students/{folder}/{name}.ipynb"] = edition(source, values, owner, key=False)
                files[f"keys/{folder}/{name}.ipynb"] = edition(source, values, key, key=True)
            who = {
                "name": _inert(student.name or folder),
                "id": _inert(student.id),
                "folder": folder,
            }
            stacks = {"chips": " ".join(map(str, game.stacks))}
            rows.append(who | values | stacks | {f"problem_{n}": x for n, x in found.items()})
            advance(1)
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    files["answers.csv"] = sheet.getvalue().encode("utf-8-sig")  # the mark tells Excel it is UTF-8
    write_new_files(output, files, force)
    whom = f"{len(students)} student{'s' * (len(students) > 1)}" if roster else "a common edition"
    return "\n".join([*notes, f"Wrote students/, keys/ and answers.csv for {whom} in {output}"])
