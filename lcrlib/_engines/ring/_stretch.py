"""One run for many tables.

The only landmark on a table of equal stacks is the join between the last seat and the first, and
news of it travels only as far as a chip strays. Beyond that distance all seats are alike. So a
larger table is a smaller one with more seats in the middle. In lap t each added seat is empty with
chance e(t) before its turn and e(t + 1) after it, and the chance that a roller is alone gains one
such factor for each added seat. Two neighbouring rollers in the middle differ by the factor
e(t + 1) / e(t), which gives every e(t) from the last.

In one lap a chip that survives is passed right a geometric number of times, since the next seat
throws it again at once, and then is held or passed left. That gives how far it strays.
"""

from itertools import accumulate
from math import ceil, log

import numpy as np

from lcrlib._dice import face_chances
from lcrlib._rules import Game

_LONGEST_RUN = 60  # of passes to the right in one lap
_LEAST_REACH = 8  # tall stacks carry news against the chips, even when these go only one way
RARE = 1e-6  # the chance that the last chip strays past its reach


def survival(game: Game) -> float:
    """The chance that a chip which is thrown lasts the lap."""
    chance = face_chances(game.faces)
    return float(1 - chance["C"] / (1 - chance["R"]))


def mean_passes(game: Game) -> float:
    """How often a chip is passed before it is lost, on average."""
    chance = face_chances(game.faces)
    return float((chance["L"] + chance["R"]) / chance["C"])


def laps_until(game: Game, part: float) -> int:
    """The laps until only this part of the chips is left, if every chip is thrown in each."""
    return max(1, ceil(log(part) / log(survival(game))))


def straying(game: Game, laps: int) -> list[np.ndarray]:
    """For t = 1 to `laps`, the chance that a chip which lasts t laps is k seats on, from k = -t."""
    chance = {face: float(value) for face, value in face_chances(game.faces).items()}
    one_lap = np.convolve([chance["L"], chance["H"]], chance["R"] ** np.arange(_LONGEST_RUN))
    one_lap = np.trim_zeros((one_lap / one_lap.sum()).round(12), "b")
    return list(accumulate([one_lap] * laps, np.convolve))


def reach(game: Game, players: int) -> tuple[int, int]:
    """How many seats back, and how many on, the last chip at a table of `players` may stray."""
    chips, q = players * max(game.stacks), survival(game)
    back = on = _LEAST_REACH
    for lap, law in enumerate(straying(game, laps_until(game, RARE / chips) - 1), start=1):
        rare = RARE / min(1, chips * q**lap)  # given that a chip lasts so long
        first, last = np.searchsorted(law.cumsum(), [rare, 1 - rare]).tolist()
        back, on = max(back, lap - first), max(on, last - lap)
    return back, on


def wrapping(game: Game) -> tuple[float, float]:
    """The likely error from influence round the table, and a wary one, over the best seat's chance.

    On the endless line a chip can meet its own copy, if the two stray a whole table apart. That
    matters most in the early laps, when stacks are tall for the dice, and when chips go fast.
    The wary error adds that single chips gather into stacks, and that a chip can drift left to one
    that waited for a die, or run right round in one lap. The factors were fitted to exact games.
    """
    q, meeting, drifting = survival(game), 0.0, 0.0
    apart = game.players - 2  # a turn touches the seat on each side
    for lap, law in enumerate(straying(game, laps_until(game, 0.01)), start=1):
        meeting += (1 - q) * q ** (4 * lap) * (law[apart:] @ law[:-apart])
        drifting += (1 - q) * q**lap * law[: max(0, lap + 1 - apart)].sum()
    crowding = (1 / q - 1) * max(game.stacks) / game.max_dice
    likely, right = 12 * float(meeting) * crowding**2, float(face_chances(game.faces)["R"])
    wary = max(likely, 0.01 * drifting * crowding, 0.2 * right**game.players)
    return likely, 3 * wary if max(game.stacks) == 1 else wary


def stretched(alone: np.ndarray, players: int, middle: int) -> tuple[np.ndarray, np.ndarray]:
    """Widen `alone`, by [lap, seat, stack], to `players` seats by adding copies of `middle`.

    Return its sum over the laps of play, and its last lap, in which nobody moves.
    """
    added = players - alone.shape[1]
    log_empty = np.log(np.maximum(alone[:, middle - 1 : middle + 1, 0], 1e-300))
    step = log_empty[:, 1] - log_empty[:, 0]
    at_the_end = -np.log1p(alone[-1, middle, 1:].sum() / alone[-1, middle, 0])
    before = at_the_end - np.cumsum(step[::-1])[::-1]
    rolled = np.arange(added + 1)
    # In the first laps the chances are too small to be known, and their logarithms mean nothing.
    factors = np.exp(np.minimum(added * before + np.outer(rolled, step), 0))

    def total(laps: slice) -> np.ndarray:
        early = np.tensordot(factors[0, laps], alone[laps, :middle], axes=1)
        late = np.tensordot(factors[-1, laps], alone[laps, middle + 1 :], axes=1)
        return np.concatenate([early, factors[:, laps] @ alone[laps, middle], late])

    return total(slice(-1)), total(slice(-1, None))
