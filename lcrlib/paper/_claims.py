"""Which of our results answers each value that the paper prints.

A notebook hands its results to a part of the paper, which yields the claims that they can settle.
The rules are the paper's, but the size of the table may not be.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from math import sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lcrlib import Game, Simulation, Solution, State, roll_outcomes
from lcrlib._dice import face_chances
from lcrlib._engines._compare import beats
from lcrlib._engines.simulation._stacks import simulate_chips
from lcrlib.paper._printed import GAMES, table, value


class Claim(NamedTuple):
    key: str  # in printed_values.csv
    ours: Any  # a number, or whether the words hold and the evidence
    stderr: float | None = None  # of the paper's own run


_Claims = Iterator[Claim]


def has_papers_rules(game: Game) -> bool:
    """Whether this is the paper's game for some number of players, however its die is written."""
    standard = Game(game.players)
    same_die = face_chances(game.faces) == face_chances(standard.faces)
    return same_die and replace(game, faces=standard.faces) == standard


def _share(key: str, chance: float) -> Claim:
    return Claim(key, chance, sqrt(chance * (1 - chance) / GAMES))


def _counts(states: Callable[[int], int], limit: Fraction, chance: Callable) -> _Claims:
    for players in table(1).index:
        yield Claim(f"table_1/{players}/states", states(players))
    typical = (states(8) / states(2)) ** (1 / 6)
    yield Claim("growth/about", (9 < typical < 11, f"{typical:.1f} on average, 2 to 8 players"))
    yield Claim("growth/limit", limit)
    yield Claim("growth/decimal", float(limit))
    yield Claim("chips_in_box", sum(Game(8).stacks))
    for roll in ("HRR", "HLC"):
        yield Claim(f"roll/{roll}", chance(roll))
    for (group, dice), printed in table(2).stack().items():
        if group == "outcomes":
            yield Claim(f"table_2/outcomes/{dice}", len(roll_outcomes(Game(3), dice=dice)))
        elif printed:  # one cell stands for several rolls, so the furthest from it is judged
            rolls = group.replace("none", "").split(", ")
            chances = {chance(roll.rjust(dice, "H")) for roll in rolls}
            furthest = max(chances, key=lambda p: abs(p - Fraction(printed)))
            yield Claim(f"table_2/{group}/{dice}", furthest)


def _moves(state: State, following: Mapping, endings: pd.DataFrame) -> _Claims:
    if state == State((2, 3, 1), 1):
        yield Claim("outcomes", len(following))
    by_roller, no_center = endings["the roller wins"].sum(), endings["no chip to the center"].sum()
    yield Claim("own_turn", (by_roller == 0, f"the roller wins in {by_roller} endings"))
    yield Claim("ending", (no_center == 0, f"{no_center} of {len(endings)} endings use no C"))


def _three_players(
    wins: pd.Series, mean: float, std: float, rolls: float, steps_to_end: np.ndarray
) -> _Claims:
    if len(wins) != 3:
        return
    yield from map(Claim, ["three/mean", "three/std", "three/rolls"], [mean, std, rolls])
    for seat, chance in wins.items():
        yield Claim(f"three/{seat}", chance)
    longest = steps_to_end.max()
    yield Claim("absorbing", (np.isfinite(longest), f"within {longest:.0f} turns"))


def _monte_carlo(truth: Solution, intervals: Callable[..., pd.DataFrame]) -> _Claims:
    if truth.game.players != 5:
        return
    yield Claim("mc/tail", 2 * NormalDist().cdf(-2))
    yield Claim("mc/mean", truth.mean_turns, truth.std_turns / sqrt(GAMES))
    yield Claim("mc/std", truth.std_turns, truth.std_turns / sqrt(GAMES))
    share = _share("mc/p", truth.win_probability[1])
    yield share
    yield Claim("mc/wins", GAMES * share.ours, GAMES * (share.stderr or 0))
    theirs = intervals(value("mc/mean"), value("mc/std"), value("mc/wins"), GAMES)
    for name, (_, row) in zip(["mean", "p"], theirs.iterrows(), strict=True):
        yield Claim(f"mc/{name}_low", row.low)
        yield Claim(f"mc/{name}_high", row.high)
        yield Claim(f"mc/{name}_margin", row["two errors"])
        yield Claim(f"mc/{name}_covered", (row.covered, f"{row.truth:.7f}"))


def _best_seats(solutions: Mapping[int, Solution]) -> _Claims:
    exact = {players: result for players, result in solutions.items() if players <= 8}
    for n, truth in exact.items():
        yield Claim(f"table_3/{n}/mean", truth.mean_turns, truth.std_turns / sqrt(GAMES))
        yield Claim(f"table_3/{n}/std", truth.std_turns, truth.std_turns / sqrt(GAMES))
        for seat, chance in truth.win_probability.items():
            yield _share(f"table_4/{n}/{seat}", chance)
        if n in (3, 8):
            yield _share(f"advice/{n}/best", truth.win_probability.max())
            yield _share(f"advice/{n}/worst", truth.win_probability.min())
    if 8 in exact:
        first = [n for n in exact if beats(exact[n], 1, 2)]
        last = [n for n in exact if beats(exact[n], n - 1, n)]
        for key, sizes in [("shape/first", first), ("shape/last", last)]:
            evidence = f"true for {', '.join(map(str, sizes))} players"
            yield Claim(key, ({6, 7, 8} <= set(sizes), evidence))
        gaps = pd.Series({n: np.ptp(truth.win_probability) for n, truth in exact.items()})
        yield Claim(
            "margins", (gaps.is_monotonic_decreasing, f"from {gaps[2]:.3f} to {gaps[8]:.3f}")
        )


