"""`lcrlib assign`: a game for each student, their problem sets, the keys and the answers."""

import re
import unicodedata
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from hashlib import sha256
from itertools import count, product
from math import gcd
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from papermill.parameterize import parameterize_notebook
from papermill.translators import PythonTranslator

from lcrlib._rules import Game
from lcrlib._support._files import check_folder, notebook_folder, write_new_files
from lcrlib._support._progress import progress
from lcrlib.course._install import install_cell
from lcrlib.course._problems import PROBLEM_SETS, answers
from lcrlib.course._roster import Student
from lcrlib.course._table import inert, sheet_bytes
from lcrlib.notebook._display import code_span

SOLUTION = re.compile(r"^([ \t]*)### BEGIN SOLUTION$.*?^[ \t]*### END SOLUTION$", re.M | re.S)
_LOCAL_LINK = re.compile(r"\[([^]]+)\]\((?!https?:)[^)\s]+\.(?:ipynb|md)\)")
COMMON = "common"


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


def folder_name(student: Student) -> str:
    """Letters and digits only. The digest parts namesakes and avoids Windows' reserved names."""
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in student.name)
    name = "_".join("".join(kept).split())[:40] or "student"
    return f"{name}-{sha256(student.identity.encode()).hexdigest()[:6]}"


def _without_solutions(cell: NotebookNode) -> str:
    prompt = r"\1# YOUR CODE HERE" if cell.cell_type == "code" else "*YOUR ANSWER HERE*"
    source = SOLUTION.sub(prompt, cell.source)
    if re.search(r"(BEGIN|END)\s+SOLUTION", source, re.I):
        raise ValueError(f"a problem set has an unmatched solution marker, in cell {cell.id}")
    return source


def _edition(source: NotebookNode, heading: str, first: list[NotebookNode], key: bool) -> bytes:
    """A problem set with no outputs and no links to files, and with solutions only in a key."""
    notebook = deepcopy(source)
    for cell in notebook.cells:
        if not key:
            cell.source = _without_solutions(cell)
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        else:
            cell.source = _LOCAL_LINK.sub(r"\1", cell.source)
    cells = [cell for cell in notebook.cells if "links" not in cell.metadata.get("tags", [])]
    owner = [nbformat.v4.new_markdown_cell(heading, id="edition")] if heading else []
    notebook.cells = [cells[0], *owner, *first, *cells[1:]]
    return (nbformat.v4.writes(notebook) + "\n").encode()


@cache
def _source(name: str) -> tuple[NotebookNode, list[str]]:
    """A problem set with its solutions, and the names of its parameters."""
    notebook = nbformat.read(notebook_folder() / "exercises" / f"{name}.ipynb", 4)
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    return notebook, [parameter.name for parameter in PythonTranslator.inspect(cell)]


def _with_game(name: str, values: dict[str, Any]) -> NotebookNode:
    """A problem set with a student's game in papermill's usual cell, below folded defaults."""
    source, declared = _source(name)
    notebook = deepcopy(source)
    notebook.metadata.papermill = {}
    for cell in notebook.cells:
        cell.metadata.setdefault("tags", [])
    notebook = parameterize_notebook(notebook, {name: values[name] for name in declared})
    del notebook.metadata["papermill"]
    for cell in notebook.cells:
        if "parameters" in cell.metadata.tags:
            cell.source = f"# Defaults. Your own game is in the next cell.\n{cell.source}"
            cell.metadata.jupyter = {"source_hidden": True}
        elif "injected-parameters" in cell.metadata.tags:
            cell.id = "injected"
        elif not cell.metadata.tags:
            del cell.metadata["tags"]
    return notebook


def parameters(game: Game, seed: int) -> dict[str, Any]:
    rules = {"players": game.players, "chips": list(game.stacks), "max_dice": game.max_dice}
    return {**rules, "faces": game.faces, "seed": seed}


def _refuse_changes(output: Path, files: dict[str, bytes], folders: list[str]) -> None:
    """Find most files that are in the way before the answers are worked out."""
    present = {name: content for name, content in files.items() if (output / name).is_file()}
    differing = {n: c for n, c in present.items() if (output / n).read_bytes() != c}
    if (sheet := output / "answers.csv").is_file():
        listed = sheet.read_bytes()
        if listed.count(b"\n") != len(folders) + 1 or any(
            f.encode() not in listed for f in folders
        ):
            differing[sheet.name] = listed + b"\n"
    write_new_files(output, differing, force=False)


def assign(
    students: list[Student] | None, seed: int, output: Path, force: bool, install: str | None = None
) -> list[str]:
    """Write students/, keys/ and answers.csv, for a class or in common. Return a report."""
    check_folder("--output", output)
    first = [] if install is None else [install_cell(install)]
    notes: list[str] = []
    dealt = deal(students or [Student("")], seed, notes)
    folders = {student: folder_name(student) if students else COMMON for student in dealt}
    owners = {s: f"Prepared for {code_span(s.name)}" if students else "" for s in dealt}
    files, rows = {}, []
    with progress("Writing problem sets", len(dealt)) as advance:
        for student, drawn in dealt.items():
            for name in PROBLEM_SETS:
                edition = _edition(
                    _with_game(name, parameters(*drawn)), owners[student], first, False
                )
                files[f"students/{folders[student]}/{name}.ipynb"] = edition
            advance(1)
    if not force:
        _refuse_changes(output, files, list(folders.values()))
    with progress("Working out the keys", len(dealt)) as advance:
        for student, (game, own_seed) in dealt.items():
            folder, values = folders[student], parameters(game, own_seed)
            found = {n: f"{x:.10g}" for n, x in answers(game, own_seed).items()}
            for name in PROBLEM_SETS:
                listed = (f"- {n}: {x}" for n, x in found.items() if n[0] == name[0])
                heading = "\n".join([f"**Key.** {owners[student]}\n", *listed])
                key = _edition(_with_game(name, values), heading, first, key=True)
                files[f"keys/{folder}/{name}.ipynb"] = key
            rows.append(
                {"name": inert(student.name or folder), "id": inert(student.id), "folder": folder}
                | values
                | {"chips": " ".join(map(str, game.stacks))}
                | {f"problem_{n}": x for n, x in found.items()}
                | {"other_ids": inert(" | ".join(student.other_ids))}
            )
            advance(1)
    files["answers.csv"] = sheet_bytes(list(rows[0]), rows)
    write_new_files(output, files, force)
    whom = f"{len(dealt)} student{'s' * (len(dealt) > 1)}" if students else "a common edition"
    return [*notes, f"Wrote students/, keys/ and answers.csv for {whom} in {output}"]
