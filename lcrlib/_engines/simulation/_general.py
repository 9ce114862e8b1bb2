"""One seeded chunk of games outside the fast path: compiled for a `Game`, in Python for `Rules`."""

from collections import Counter
from collections.abc import Hashable, Iterator
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from lcrlib import _house
from lcrlib._moves import Table, rule_pair
from lcrlib._protocol import Rules, Step, brief, look_ahead, step_of, winner_of
from lcrlib._rules import Game, Opening, State

# Changing either changes which games a seed gives.
_NOISE = 2**17  # random bytes drawn at a time
_CROWD = 2**18  # the most games in one chunk of a rule of one's own

MAX_RULE_TURNS = 100_000  # in one game
_LOOK_AHEAD = 5_000  # states searched for a trap
_REMEMBERED = 1_000_000  # moves


class Tally(NamedTuple):
    games: int
    wins: np.ndarray
    rolls: int
    turns: np.ndarray  # the lengths that occurred
    counts: np.ndarray  # how often each did


def _stream(seed: int, index: int) -> np.random.SFC64:
    return np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(index,)))


def play_records(
    game: Game,
    state: State,
    games: int,
    seed: int,
    index: int,
    stop: Event | None,
    changes: np.ndarray | None = None,
) -> np.ndarray | None:
    """Play from an unfinished state. Return `_house.Sitting.records`, or None if `stop` is set."""
    rows = Table(game, state).rows
    sitting = _house.Sitting(
        dealt=_house.Seats.of(rows),
        seat=state.seat - 1,
        opening=isinstance(state, Opening),
        max_dice=game.max_dice,
        table=_house.Seats.of(rows),
        broke=np.zeros(game.players, bool),
        counters=np.zeros(3, np.int64),
        records=np.zeros((games, 5), np.int64),
        changes=np.zeros((0, 0, 0), np.int64) if changes is None else changes,
    )
    codes = [1 << 8 * "LCRH".index(face) for face in game.faces] * (256 // len(game.faces))
    padded = np.array(codes + [0] * (256 - len(codes)), np.int64)
    stream, totals = _stream(seed, index), np.zeros(_NOISE + 1, np.int64)
    while sitting.counters[0] < games:
        if stop and stop.is_set():
            return None
        noise = stream.random_raw(_NOISE // 8).astype("<u8", copy=False).view(np.uint8)
        dice = _house.count_faces(noise, padded, totals)
        _house.play_games(sitting, rule_pair(game), totals[: dice + 1])
    return sitting.records


def tally_records(records: np.ndarray, players: int) -> Tally:
    wins, lengths = np.bincount(records[:, 0], minlength=players + 1), np.bincount(records[:, 1])
    (seen,) = lengths.nonzero()
    return Tally(len(records), wins[1:], int(records[:, 2].sum()), seen, lengths[seen])


class Crowd:
    """Plays many games of a rule of one's own together, as a count of the games in each state.

    One multinomial draw moves all the games in a state, which is the same as a draw for each.
    """

    def __init__(self, rules: Rules, start: Hashable) -> None:
        self.rules, self.start = rules, start
        self._known: dict[Hashable, Step | int] = {}
        self._room = _REMEMBERED
        look_ahead(start, self._onward, _LOOK_AHEAD)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": {}, "_room": _REMEMBERED}

    def _fate(self, state: Hashable) -> Step | int:
        """The next turn, or the winner if there is none."""
        if (fate := self._known.get(state)) is None:
            winner = winner_of(self.rules, state)
            fate = step_of(self.rules, state) if winner is None else winner
            if self._room > 0:
                self._known[state] = fate
                self._room -= 5 + (len(fate.states) if isinstance(fate, Step) else 0)
        return fate

    def _onward(self, state: Hashable) -> list[Hashable]:
        fate = self._fate(state)
        return fate.states if isinstance(fate, Step) else []

    @staticmethod
    def chunk_sizes(games: int) -> Iterator[int]:
        """Chunks grow from one game, so that an endless game or a slow one soon shows itself."""
        size = 1
        while games:
            yield (size := min(size, games))
            games, size = games - size, min(4 * size, _CROWD)

    def play(self, games: int, seed: int, index: int, stop: Event | None) -> Tally | None:
        generator = np.random.Generator(_stream(seed, index))
        wins, lengths, rolls = np.zeros(self.rules.players + 1, np.int64), Counter[int](), 0
        crowd = {self.start: games}
        for turn in range(MAX_RULE_TURNS + 1):
            before, crowd = crowd, {}
            for state, count in before.items():
                if stop and stop.is_set():
                    return None
                fate = self._fate(state)
                if not isinstance(fate, Step):
                    wins[fate] += count
                    lengths[turn] += count
                    continue
                shares = [count]
                if len(fate.states) > 1:
                    shares = generator.multinomial(count, fate.chances).tolist()
                    rolls += count
                for target, share in zip(fate.states, shares, strict=True):
                    if share:
                        crowd[target] = crowd.get(target, 0) + share
            if not crowd:
                turns, counts = np.array(list(lengths.items())).T
                return Tally(games, wins[1:], rolls, turns, counts)
            if turn in (1_000, 10_000):
                look_ahead(next(iter(crowd)), self._onward, _LOOK_AHEAD)
        raise ValueError(
            f"the game may never end: one was still going after {MAX_RULE_TURNS:,} turns, the "
            f"most that simulate plays, at {brief(next(iter(crowd)))}"
        )
