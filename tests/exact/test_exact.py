"""The exact engines, against the reference values, brute force and each other."""

import json
import tracemalloc
from dataclasses import FrozenInstanceError
from fractions import Fraction

import numpy as np
import pytest
from helpers import LOPSIDED, ROOT, brute_history, is_over, small_games
from hypothesis import given
from pytest import approx

import lcrlib as lcr
from lcrlib import Game, State, _limits
from lcrlib._exact import _layered
from lcrlib.notebook import percentile

REFERENCE = json.loads((ROOT / "tests/data/reference_values.json").read_bytes())


@pytest.mark.parametrize(
    "known", REFERENCE["games"], ids=lambda g: f"{g['players']}-{g['modified_start']}"
)
def test_reference_values(known):
    game = Game(known["players"], modified_start=known["modified_start"])
    result = lcr.solve(game)
    assert result.win_probability.tolist() == approx(known["win_probability"], abs=1e-9)
    assert result.error_bound < 1e-10
    for name in ("mean_turns", "std_turns", "mean_rolls"):
        assert getattr(result, name) == approx(known[name], abs=1e-6)
    if game.players <= 6:
        lengths = lcr.length_distribution(game)
        assert percentile(lengths, 50) == known["median_turns"]
        assert percentile(lengths, 99) == known["turns_p99"]


def test_reference_fraction_and_table_5():
    assert lcr.solve_rational(Game(2)).win_probability[1] == Fraction(
        REFERENCE["two_players_seat_1"]
    )
    chips = lcr.expected_chips(Game(6, modified_start=True))
    assert chips.loc[8:].to_numpy() == approx(
        np.array(REFERENCE["table_5_turns_8_to_10"]), abs=6e-6
    )
    passed = Fraction(REFERENCE["table_5_chips_passed_each_way_on_turn_7"])
    assert chips.loc[8, 6] - 2 == approx(float(passed), abs=1e-9)


def largest_error(result, fractions):
    pairs = zip(result.win_probability, fractions.win_probability, strict=True)
    return max(abs(Fraction(ours) - true) for ours, true in pairs)


@given(small_games())
def test_solve_agrees_with_fractions(case):
    game, start = case
    result, fractions = lcr.solve(game, start=start), lcr.solve_rational(game, start=start)
    assert fractions.win_probability.sum() == 1
    assert largest_error(result, fractions) <= result.error_bound < 1e-11
    for name in ("mean_turns", "var_turns", "mean_rolls"):
        assert isinstance(getattr(fractions, name), Fraction)
        assert getattr(result, name) == approx(float(getattr(fractions, name)), abs=1e-9)


@pytest.mark.parametrize("budget", [1e-2, 1e-5, 1e-8])
@pytest.mark.parametrize("game", [Game(3), LOPSIDED])
def test_error_bound_holds_when_the_iteration_stops_early(game, budget, monkeypatch):
    monkeypatch.setattr(_layered, "_budget", lambda size: budget)
    result = lcr.solve(game)
    assert budget / 1000 < largest_error(result, lcr.solve_rational(game)) <= result.error_bound


@given(small_games())
def test_turn_by_turn_answers_match_brute_force(case):
    game, start = case
    history = brute_history(game, start, 7)
    chips = [sum(float(p) * np.array(c) for (c, _), p in now.items()) for now in history]
    assert lcr.expected_chips(game, turns=8, start=start).to_numpy() == approx(np.array(chips))
    over = [float(sum(p for (c, _), p in now.items() if is_over(c))) for now in history]
    lengths = lcr.length_distribution(game, start=start)
    assert lengths.reindex(range(8), fill_value=0).cumsum().tolist() == approx(over)
    result = lcr.solve(game, start=start)
    assert lengths.sum() == approx(1, abs=1e-12)
    assert lengths @ lengths.index == approx(result.mean_turns)
    assert lengths @ (lengths.index - result.mean_turns) ** 2 == approx(result.var_turns, abs=1e-8)