def _fifty_players(result: Simulation) -> _Claims:
    if result.game.players != 50:
        return
    for key, pair in [("fifty/first", [1, 2]), ("fifty/last", [49, 50])]:
        p, q = result.win_probability[pair]
        error = sqrt((p + q - (p - q) ** 2) / result.games)
        yield Claim(key, (beats(result, *pair), f"{p - q:+.6f} ± {error:.6f}"))


def _modified_start(chances: pd.DataFrame, winnings: pd.DataFrame, stake: float) -> _Claims:
    if len(chances) != 8:
        return
    p = chances.modified
    yield Claim("spread", np.ptp(p) / np.ptp(chances.ordinary))
    ends = f"worst seat {p.idxmin()}, best {p.idxmax()}"
    yield Claim("same_shape", (p[2] < p[1] < p[8] < p[7], ends))
    if stake == 30:
        yield Claim("money/arithmetic", stake * 8 * round(chances.ordinary[7], 2) - stake)
        yield Claim("money/best", winnings.ordinary[7])
        yield Claim("money/worst", -winnings.ordinary[2])


# The turn and seat of each cell of Table 5 that section 4 quotes.
_QUOTED = {"crest": (3, 3), "trough": (3, 2), "wake": (3, 1), "second_turn": (7, 1)}
_QUOTED |= {"last": (8, 6), "first": (9, 1), "later": (10, 2)}


def _wave(chips: pd.DataFrame, passed: pd.DataFrame, mean_dice: float) -> _Claims:
    for dice in (1, 2, 3):
        yield Claim(f"passed/{dice}", passed.loc[dice].iloc[0])
    if chips.shape[1] != 6:
        return
    # Our own simulation gives the deviations behind the paper's sampling error, and a second
    # opinion on the exact values.
    chips, games = chips.loc[:10], 10**6
    game = Game(6, modified_start=True)
    sampled, deviation = simulate_chips(game, turns=len(chips), games=games, seed=1)
    if (abs(sampled - chips) > 5 * deviation / sqrt(games) + 1e-9).any(axis=None):
        raise AssertionError("the expected chips of Table 5 disagree with a simulation")
    cells = {f"table_5/{turn}/{seat}": (turn, seat) for turn in chips.index for seat in chips}
    cells |= {f"wave/{name}": cell for name, cell in _QUOTED.items() if cell[0] <= len(chips)}
    for key, cell in cells.items():
        yield Claim(key, chips.loc[cell], deviation.loc[cell] / sqrt(GAMES))
    if len(chips) == 10:
        yield Claim("wave/passed", mean_dice / 6, deviation.loc[8, 6] / sqrt(GAMES))
        first, second = chips.loc[10, [1, 2]]
        yield Claim("wave/first_ahead", (first > second, f"{first:.3f} against {second:.3f}"))
        least = min(chips.loc[seat, seat] for seat in range(2, 7))
        yield Claim("first_turn", (least > 3, f"at least {least:.1f}"))


def _explanations(
    spreads: pd.Series, uncapped: Solution, after_roll: pd.Series, neighbours: pd.DataFrame
) -> _Claims:
    plain, right, left = spreads
    evidence = (
        f"four players: spread {left:.4f} holding LEFT, {right:.4f} RIGHT, {plain:.4f} neither"
    )
    yield Claim("held_face", (left < plain, evidence))
    if uncapped.game.players == 6:
        hooked = beats(uncapped, 1, 2) and beats(uncapped, 5, 6)
        chances = ", ".join(f"{p:.4f}" for p in uncapped.win_probability)
        yield Claim("hooks", (not hooked, f"with up to {uncapped.game.max_dice} dice: {chances}"))
    best = after_roll.idxmax()
    evidence = f"at (1,11,0,0;1), H leaves {after_roll['H']:.4f} and {best} {after_roll[best]:.4f}"
    yield Claim("best_roll", (best == "H", evidence))
    wins = neighbours["seat 1 wins"]
    evidence = (
        f"beside {', '.join(map(str, wins.index))} chips: {', '.join(map('{:.3f}'.format, wins))}"
    )
    yield Claim("rich_neighbours", (wins.is_monotonic_increasing, evidence))


CLAIMS: dict[str, Callable[..., _Claims]] = {
    "Tables 1 and 2": _counts,
    "moves and endings": _moves,
    "section 1": _three_players,
    "section 2": _monte_carlo,
    "Tables 3 and 4": _best_seats,
    "Figure 4": _fifty_players,
    "Figure 5": _modified_start,
    "Table 5": _wave,
    "section 4": _explanations,
}
