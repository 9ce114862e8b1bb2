"""What several engines need: throws as counts, the roller's view, the cores and the clock."""

import os
import time
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from lcrlib._dice import Faces, throws
from lcrlib._rules import State


class Roll(NamedTuple):
    left: int
    center: int
    right: int
    hold: int
    probability: Fraction


@lru_cache(maxsize=1024)
def roll_table(faces: Faces, dice: int) -> tuple[Roll, ...]:
    """`throws`, with the faces counted."""
    return tuple(
        Roll(throw.count("L"), throw.count("C"), throw.count("R"), throw.count("H"), chance)
        for throw, chance in throws(faces, dice).items()
    )


def view_of(state: State) -> tuple[int, ...]:
    """The stacks as the roller sees them: its own first, the previous seat's last."""
    return state.chips[state.seat - 1 :] + state.chips[: state.seat - 1]


def check_time(deadline: float) -> None:
    """Give up on work that has run past `deadline`, a reading of `time.monotonic`."""
    if time.monotonic() > deadline:
        raise TimeoutError("the time allowed has run out")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
