"""NUMBA_DISABLE_JIT=1 changes no answer."""

import os

from helpers import python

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
