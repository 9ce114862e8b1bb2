"""The checks on what `Rules` return, which catch the usual mistakes in writing them."""

import warnings
from collections.abc import Hashable, Mapping
from math import fsum, inf
from numbers import Integral
from reprlib import Repr
from typing import Any, NamedTuple

from lcrlib._limits import MAX_PLAYERS, SLACK, whole
from lcrlib._protocol import Rules
from lcrlib._rules import State
from lcrlib._variants._variant import Variant

# `step` is asked again about the first states and about a share of the rest. A turn with just one
# outcome may have thrown its own dice, which takes many tries to show.
_FIRST_STATES, _ONE_STATE_IN, _TRIES = 100, 50, 200


class _Printer(Repr):
    """Shows what a value holds, up to a size, even if its class would show only an address."""

    def __init__(self, items: int) -> None:
        super().__init__()
        self.maxtuple = self.maxlist = self.maxdict = self.maxset = self.maxfrozenset = items
        self.maxother = self.maxstring = 10 * items

    def repr_instance(self, value: Any, level: int) -> str:
        if isinstance(value, State):
            return str(value)
        if type(value).__repr__ is not object.__repr__:  # type: ignore[comparison-overlap]
            return super().repr_instance(value, level)
        contents = self.repr1(value.__getstate__() or (), level - 1) if level > 0 else "(...)"
        return type(value).__name__ + contents


brief, _contents = _Printer(12).repr, _Printer(100).repr


class Step(NamedTuple):
    """The states that can come next, and their probabilities, all above zero."""

    states: list[Hashable]
    chances: list[float]


class CheckedRules:
    """Rules whose every answer is checked, so that a mistake in them does not become a result."""

    def __init__(self, rules: Any, start: Any = None) -> None:
        if isinstance(rules, type):
            raise TypeError(f"game must be an instance, such as {rules.__name__}(); got the class")
        missing = [m for m in ("start", "step", "winner") if not callable(getattr(rules, m, None))]
        if not hasattr(rules, "players"):
            missing.insert(0, "players")
        if missing:
            raise TypeError(
                "game must be a Game, such as Game(players=5), or a Variant, or follow "
                f"lcrlib.Rules; got {brief(rules)}, which lacks {', '.join(missing)}"
            )
        if not isinstance(rules.players, Integral):
            raise TypeError(f"players must be an int; got {rules.players!r}")
        self.rules, self.players = rules, whole("players", rules.players, 1, MAX_PLAYERS)
        self.start = rules.start() if start is None else start
        self._steps = 0
        try:
            hash(self.start)
        except TypeError as error:
            raise _unhashable(f"the start is {brief(self.start)}", error) from None

    def _call(self, method: str, state: Hashable) -> Any:
        try:
            return getattr(self.rules, method)(state)
        except Exception as error:
            if isinstance(self.rules, Variant):  # it has already said where
                raise
            if isinstance(error, TypeError) and "unhashable" in str(error):
                raise _unhashable(f"in {method} from {brief(state)}", error) from error
            # The error keeps its type, for callers that catch it.
            where = f"raised by {method} for the state {brief(state)}"
            if len(error.args) == 1 and isinstance(error.args[0], str):
                error.args = (f"{error.args[0]} ({where})",)
            else:
                error.add_note(where)
            raise

    def winner(self, state: Hashable) -> int | None:
        winner = self._call("winner", state)
        if winner is None:
            return None
        if isinstance(winner, bool) or not isinstance(winner, Integral):
            kind: type[Exception] = TypeError
        elif 0 <= int(winner) <= self.players:
            return int(winner)
        else:
            kind = ValueError
        raise kind(
            f"winner must return None while play goes on, a seat from 1 to {self.players}, or 0 "
            f"for nobody; for {brief(state)} it returned {brief(winner)}"
        )

    def step(self, state: Hashable) -> Step:
        self._steps += 1
        if self._steps > _FIRST_STATES and self._steps % _ONE_STATE_IN:
            return self._step_once(state)

        state_before, rules_before = _contents(state), _attributes(self.rules)
        step = self._step_once(state)
        changed = _contents(state) != state_before
        now = _attributes(self.rules)
        kept = [name for name in now if now[name] != rules_before.get(name)]
        winners, described = self._winners(step), self._described(step)
        consistent = not (changed and any(target is state for target in step.states))
        suspect = changed or kept or len(step.states) == 1
        for _ in range(max(1, _TRIES // self._steps) if suspect else 1):
            again = self._step_once(state)
            same = (again == step and self._winners(again) == winners) and not changed
            consistent = consistent and (same or self._described(again) == described)
        if consistent:
            return step
        if changed:
            raise ValueError(
                f"step must not change its state in place, but it changed {state_before}. "
                "Return new states, such as tuples."
            )
        if kept:
            raise ValueError(
                f"step and winner must depend on the state alone, but step from {brief(state)} "
                f"changed self.{kept[0]}, and then the answer differed. Keep that in the state."
            )
        raise ValueError(
            "step must list every outcome with its probability, and not throw the dice itself; "
            f"from {brief(state)} it gave different answers when asked again"
        )

    def _winners(self, step: Step) -> list[int | None]:
        return [self.winner(target) for target in step.states]

    def _described(self, step: Step) -> list[str]:
        """A step in a form that ignores its order, and objects that are new but alike."""
        outcomes = zip(step.states, step.chances, self._winners(step), strict=True)
        return sorted(f"{_contents(target)} {p:.12f} {winner}" for target, p, winner in outcomes)

    def _step_once(self, state: Hashable) -> Step:
        following = self._call("step", state)
        if not isinstance(following, Mapping):
            raise TypeError(
                "step must return a mapping of next state to probability; "
                f"from {brief(state)} it returned {brief(following)}"
            )
        states, chances = [], []
        for target, given in following.items():
            try:
                chance = -inf if isinstance(given, str | bytes) else float(given)
            except (TypeError, ValueError, OverflowError):
                chance = -inf
            if not 0 <= chance < inf:
                raise ValueError(
                    "probabilities must be numbers from 0 to 1; "
                    f"step from {brief(state)} gives {brief(given)} to {brief(target)}"
                )
            if chance:
                states.append(target)
                chances.append(chance)
        total = fsum(chances)
        if abs(total - 1) > SLACK:
            hint = " (if two outcomes lead to one state, add their probabilities)"
            raise ValueError(
                f"probabilities must add up to 1; those of step from {brief(state)} add up to "
                f"{total:.12g}{hint if total < 1 else ''}"
            )
        return Step(states, chances if total == 1 else [chance / total for chance in chances])


def _attributes(rules: Rules) -> dict[str, str]:
    """The plain data that an object and its class hold."""
    held = {**vars(type(rules)), **getattr(rules, "__dict__", {})}
    return {name: brief(v) for name, v in held.items() if type(v).__module__ == "builtins"}


def _unhashable(where: str, error: TypeError) -> TypeError:
    return TypeError(f"a state must be hashable, as a tuple is and a list is not; {where}: {error}")


def warn_of_seats_from_zero(rules: Any, winners: set[int]) -> None:
    """Warn if these, all that `winner` returns, look like indexes."""
    if 0 in winners and len(winners) > 1 and rules.players not in winners:
        warnings.warn(
            f"winner returns 0, which means that nobody wins, and never {rules.players}. "
            "If it counts seats from 0, add 1.",
            stacklevel=2,
        )
