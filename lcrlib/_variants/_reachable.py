"""Searching for the states that a game can reach, and refusing a game that has no end."""

import gc
import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from lcrlib._dice import face_chances, throws
from lcrlib._limits import TooLargeError, big
from lcrlib._progress import OutOfTime, progress
from lcrlib._protocol import name_of
from lcrlib._rules import State
from lcrlib._states import states_up_to
from lcrlib._variants._checked import CheckedRules, brief, warn_of_seats_from_zero
from lcrlib._variants._house import PLAYING
from lcrlib._variants._turn import after_throw
from lcrlib._variants._variant import Variant

MAX_STATES = 1_000_000  # for a Game or a Variant
MAX_RULE_STATES = 500_000
MAX_MOVES = 30_000_000
_MAX_GROWTH = 10**9  # bytes that all the states together may have gained on the start


class Reachable(NamedTuple):
    states: list[Any]  # the start is first
    P: sparse.csr_array  # a finished state has an empty row
    winners: np.ndarray  # [state]: a seat, 0 for nobody, or PLAYING


def explore(game: Any, start: Any, what: str, limit: int | None = None) -> Reachable:
    """List every state that can follow from `start`. `what` is the function that asks."""
    if isinstance(game, Variant):
        start, limit = game._start_at(start), limit or MAX_STATES
        _refuse_large_variant(game, start, what, limit)
    rules, limit = CheckedRules(game, start), limit or MAX_RULE_STATES
    states, numbers, winners = [rules.start], {rules.start: 0}, array("h")
    first, targets, chances = array("i", [0]), array("i"), array("d")
    with progress("Listing states, against the limit", limit) as advance:
        for done, state in enumerate(states):
            winner, known = rules.winner(state), len(states)
            winners.append(PLAYING if winner is None else winner)
            if winner is None:
                for target, chance in zip(*rules.step(state), strict=True):
                    number = numbers.setdefault(target, len(states))
                    if number == len(states):
                        states.append(target)
                    targets.append(number)
                    chances.append(chance)
            first.append(len(targets))
            growing = done % 500 == 0 and _growth(states) > _MAX_GROWTH
            if growing or len(states) > limit or len(targets) > MAX_MOVES:
                raise TooLargeError(
                    f"{what} takes at most {limit:,} states, {MAX_MOVES:,} moves between them and "
                    f"{_MAX_GROWTH / 1e9:g} GB of growing states, and {name_of(game)} has more. "
                    f"A late state is {brief(states[-1])}. Keep in a state only what the next turn "
                    "needs (no count or list of turns), or use lcrlib.simulate."
                )
            advance(len(states) - known)
    parts = np.array(chances), np.array(targets), np.array(first)
    found = Reachable(states, sparse.csr_array(parts, (len(states),) * 2), np.array(winners))
    for trap in _trapped(found)[:1]:
        raise never_ends(game, states[trap], [states[i] for i in found.P[:, [trap]].nonzero()[0]])
    if start is None and found.P.nnz:
        warn_of_seats_from_zero(game, set(winners) - {PLAYING})
    return found


def _refuse_large_variant(game: Variant, start: State, what: str, limit: int) -> None:
    """Where chips pass both ways, most of the paper's states are reached, so do not wait to see."""
    chances, size = face_chances(game.faces), states_up_to(game.players, sum(start.chips))
    if chances["L"] and chances["R"] and size > 5 * limit and start.winner is None:
        raise TooLargeError(
            f"{what} takes at most {limit:,} states of a Variant, and these chips can be shared "
            f"in {big(size)} ways. Use lcrlib.simulate, which takes a game of any size."
        )


def _growth(states: list[Hashable]) -> int:
    """Roughly the bytes that the states take beyond the start's size, going by the latest."""

    def size(state: Hashable) -> int:
        parts, seen = [state], set()
        for part in parts:
            if id(part) not in seen and not callable(part):  # a class or function is not its own
                seen.add(id(part))
                parts += gc.get_referents(part)
        return sum(sys.getsizeof(part) for part in parts if not callable(part))

    return (size(states[-1]) - size(states[0])) * len(states)


def _trapped(found: Reachable) -> np.ndarray:
    """The states from which no end can be reached: search backwards from one extra state."""
    size, ends = len(found.states), sparse.csr_array([found.winners != PLAYING], dtype=float)
    backwards = sparse.vstack([found.P.T.tocsr(), ends], format="csr")
    backwards.resize(size + 1, size + 1)
    return np.setdiff1d(np.arange(size), breadth_first_order(backwards, size, True, False))


def never_ends(game: Any, trap: Hashable, sources: Sequence[Any]) -> ValueError:
    """The error for a state from which no end can be reached, given those that lead to it."""
    way, advice = "", "To call that a game without a winner, have winner return 0"
    if isinstance(game, Variant):
        advice = "Send chips to table.center, or set table.winner"
        for source in sources[:1]:
            dice = min(source.chips[source.seat - 1], game.max_dice)
            possible = throws(game.faces, dice)
            throw = next(each for each in possible if after_throw(game, source, each) == trap)
            way = f" by the throw {throw or 'of no dice'} from the position {source}"
    return ValueError(
        f"the game may never end: it can reach {brief(trap)}{way}, and from there no finished "
        f"state. {advice}"
    )


def look_ahead(
    game: Any, start: Hashable, onward: Callable[[Hashable], Sequence], states: int
) -> None:
    """Refuse a game that has a trap among the first so many states reached from `start`.

    `onward` lists the states that can follow one, and none if it is finished.
    """
    found, sources = [start], defaultdict[Hashable, list](list, {start: []})
    safe = []
    with progress("Checking the rules", None) as advance:
        for state in found:
            targets = onward(state) if len(found) <= states else ()
            if not targets:  # finished, or not looked into
                safe.append(state)
            for target in targets:
                if target not in sources:
                    found.append(target)
                sources[target].append(state)
            try:
                advance(0)
            except OutOfTime:  # look no further, and leave the time for playing
                states = 0
    while safe:
        safe += sources.pop(safe.pop(), ())
    for trap, before in sources.items():
        raise never_ends(game, trap, before)
