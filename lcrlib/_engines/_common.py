"""What several engines need: the roller's view, the cores and the clock."""

import os
import time

from lcrlib._rules import State

PLAYING = -1  # in place of a winner


def view_of(state: State) -> tuple[int, ...]:
    """The stacks as the roller sees them: its own first, the previous seat's last."""
    return state.chips[state.seat - 1 :] + state.chips[: state.seat - 1]


def check_time(deadline: float) -> None:
    """Give up on work that has run past `deadline`, a reading of `time.monotonic`."""
    if time.monotonic() > deadline:
        raise TimeoutError("the time allowed has run out")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
