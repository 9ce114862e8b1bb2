"""`Rules` of one's own, played for many games together as a count of the games in each state.

One multinomial draw moves all the games in a state, which is the same as a draw for each.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from math import inf
from threading import Event
from time import monotonic
from typing import Any

import numpy as np

from lcrlib._engines.simulation._chunks import Simulator, Tally, stream
from lcrlib._protocol import CheckedRules, Rules, brief, warn_of_seats_from_zero
from lcrlib._variants._length import endless

_LARGEST_CHUNK = 2**18  # changing it changes which games a seed gives
_LOOK_AHEAD = 5_000  # states searched for a trap
_REMEMBERED = 1_000_000  # moves


def look_ahead(
    rules: Any, start: Any, onward: Callable[[Any], Iterable], states: int, deadline: float = inf
) -> None:
    """Refuse a game that has a trap among the first so many states reached from `start`.

    `onward` lists the states that can follow one, and none if it is finished.
    """
    found, sources, safe = [start], defaultdict[Hashable, list](list, {start: []}), []
    for state in found:
        targets = onward(state) if len(found) <= states and monotonic() < deadline else ()
        if not targets:  # finished, or not looked into
            safe.append(state)
        for target in targets:
            if target not in sources:
                found.append(target)
            sources[target].append(state)
    while safe:
        safe += sources.pop(safe.pop(), ())
    for trap, before in sources.items():
        raise rules._never_ends(trap, before)


class StateCounts(Simulator):
    workers = 1  # plain Python gains nothing from threads

    def __init__(self, game: Rules, start: Any, limit: int, deadline: float) -> None:
        self.game, self.rules, self.limit = game, CheckedRules(game, start), limit
        self._known: dict[Hashable, dict | int] = {}
        self._room = _REMEMBERED
        look_ahead(self.rules, self.rules.start(), self._onward, _LOOK_AHEAD, deadline)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": {}, "_room": _REMEMBERED}

    def _next(self, state: Hashable) -> dict | int:
        """The next turn, or the winner if there is none."""
        outcome = self._known.get(state)
        if outcome is None:
            winner = self.rules.winner(state)
            outcome = self.rules.step(state) if winner is None else winner
            if self._room > 0:
                self._known[state] = outcome
                self._room -= 5 + (len(outcome) if isinstance(outcome, dict) else 0)
        return outcome

    def _onward(self, state: Hashable) -> dict:
        outcome = self._next(state)
        return outcome if isinstance(outcome, dict) else {}

    def chunk_sizes(self, games: int) -> Iterator[int]:
        """Chunks grow from one game, so that an endless game or a slow one soon shows itself."""
        size = 1
        while games:
            size = min(size, games)
            yield size
            games, size = games - size, min(4 * size, _LARGEST_CHUNK)

    def tally(self, games: int, seed: int, index: int, stop: Event | None) -> Tally | None:
        generator = np.random.Generator(stream(seed, index))
        wins, lengths, rolls = np.zeros(self.rules.players + 1, np.int64), Counter[int](), 0
        playing = {self.rules.start(): games}
        for turn in range(self.limit + 1):
            before, playing = playing, {}
            for state, count in before.items():
                if stop and stop.is_set():
                    return None
                outcome = self._next(state)
                if not isinstance(outcome, dict):
                    wins[outcome] += count
                    lengths[turn] += count
                    continue
                shares = [count]
                if len(outcome) > 1:
                    shares = generator.multinomial(count, list(outcome.values())).tolist()
                    rolls += count
                for target, share in zip(outcome, shares, strict=True):
                    if share:
                        playing[target] = playing.get(target, 0) + share
            if not playing:
                turns, counts = np.array(list(lengths.items())).T
                return Tally(games, wins[1:], rolls, turns, counts)
            if turn in (1_000, 10_000):
                look_ahead(self.rules, next(iter(playing)), self._onward, _LOOK_AHEAD)
        raise endless(self.game, self.limit, f", at {brief(next(iter(playing)))}")

    def check(self, wins: np.ndarray, games: int) -> None:
        winners = {winner for winner in self._known.values() if isinstance(winner, int)}
        winners |= set(np.flatnonzero([games - wins.sum(), *wins]).tolist())
        if games >= 20 * len(wins) or len(winners) == len(wins):  # or the last seat was unlucky
            warn_of_seats_from_zero(self.game, winners)
