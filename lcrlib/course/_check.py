"""Marking one answer, with a hint and without giving the answer away."""

from collections.abc import Callable
from math import isclose, isnan
from numbers import Real
from typing import Any

import numpy as np

from lcrlib._rules import Game, check_game
from lcrlib.course._problems import PROBLEMS


class CheckFailed(AssertionError):
    """An answer is blank or wrong. The message is a hint."""

    def _render_traceback_(self) -> list[str]:
        # IPython prints this in place of a traceback, whose frames could show the answer.
        return [str(self)]


def _matches(answer: float, expected: float) -> bool:
    """Counts must be exact; anything else needs four significant digits."""
    return isclose(answer, expected, rel_tol=0 if isinstance(expected, int) else 6e-4)


def _objection(problem: str, answer: Any, game: Game, seed: int) -> str | None:
    if isinstance(answer, np.ndarray) and answer.size == 1:
        answer = answer.item()
    if answer is None or answer is ... or (isinstance(answer, str) and not answer.strip()):
        return "no answer yet. Give the variable in the cell above a value, and run that cell."
    if isinstance(answer, bool) or not isinstance(answer, Real):
        return f"the answer should be a single number, not a whole {type(answer).__name__}."
    if isnan(answer):
        return "the answer is NaN. Look for 0/0, or the root of a negative number."
    cases = PROBLEMS[problem](game, seed)
    right, advice = next(cases)
    if _matches(float(answer), right):
        return None
    for mistake, hint in cases:
        if _matches(float(answer), mistake):
            return f"not yet. {hint}"
    if _matches(float(answer) / 100, right) and right < 1:
        return "not yet. Give a number between 0 and 1, not a percentage."
    if not isinstance(right, int) and isclose(answer, right, rel_tol=0.02):
        return "not yet. If you rounded on the way, keep at least four significant digits."
    return f"not yet. {advice}"


def checker(game: Game, *, seed: int = 1) -> Callable[[str, Any], None]:
    """Make the function `check(problem, answer)` for one student's game.

    It prints that a right answer is right, and raises `CheckFailed` with a hint for any other.

    Examples
    --------
    >>> check = checker(Game(2))
    >>> check("1.1", 54)
    Problem 1.1: correct.
    """
    check_game(game)

    def check(problem: str, answer: Any) -> None:
        if problem not in PROBLEMS:
            raise ValueError(f"problem must be one of {', '.join(PROBLEMS)}; got {problem!r}")
        if objection := _objection(problem, answer, game, seed):
            raise CheckFailed(f"Problem {problem}: {objection}")
        print(f"Problem {problem}: correct.")

    return check
