"""Measure the general path: house rules, records and the odds from every position.

Times are CPU seconds of one thread, except where two threads are compared with one.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from baselines import plain_loop
from variants import jackpot

import lcrlib as lcr

REPEATS = 5
RULES: dict[str, dict[str, Any]] = {
    "dot_to_win": {"dot_to_win": True},
    "out_after=0": {"out_after": 0},
    "out_after=2": {"out_after": 2},
}


def timed(work: Callable[[], Any], clock: Callable[[], float] = time.process_time) -> float:
    began = clock()
    work()
    return clock() - began


def simulator() -> None:
    """The plain loop plays the box rules, where many more turns are passes, which cost little."""
    print(
        "| Players | Rule | ns a turn | Speed-up a turn | Speed-up a roll | Two threads over one |"
    )
    for players in (2, 5, 8, 50):
        box = lcr.Game(players)
        usual = lcr.simulate(box, games=100_000, rng=1)
        few = int(5e6 / usual.mean_turns)
        baseline, turns = partial(plain_loop, box, few), plain_loop(box, few)
        for name, rule in RULES.items():
            game = lcr.Game(players, **rule)
            sample = lcr.simulate(game, games=20_000, rng=1)
            games = int(2e7 / sample.mean_turns)
            one, two = (partial(lcr.simulate, game, games=games, rng=1, workers=k) for k in (1, 2))
            rounds = []
            for _ in range(REPEATS):  # interleaved, so that a slow moment hits all alike
                plain, ours = timed(baseline) / turns, timed(one) / (games * sample.mean_turns)
                scaling = timed(one, time.perf_counter) / timed(two, time.perf_counter)
                rounds.append((1e9 * ours, plain / ours, scaling))
            ns, speed_up, scaling = np.median(rounds, axis=0)
            busier = (sample.mean_rolls / sample.mean_turns) / (usual.mean_rolls / usual.mean_turns)
            cells = f"{ns:.1f} | {speed_up:.2f} | {speed_up * busier:.2f} | {scaling:.2f}"
            print(f"| {players} | {name} | {cells} |", flush=True)


class Jackpot:
    """The same rule as a class."""

    players = 12

    def __init__(self) -> None:
        tables = (lcr.roll_outcomes(lcr.Game(2), dice=dice) for dice in range(4))
        self.throws = [table.astype({"probability": float}).to_dict("records") for table in tables]

    def start(self) -> tuple[tuple[int, ...], int]:
        return (3,) * self.players, 0

    def step(self, state: Any) -> dict[Any, float]:
        (stacks, seat), following = state, defaultdict[Any, float](float)
        after = (seat + 1) % self.players
        for throw in self.throws[min(stacks[seat], 3)]:
            chips = list(stacks)
            chips[seat] -= throw["left"] + throw["center"] + throw["right"]
            chips[seat - 1] += throw["left"]
            chips[after] += throw["right"]
            if throw["center"] == 3:
                chips[seat] += 3 * self.players - sum(chips)
            following[tuple(chips), after] += throw["probability"]
        return following

    def winner(self, state: Any) -> int | None:
        most = max(state[0])
        return state[0].index(most) + 1 if most == sum(state[0]) else None


def variant() -> None:
    """Three C's take the pot, at a table of 12."""
    games, game = 10**6, lcr.Variant(12, jackpot)
    print(f"first call, which compiles: {timed(partial(lcr.simulate, game, games=1)):.1f} s")
    both = game, lcr.Game(12, dot_to_win=True)
    runs = [partial(lcr.simulate, each, games=games, rng=1, workers=1) for each in both]
    turns = np.array([games * run().mean_turns for run in runs])
    seconds = np.median([[timed(run) for run in runs] for _ in range(REPEATS)], axis=0)
    ours, dot = 1e9 * seconds / turns
    print(f"ns a turn: {ours:.1f}, against {dot:.1f} for dot_to_win, or {ours / dot:.2f} times")
    as_class = timed(partial(lcr.simulate, Jackpot(), games=1000, rng=1)) / 1000
    each = seconds[0] / games
    print(
        f"a game: {1e6 * each:.2f} us; as a class {1e3 * as_class:.1f} ms, {as_class / each:.0f}x"
    )


def exact() -> None:
    lcr.solve(lcr.Game(2, dot_to_win=True))
    lcr.record_games(lcr.Game(2), games=1)
    for players in (5, 6, 7):
        for name, rule in RULES.items():
            seconds = timed(partial(lcr.solve, lcr.Game(players, **rule)))
            print(f"solve, {players} players, {name}: {seconds:.2f} s", flush=True)
    print(f"position_odds, 6 players: {timed(partial(lcr.position_odds, lcr.Game(6))):.1f} s")
    seconds = timed(partial(lcr.record_games, lcr.Game(5), games=10**6, rng=1))
    print(f"record_games, 1,000,000 games of 5 players: {seconds:.1f} s")


SECTIONS: dict[str, Callable[[], None]] = {
    "house_simulate": simulator,
    "house_exact": exact,
    "variant": variant,
}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
