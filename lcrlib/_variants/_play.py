"""One game, a turn at a time: played with random dice, or followed as it was really thrown."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import count
from math import log
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from lcrlib._dice import Faces, face_chances
from lcrlib._limits import MIN_CENTER, require_memory
from lcrlib._moves import faces_at
from lcrlib._progress import progress
from lcrlib._results import seat_index
from lcrlib._rules import OUT, Game, State, first_state, house_rules
from lcrlib._variants._house import GameInProgress
from lcrlib._variants._real_game import typed_turns
from lcrlib._variants._turn import VariantInProgress, fault
from lcrlib._variants._variant import Variant, check_has_chips

_LARGE = 10**6  # stacks in a trace, past which each takes two bytes and not eight

InProgress = GameInProgress | VariantInProgress


def seed_from(rng: Any) -> int:
    """Turn anything that SPEC 7 allows as `rng` into an integer that stands for it."""
    try:
        if isinstance(rng, bool):
            raise TypeError
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"rng must be None, a whole number of at least 0 or a NumPy Generator; got {rng!r}"
        ) from None
    seed = getattr(generator.bit_generator.seed_seq, "entropy", None)
    # A new default_rng(n) stands for n. Drawing anyway makes its next use a different run.
    new = isinstance(seed, Integral) and (
        generator.bit_generator.state == np.random.default_rng(int(seed)).bit_generator.state
    )
    drawn = generator.integers(2**63)
    return int(seed if new else drawn)  # type: ignore[arg-type]


def rough_turns(game: Game | Variant, state: State) -> float:
    """The mean length of a game to within a small factor, for sizing work."""
    if state.winner is not None:
        return 0
    rounds = max(state.chips) / game.max_dice + log(min(sum(state.chips), game.players))
    center = max(face_chances(game.faces)["C"], MIN_CENTER)
    return game.players * rounds * center.denominator / center.numerator


def turn_limit(game: Variant, state: State) -> int:
    """The turns after which a variant is taken to be endless."""
    return max(100_000, int(10 * rough_turns(game, state)))


def endless(game: Variant, state: State, throw: str, turns: int) -> ValueError:
    return fault(game, state, throw, f"may never end: a game was going on after {turns:,} turns")


def begin(game: Game | Variant, start: State | None, what: str) -> tuple[State, InProgress]:
    """Check the arguments of `what`. Return the first state, and the game about to be played."""
    check_has_chips(game, what)
    if isinstance(game, Variant):
        state = game._start_at(start)
        return state, VariantInProgress(game, state)
    state = first_state(game, start)
    return state, GameInProgress(game, state)


def _throw(faces: Faces, dice: int, generator: np.random.Generator) -> str:
    if isinstance(faces, str):
        return "".join(faces[side] for side in generator.integers(len(faces), size=dice))
    return "".join(generator.choice(list(faces), dice, p=[max(p, 0) for p in faces.values()]))


def _random_turns(game: Game | Variant, state: State, table: InProgress, rng: Any) -> Iterator[str]:
    """Each turn's throw. The caller plays it on `table` before asking for the next."""
    generator, faces = np.random.default_rng(seed_from(rng)), faces_at(game, state)
    turns = int(rough_turns(game, state))
    require_memory("play", turns, turns * (4 * game.players + 600))
    limit = turn_limit(game, state) if isinstance(game, Variant) else None
    for turn in count(1):
        if table.winner is not None:
            return
        dice = min(table.chips[table.seat - 1], game.max_dice)
        throw = _throw(faces, dice, generator) if dice else ""
        if isinstance(game, Variant) and limit and throw and turn > limit:
            raise endless(game, table.state(), throw, limit)
        yield throw
        faces = game.faces


