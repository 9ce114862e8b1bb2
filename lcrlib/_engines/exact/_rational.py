"""A small game in fractions, one layer of chips at a time from the top, built on the plain rules.

Let Q be a turn that stays in the layer. At a table of n seats, the expected visits with the first
seat to roll solve (I - Q^n) v = b, where b is what one lap collects from above. The *clock* weights
each visit by the number of its turn, and solves (I - Q) w = arrivals + visits. A game's turn
numbers add up to T(T + 1)/2, which gives the variance. FLINT solves both exactly.
"""

from collections import defaultdict
from fractions import Fraction

from flint import fmpq, fmpq_mat

from lcrlib._engines._common import view_of
from lcrlib._engines._solutions import RationalSolution
from lcrlib._limits import refusal
from lcrlib._moves import transitions
from lcrlib._progress import progress
from lcrlib._results import by_seat
from lcrlib._rules import Game, State, check_box_rules
from lcrlib._states import layer, states_up_to

# Ways to share the chips. Answers gain a few digits with each, and soon take minutes.
_MAX_VIEWS = 500


def _flint(number: Fraction) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def _fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def _column(entries: list[fmpq]) -> fmpq_mat:
    return fmpq_mat(len(entries), 1, entries)


class _Solver:
    """What has arrived in the lower layers, and the totals of the layers that are solved."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.inflow: dict[tuple[tuple[int, ...], int], fmpq] = defaultdict(fmpq)  # view, roller
        self.timed: dict[tuple[int, ...], fmpq] = defaultdict(fmpq)
        self.turns = self.rolls = self.turn_numbers = fmpq()

    def solve_layer(self, total: int) -> None:
        players = self.game.players
        views = [view for view in layer(players, total) if max(view) < total]
        number = {view: i for i, view in enumerate(views)}
        step, identity = fmpq_mat(len(views), len(views)), fmpq_mat(len(views), len(views))
        exits = []
        for i, view in enumerate(views):
            identity[i, i] = 1
            for state, chance in transitions(self.game, State(view)).items():
                target = view_of(state)
                if target in number:
                    step[number[target], i] = _flint(chance)
                else:
                    exits.append((i, target, _flint(chance)))

        inflow = [_column([self.inflow[view, seat] for view in views]) for seat in range(players)]
        visits = all_visits = fmpq_mat(len(views), 1)
        for arriving in inflow:
            visits = step * visits + arriving
        visits = (identity - step**players).solve(visits)
        for seat, arriving in enumerate(inflow):
            visits = step * visits + arriving
            all_visits = all_visits + visits
            for i, target, share in exits:
                self.inflow[target, (seat + 1) % players] += visits[i, 0] * share

        timed = (identity - step).solve(all_visits + _column([self.timed[view] for view in views]))
        for i, target, share in exits:
            self.timed[target] += timed[i, 0] * share
        self.turns += sum(all_visits.entries())
        self.rolls += sum(all_visits[i, 0] for i, view in enumerate(views) if view[0])
        self.turn_numbers += sum((timed - all_visits).entries())

    def wins(self) -> list[Fraction]:
        wins = [fmpq()] * self.game.players
        for (view, roller), mass in self.inflow.items():
            if max(view) == sum(view):
                wins[(roller + view.index(max(view))) % len(wins)] += mass
        return [_fraction(chance) for chance in wins]


def solve_rational(game: Game, *, start: State | None = None) -> RationalSolution:
    """Solve a small game in exact fractions. House rules are refused.

    Parameters
    ----------
    game : Game
    start : State, optional
        A position in mid-game. The work depends on the chips that it holds.

    Returns
    -------
    RationalSolution

    Raises
    ------
    TooLargeError
        Past 500 states for each seat: three players with four chips each, or ten with three in all.

    Examples
    --------
    >>> solve_rational(Game(2)).win_probability[1]
    Fraction(13643876866237, 35709951762855)
    """
    check_box_rules(game, "solve_rational", "lcrlib.solve")
    state = game._start_at(start)
    top = 1 if state.winner else sum(state.chips)
    states, limit = states_up_to(game.players, top), _MAX_VIEWS * game.players
    if top > 1 and states > limit:
        reason = f"it takes at most {limit:,} at this table"
        advice = "Try lcrlib.solve for decimals, or lcrlib.simulate for a game of any size."
        raise refusal("solve_rational", states, 4 * states**2, reason, advice)
    solver = _Solver(game)
    if not state.winner:  # the first turn may have a rule of its own
        solver.turns = solver.turn_numbers = fmpq(1)
        solver.rolls = fmpq(min(state.chips[state.seat - 1], 1))
    for target, chance in transitions(game, state).items():
        solver.inflow[view_of(target), target.seat - 1] += _flint(chance)
        solver.timed[view_of(target)] += 2 * _flint(chance)
    with progress("Solving in fractions", None) as advance:
        for total in range(top, 1, -1):
            solver.solve_layer(total)
            advance(1)
    mean = solver.turns
    return RationalSolution(
        game=game,
        start=start,
        win_probability=by_seat(solver.wins(), "win_probability"),
        mean_turns=_fraction(mean),
        var_turns=_fraction(2 * solver.turn_numbers - mean - mean**2),
        mean_rolls=_fraction(solver.rolls),
    )