@given(small_games())
def test_chain_follows_the_rules_and_agrees_with_solve(case):
    game = case[0]
    chain, result = lcr.build_chain(game), lcr.solve(game)
    t = chain.Q.shape[0]
    assert len(chain.states) == lcr.count_states(game) + game.modified_start
    assert [bool(s.winner) for s in chain.states] == [False] * t + [True] * chain.R.shape[1]
    for i in range(0, len(chain.states), 7):
        row = chain.P[[i]]
        found = {chain.states[j]: p for j, p in zip(row.indices, row.data, strict=True)}
        assert found == approx(lcr.transitions(game, chain.states[i]))
    N, B = chain.fundamental_matrix(), chain.absorption_matrix()
    assert np.allclose(N - chain.Q @ N, np.eye(t))
    assert N[0].sum() == approx(result.mean_turns)
    winners = [state.winner - 1 for state in chain.states[t:]]
    assert np.bincount(winners, B[0]) == approx(result.win_probability.to_numpy())


def test_the_modified_start_applies_once():
    plain, modified = Game(3), Game(3, modified_start=True)
    again = lcr.solve(modified, start=State((3, 3, 3), 1))
    assert again.win_probability.equals(lcr.solve(plain).win_probability)
    assert not again.win_probability.equals(lcr.solve(modified).win_probability)


def test_an_endgame_is_sized_by_its_own_chips(monkeypatch):
    monkeypatch.setattr(_limits, "free_memory", lambda: 10**6)
    game, start = Game(10), State((1, 0, 0, 0, 2, 0, 0, 0, 0, 0), 4)
    result = lcr.solve(game, start=start)
    assert largest_error(result, lcr.solve_rational(game, start=start)) <= result.error_bound
    lengths = lcr.length_distribution(game, start=start)
    assert lengths @ lengths.index == approx(result.mean_turns)


@pytest.mark.parametrize(
    "call",
    [
        lambda: lcr.solve(Game(14)),
        lambda: lcr.solve(Game(10_000)),
        lambda: lcr.length_distribution(Game(14)),
        lambda: lcr.expected_chips(Game(14)),
        lambda: lcr.build_chain(Game(7)),
        lambda: lcr.solve_rational(Game(4)),
        lambda: lcr.build_chain(Game(5)).fundamental_matrix(),
        lambda: lcr.build_chain(Game(5)).absorption_matrix(),
    ],
)
def test_too_large_is_refused(call):
    with pytest.raises(lcr.TooLargeError, match=r"needs about .* GB for .* states.*simulate"):
        call()


def test_memory_is_estimated_well_and_refused_before_it_is_allocated(monkeypatch):
    def peak(work):
        tracemalloc.start()
        try:
            work()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    game, needed = Game(7), _layered.solve_bytes(Game(7), 21)
    lcr.solve(Game(2))
    assert 0.8 * needed < peak(lambda: lcr.solve(game)) <= needed
    monkeypatch.setattr(_limits, "free_memory", lambda: needed - 1)

    def refused():
        with pytest.raises(lcr.TooLargeError):
            lcr.solve(game)

    assert peak(refused) < needed / 100


def test_a_container_limit_is_seen(tmp_path):
    (tmp_path / "memory.stat").write_text("anon 300\nfile 500\n")
    for limit, room in [("1000\n", 700), ("max\n", None)]:
        (tmp_path / "memory.max").write_text(limit)
        assert _limits._container_room(tmp_path) == room


@pytest.mark.parametrize("engine", [lcr.solve, lcr.solve_rational, lcr.simulate])
def test_results_share_one_shape(engine):
    result = engine(Game(3))
    assert result.to_frame().win_probability.index.tolist() == [1, 2, 3]
    assert "<table" in result._repr_html_()
    assert "3 players" in repr(result)
    with pytest.raises(FrozenInstanceError):
        result.mean_turns = 0
