"""Measure the engines and the commands. Name some sections to run only those.

Run it on an idle machine. Compilation is left out of the engines' times.
"""

import platform
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from multiprocessing import get_context
from statistics import median
from typing import Any

import numpy as np
from baselines import plain_loop, storm

import lcrlib as lcr

REPEATS = 11


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def _with_peak(work: Callable[[], Any]) -> tuple[float, Any, float]:
    lcr.solve(lcr.Game(4))
    lcr.simulate(lcr.Game(4), games=1)
    seconds, result = timed(work)
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def alone(work: Callable[[], Any]) -> tuple[float, Any, float]:
    """Seconds, result and peak gigabytes of some work in a process of its own."""
    # Not "spawn": on Linux its child inherits this process's peak.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_with_peak, work).result()


def simulator() -> None:
    print("| Game | Plain loop, ns a turn | One thread | Speed-up | Two threads over one |")
    tables = {f"{n} players": lcr.Game(n) for n in (5, 8, 50, 2)}
    tables["lopsided"] = lcr.Game(6, chips=(5, 1, 4, 2, 6, 3), max_dice=4, faces="LLLCRHHH")
    for name, game in tables.items():
        plain_loop(game, 1)
        games = int(4e9 / lcr.simulate(game, games=10_000, rng=1).mean_turns)
        rounds = []
        for _ in range(REPEATS):  # interleaved, so that a slow moment hits all three alike
            seconds, turns = timed(partial(plain_loop, game, games // 100))
            rounds.append([seconds / turns])
            for workers in (1, 2):
                seconds, run = timed(
                    partial(lcr.simulate, game, games=games, rng=1, workers=workers)
                )
                rounds[-1].append(seconds / (games * run.mean_turns))
        plain, one, _ = 1e9 * np.median(rounds, axis=0)
        speed_up, scaling = np.median([(a / b, b / c) for a, b, c in rounds], axis=0)
        print(f"| {name} | {plain:.1f} | {one:.2f} | {speed_up:.1f} | {scaling:.2f} |")
    for games in (10**7, 10**9):
        peak = alone(partial(lcr.simulate, lcr.Game(3), games=games))[2]
        print(f"simulate, {games:,} games: peak {peak:.3f} GB")


def six() -> None:
    game = lcr.Game(6)
    ours = lcr.solve(game)
    seconds = median(timed(partial(lcr.solve, game))[0] for _ in range(REPEATS))
    print(f"solve, 6 players: {seconds:.3f} s")
    if not find_spec("stormpy"):
        print("Storm: skipped, as stormpy is not installed")
        return
    theirs, answers = timed(partial(storm, game))
    gaps = abs(np.array(answers) - [*ours.win_probability, ours.mean_turns])
    print(f"Storm: {theirs:.1f} s, {theirs / seconds:.0f} times as long")
    print(f"largest difference: {gaps[:-1].max():.0e} in a probability, {gaps[-1]:.0e} in the mean")


def solver(game: lcr.Game) -> None:
    seconds, result, peak = alone(partial(lcr.solve, game))
    print(f"solve: {seconds:.1f} s, peak {peak:.2f} GB, error bound {result.error_bound:.0e}")
    print(game, result.win_probability.round(9).tolist(), sep="\n")
    print(
        f"turns {result.mean_turns:.6f}, sd {result.std_turns:.6f}, rolls {result.mean_rolls:.6f}"
    )


def command(*words: str) -> None:
    seconds, _ = timed(partial(subprocess.run, words, check=True, stdout=subprocess.DEVNULL))
    print(f"{seconds:.0f} s")


def paper() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command(sys.executable, "-m", "lcrlib", "reproduce", "--output", folder)


SECTIONS: dict[str, Callable[[], None]] = {
    "simulate": simulator,
    "six": six,
    "eight": partial(solver, lcr.Game(8)),
    "lopsided": partial(
        solver, lcr.Game(7, chips=(5, 1, 4, 2, 6, 3, 3), max_dice=4, faces="LLLCRHHH")
    ),
    "nine": partial(solver, lcr.Game(9)),
    "paper": paper,
    "test": partial(command, "make", "test"),
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"no section {', '.join(unknown)}; choose from {', '.join(SECTIONS)}")
    print(f"lcrlib {lcr.__version__}, Python {platform.python_version()}, {platform.machine()}")
    for section in sys.argv[1:] or SECTIONS:
        print(f"\n== {section}", flush=True)
        SECTIONS[section]()
