"""What a chain answers, and that the plain game stands without the engines."""

import os
from dataclasses import replace

import pytest
from helpers import LOPSIDED, python, small_games
from house_helpers import ByHand
from hypothesis import given, settings
from pytest import approx

import lcrlib as lcr
from lcrlib import Game, State, _chain
from lcrlib._engines.exact._large_chain import large_chain


@settings(max_examples=15)
@given(small_games())
def test_the_engine_builds_the_plain_chain(case):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_chain, "_MAX_PLAIN", 3_000)
        plain = lcr.build_chain(case[0])
    states, P = large_chain(case[0])
    assert states == plain.states
    assert abs(P - plain.P).max() < 1e-15


@pytest.mark.parametrize(
    "game",
    [
        LOPSIDED,
        Game(4),  # large enough for the engines
        replace(LOPSIDED, dot_to_win=True, out_after=1),
        ByHand(Game(2, faces="LLCRH")),
        lcr.Variant(2, lcr.pay),
    ],
)
def test_a_chain_answers_as_solve_does(game):
    chain, solved = lcr.build_chain(game), lcr.solve(game)
    assert chain.win_probability.to_dict() == approx(solved.win_probability.to_dict())
    assert chain.mean_turns == approx(solved.mean_turns)
    assert [chain.index(state) for state in chain.states] == list(range(len(chain.states)))


def test_a_state_that_is_not_in_the_chain_is_named():
    with pytest.raises(ValueError, match=r"as \(3,3;1\) is; got \(7,0;1\)"):
        lcr.build_chain(Game(2)).index(State((7, 0)))


def test_the_plain_game_imports_no_numba():
    done = python(
        "-c",
        """
import sys, lcrlib as lcr
list(lcr.enumerate_states(lcr.Game(3))), lcr.build_chain(lcr.Game(4))
for game in lcr.Game(3), lcr.Game(2, dot_to_win=True, out_after=1), lcr.Variant(2, lcr.pay):
    chain = lcr.build_chain(game)
    lcr.transitions(game, chain.states[0]), chain.win_probability, lcr.play(game)
print([name for name in ("numba", "llvmlite", "matplotlib") if name in sys.modules])
lcr.notebook.simulate_chips, lcr.course.checker
""",
    )
    assert (done.stdout, done.stderr) == ("[]\n", "")


ENGINES = """
import lcrlib as lcr
die = {"L": 0.2, "C": 0.5, "R": 0.3}
games = [lcr.Game(4, chips=1, faces=faces) for faces in ("LCCCCRH", die)]
games += [lcr.Game(3, chips=1, faces=die, out_after=1), lcr.Variant(3, lcr.pay, chips=1)]
for game in games:
    print(lcr.solve(game), lcr.simulate(game, games=100, rng=1))
print(lcr.position_odds(games[2]).round(9).sum().tolist())
"""


def test_the_engines_give_the_same_answers_uncompiled(capsys):
    done = python("-c", ENGINES, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    exec(ENGINES, {})
    assert (done.stdout, done.stderr) == (capsys.readouterr().out, "")