def play(
    game: Game | Variant,
    *,
    rng: Any = None,
    start: State | None = None,
    rolls: str | Iterable[str] | None = None,
    left: str = "previous",
) -> pd.DataFrame:
    """Play one game, or follow a real one, and record every turn.

    Parameters
    ----------
    game : Game or Variant
    rng : None, int or numpy.random.Generator
    start : State, optional
        A position in mid-game from which to play.
    rolls : list of str, or str, optional
        The throws of a real game, whole or so far, in place of random ones: a letter for each die,
        with a dot for H or a star for C if you like. Leave out the turns of seats with no chips.
    left : {"previous", "next"}
        The seat to which an L in `rolls` passes. Where play goes clockwise, your left-hand
        neighbour is the "next". The trace always writes L for the previous seat, as the paper does.

    Returns
    -------
    DataFrame
        A row for each turn, from 1: the `seat` whose turn it was, its `roll` (empty if it had no
        chips; an L that the modified start holds is written H), and the chips *after* the turn,
        in `chips_1`, `chips_2`, ... and `center`. The winner is the seat with chips in the last
        row, if any has. A house rule adds `next_seat`, whose turn comes next, and `went_out`,
        whether this turn put `seat` out for good. A `Variant` adds `next_seat` and `winner`.

    Examples
    --------
    >>> play(Game(3), rolls="L*. rr.")
          seat roll  chips_1  chips_2  chips_3  center
    turn
    1        1  LCH        1        3        4       1
    2        2  RRH        1        1        6       1
    >>> trace = play(Game(3, chips=(1, 2, 2), max_dice=1, faces="C", out_after=0))
    >>> trace.next_seat.tolist(), trace.seat[trace.went_out].tolist()
    ([2, 3, 2, 3], [1, 2])
    """
    state, table = begin(game, start, "play")
    if left not in ("previous", "next"):
        raise ValueError(f'left must be "previous" or "next"; got {left!r}')
    if rolls is None:
        turns = _random_turns(game, state, table, rng)
    elif rng is None:
        turns = typed_turns(game, state, table, rolls, left)
    else:
        raise ValueError("rng must not be given with rolls, which already say what the dice showed")

    rows, stacks = [], array("h")
    with progress("Playing", None) as advance:
        for throw in turns:
            seat = table.seat
            table.play(throw)
            went_out = isinstance(table, GameInProgress) and table.passes[seat - 1] == OUT
            rows.append((seat, throw, table.seat, went_out, table.winner))
            stacks.extend(table.chips)
            advance(1)

    index = pd.RangeIndex(1, len(rows) + 1, name="turn")
    facts = pd.DataFrame(rows, index, ["seat", "roll", "next_seat", "went_out", "winner"])
    by_turn = np.asarray(stacks, np.int16 if len(stacks) > _LARGE else int)
    chips = pd.DataFrame(by_turn.reshape(-1, game.players), index, _names(game), copy=False)
    facts["center"] = sum(game.stacks) - chips.to_numpy().sum(axis=1)
    last = ["center"]
    if isinstance(game, Variant):
        facts["winner"] = facts.winner.astype("Int64")
        last += ["next_seat", "winner"]
    elif house_rules(game):
        last += ["next_seat", "went_out"]
    return pd.concat([facts[["seat", "roll"]], chips, facts[last]], axis=1)


def _names(game: Game | Variant) -> list[str]:
    return [f"chips_{seat}" for seat in seat_index(game.players)]


def replay(game: Game | Variant, trace: pd.DataFrame, start: State | None = None) -> Iterator[Any]:
    """Follow a trace, perhaps read back from CSV. Yield the game at its start and after each turn.

    A trace of another game is refused, at the latest when the last turn has been played.
    """
    mismatch = ValueError("trace must be what play returned for this game and start")
    _, table = begin(game, start, "a trace")
    if not isinstance(trace, pd.DataFrame) or not {"seat", "roll", *_names(game)} <= set(trace):
        raise mismatch
    yield table
    for turn, (seat, roll) in enumerate(zip(trace.seat, trace.roll, strict=True), 1):
        throw = "" if pd.isna(roll) else str(roll)
        dice = min(table.chips[table.seat - 1], game.max_dice)
        if table.winner is not None or (seat, len(throw)) != (table.seat, dice):
            raise mismatch
        table.play(throw)
        if turn == len(trace) and trace.iloc[-1][_names(game)].tolist() != list(table.chips):
            raise mismatch
        yield table
