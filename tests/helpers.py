"""Shared by the tests: a brute-force oracle, random games, and ways to run things."""

import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import product
from pathlib import Path
from unittest.mock import patch

import nbformat
from hypothesis import strategies as st

from lcrlib import Game, State

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = ROOT / "notebooks"
LOPSIDED = Game(3, chips=(3, 1, 2), faces="LLLCRHH", modified_start=True)


def brute_turn(game, chips, seat, opening=False):
    """One turn, by listing every ordered throw. It shares no code with the library."""
    dice, following = min(chips[seat - 1], game.max_dice), Counter()
    for throw in product(game.faces, repeat=dice):
        after = list(chips)
        for face in throw:
            if face == "H" or (face == "L" and opening):
                continue
            after[seat - 1] -= 1
            if face != "C":
                after[(seat - 1 + {"L": -1, "R": 1}[face]) % len(chips)] += 1
        following[tuple(after), seat % len(chips) + 1] += Fraction(1, len(game.faces) ** dice)
    return following


def is_over(chips):
    return sum(stack > 0 for stack in chips) == 1


def brute_history(game, start, turns):
    """The distribution of (chips, seat) after 0, 1, ... turns."""
    history = [{(start.chips, start.seat) if start else (game.stacks, 1): Fraction(1)}]
    for turn in range(turns):
        after, opening = Counter(), game.modified_start and start is None and turn == 0
        for (chips, seat), mass in history[-1].items():
            moves = {(chips, seat): 1} if is_over(chips) else brute_turn(game, chips, seat, opening)
            for target, chance in moves.items():
                after[target] += mass * chance
        history.append(after)
    return history


@st.composite
def small_games(draw):
    """A game with at most about six chips, and perhaps a position in it."""
    players = draw(st.integers(2, 6))
    seats = st.integers(0, players - 1)
    owners = draw(st.lists(seats, min_size=2, max_size=2, unique=True))
    owners += draw(st.lists(seats, max_size=8 - players))
    game = Game(
        players,
        chips=[owners.count(seat) for seat in range(players)],
        max_dice=draw(st.integers(1, 4)),
        faces="C" + draw(st.text("LCRH", max_size=4)),
        modified_start=draw(st.booleans()),
    )
    held = draw(st.none() | st.lists(seats, min_size=1, max_size=len(owners)))
    return game, held and State([held.count(seat) for seat in range(players)], draw(seats) + 1)


def run_cells(path, **parameters):
    """Run a notebook's code in this process. Return its globals and the text that it showed."""
    namespace, shown = {}, []

    def display(bundle, **options):
        shown.append(bundle["text/plain"])

    with (
        patch("lcrlib.notebook._display.display", display),
        patch("lcrlib.notebook._run.display", display),
    ):
        for cell in nbformat.read(path, 4).cells:
            if cell.cell_type == "code":
                exec(cell.source, namespace)
            if "parameters" in cell.metadata.get("tags", []):
                namespace.update(parameters)
    return namespace, shown


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
