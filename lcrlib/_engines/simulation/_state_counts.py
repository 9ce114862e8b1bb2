"""`Rules` of one's own, played for many games together as a count of the games in each state.

One multinomial draw moves all the games in a state, which is the same as a draw for each.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from threading import Event
from typing import Any

import numpy as np

from lcrlib._engines.simulation._chunks import Simulator, Tally, stream
from lcrlib._protocol import Rules
from lcrlib._variants._checked import CheckedRules, Step, brief, warn_of_seats_from_zero
from lcrlib._variants._reachable import look_ahead

_LARGEST_CHUNK = 2**18  # changing it changes which games a seed gives
MAX_RULE_TURNS = 100_000  # in one game
_LOOK_AHEAD = 5_000  # states searched for a trap
_REMEMBERED = 1_000_000  # moves


class StateCounts(Simulator):
    workers = 1  # plain Python gains nothing from threads

    def __init__(self, game: Rules, start: Any) -> None:
        self.game, self.rules = game, CheckedRules(game, start)
        self._known: dict[Hashable, Step | int] = {}
        self._room = _REMEMBERED
        look_ahead(game, self.rules.start, self._onward, _LOOK_AHEAD)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": {}, "_room": _REMEMBERED}

    def _next(self, state: Hashable) -> Step | int:
        """The next turn, or the winner if there is none."""
        outcome = self._known.get(state)
        if outcome is None:
            winner = self.rules.winner(state)
            outcome = self.rules.step(state) if winner is None else winner
            if self._room > 0:
                self._known[state] = outcome
                self._room -= 5 + (len(outcome.states) if isinstance(outcome, Step) else 0)
        return outcome

    def _onward(self, state: Hashable) -> list[Hashable]:
        outcome = self._next(state)
        return outcome.states if isinstance(outcome, Step) else []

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
        playing = {self.rules.start: games}
        for turn in range(MAX_RULE_TURNS + 1):
            before, playing = playing, {}
            for state, count in before.items():
                if stop and stop.is_set():
                    return None
                outcome = self._next(state)
                if not isinstance(outcome, Step):
                    wins[outcome] += count
                    lengths[turn] += count
                    continue
                shares = [count]
                if len(outcome.states) > 1:
                    shares = generator.multinomial(count, outcome.chances).tolist()
                    rolls += count
                for target, share in zip(outcome.states, shares, strict=True):
                    if share:
                        playing[target] = playing.get(target, 0) + share
            if not playing:
                turns, counts = np.array(list(lengths.items())).T
                return Tally(games, wins[1:], rolls, turns, counts)
            if turn in (1_000, 10_000):
                look_ahead(self.game, next(iter(playing)), self._onward, _LOOK_AHEAD)
        raise ValueError(
            f"the game may never end: one was still going after {MAX_RULE_TURNS:,} turns, the "
            f"most that simulate plays, at {brief(next(iter(playing)))}"
        )

    def check(self, wins: np.ndarray, games: int) -> None:
        winners = {winner for winner in self._known.values() if isinstance(winner, int)}
        winners |= set(np.flatnonzero([games - wins.sum(), *wins]).tolist())
        if games >= 20 * len(wins) or len(winners) == len(wins):  # or the last seat was unlucky
            warn_of_seats_from_zero(self.game, winners)
