"""Measure the general path: house rules, records and the odds from every position.

Times are CPU seconds of one thread, except where two threads are compared with one.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from baselines import plain_loop

import lcrlib as lcr

REPEATS = 7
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


SECTIONS: dict[str, Callable[[], None]] = {"house_simulate": simulator, "house_exact": exact}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
