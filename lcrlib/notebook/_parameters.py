"""Each notebook's parameters: their names, their ranges, and the game that they describe."""

import ast
import os
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lcrlib import _typed
from lcrlib._chain import MAX_DENSE
from lcrlib._limits import MAX_CHIPS, MAX_DICE, MAX_GAMES, big
from lcrlib._rules import Game, State, check_state
from lcrlib._states import count_states
from lcrlib._typed import ParameterError, refuse

_Reader = Callable[[str, Any], Any]


def _whole(low: int, high: int) -> _Reader:
    return partial(_typed.whole, low=low, high=high)


def _position(name: str, value: Any) -> tuple[int, ...]:
    position = _typed.stacks(name, value, MAX_CHIPS)
    if isinstance(position, int) or len(position) < 2 or not any(position):
        raise refuse(name, "a stack for each of two or more seats, not all 0, such as 2,3,1", value)
    return position


def _folder(name: str, value: Any) -> str:
    # papermill turns the folder 2026 into a number, and 1.10 into one that has lost its 0.
    if value is not None and type(value) is not int and not isinstance(value, str | os.PathLike):
        raise refuse(name, "a folder's name (pass one that looks like a number with -r)", value)
    return "" if value in (None, "") else str(Path(str(value)).expanduser())


_PLAYERS = _whole(2, 1_000)
_STACKS = partial(_typed.stacks, most=MAX_CHIPS)
_SAMPLE = {"games": _whole(1, MAX_GAMES), "seed": _whole(0, 10**39)}
_RULES: dict[str, _Reader] = {
    "players": _PLAYERS,
    "chips": _STACKS,
    "max_dice": _whole(1, MAX_DICE),
    "faces": _typed.letters,
}
_GAME = {**_RULES, "modified_start": _typed.flag}

READERS: dict[str, dict[str, _Reader]] = {
    "01_the_game": {"chips": _position, "seat": _whole(1, 1_000), "max_players": _whole(2, 50)},
    "02_markov_chain": {"players": _PLAYERS, "chips": _STACKS},
    "03_monte_carlo": {"players": _whole(2, 100), **_SAMPLE},
    "04_best_seat": {"max_players": _whole(2, 30), **_SAMPLE},
    "05_fifty_players": {"players": _PLAYERS, **_SAMPLE},
    "06_modified_start": {
        "players": _whole(2, 100),
        "wave_players": _whole(2, 30),
        "turns": _whole(1, 500),
        "stake": _typed.money,
    },
    "07_your_table": {
        **_GAME,
        "position": lambda name, value: None if _typed.is_blank(value) else _position(name, value),
        "seat": _whole(1, 1_000),
        "stake": _typed.money,
        **_SAMPLE,
    },
    "08_fairer_games": {"max_players": _whole(2, 50), **_SAMPLE},
    "09_lecture": {
        "players": _whole(2, 12),
        "chips": _whole(1, 6),
        "max_dice": _whole(1, 6),
        "modified_start": _typed.flag,
    },
    "1_counting_and_dice": _RULES,
    "2_absorbing_chains": _RULES,
    "3_monte_carlo": {**_RULES, "seed": _SAMPLE["seed"]},
}
SAVING = list(READERS)[:8]  # these also take output_dir, and `lcrlib reproduce` runs them
PROBLEM_SETS = list(READERS)[-3:]


class Understood(NamedTuple):
    values: dict[str, Any]
    game: Game | None
    position: State | None


def _assigned(cell: str) -> list[str]:
    nodes = ast.walk(ast.parse(cell))
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def _refuse_unknown(known: list[str], history: list[str]) -> None:
    """Papermill only warns of a misspelled name, so read the cell that it injected."""
    if len(history) < 3 or not history[-2].startswith("# Parameters\n"):
        return
    known = list(dict.fromkeys([*known, *_assigned(history[-3])]))  # a user may have added some
    for name in _assigned(history[-2]):
        if name not in known:
            close = get_close_matches(name.lower(), known, n=1)
            guess = f" Did you mean {close[0]}?" if close else ""
            raise ParameterError(
                f"{name} is not a parameter of this notebook.{guess} It takes {', '.join(known)}."
            )


def _table(notebook: str, values: Mapping[str, Any]) -> tuple[Game | None, State | None]:
    """The game and the position that the values describe, if they describe just one."""
    if notebook == "01_the_game":
        chips = values["chips"]
        if len(chips) > 12 or max(chips) > 99:
            raise refuse("chips", "at most 12 stacks of at most 99, to fit the diagram", chips)
        return Game(len(chips), chips=max(3, -(-sum(chips) // len(chips)))), State(
            chips, values["seat"]
        )
    if "players" not in values:
        return None, None
    game = Game(**{name: values[name] for name in _GAME if name in values})
    if notebook in ["02_markov_chain", *PROBLEM_SETS] and count_states(game) > MAX_DENSE:
        raise ParameterError(
            f"players and chips must give at most {MAX_DENSE:,} states here, such as 4 players "
            f"with 3 chips; got {big(count_states(game))}. 07_your_table takes any game."
        )
    stacks, seat = values.get("position"), values.get("seat", 1)
    if stacks is None and seat == 1:
        return game, None
    if stacks is None and game.modified_start:
        raise refuse("seat", "1 for the modified start, unless a position is given", seat)
    _typed.whole("seat", seat, 1, game.players)
    position = State(stacks or game.stacks, min(seat, len(stacks or game.stacks)))
    check_state(game, position, "position")
    if position.winner:
        raise refuse("position", "a game in progress, with chips at two or more seats", stacks)
    return game, position


def understand(notebook: str, namespace: Mapping[str, Any]) -> Understood:
    """Read a notebook's parameters from its globals, or raise a one-line ParameterError."""
    if notebook not in READERS:
        raise refuse("notebook", f"one of {', '.join(READERS)}", notebook)
    readers = READERS[notebook] | ({"output_dir": _folder} if notebook in SAVING else {})
    _refuse_unknown(list(readers), namespace.get("In", []))
    for name in readers:
        if name not in namespace:
            raise ParameterError(f"{name} is not set: run the parameters cell, and keep its names")
    values = {name: read(name, namespace[name]) for name, read in readers.items()}
    try:
        return Understood(values, *_table(notebook, values))
    except (TypeError, ValueError) as error:
        raise ParameterError(str(error)) from None
