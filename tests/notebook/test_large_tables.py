"""The lesson on large tables, for a die that is not the paper's."""

import numpy as np
import pandas as pd
from helpers import NOTEBOOKS, run_cells
from pytest import approx

import lcrlib as lcr

LESSON = NOTEBOOKS / "12_large_tables.ipynb"


def test_the_curve_and_the_model_follow_the_die(tmp_path):
    found, _ = run_cells(
        LESSON, players=30, chips=1, faces="LCCRRHH", games=20_000, output_dir=str(tmp_path)
    )
    table = pd.read_csv(tmp_path / "large_table.csv", index_col="seat")
    x = (table.index - 0.5) / 30
    assert table.limit.tolist() == approx(1 / (30 * (2.5 - x) * np.log(2.5 / 1.5)))
    assert table.win_probability.sum() == approx(1)
    tenths = found["pooled"][200].iloc[1:-1]  # the hooks are in the first and the last
    assert (abs(tenths.share - tenths.limit) < 4 * tenths.error).all()
    model, exact = found["one_chip_model"](12), lcr.solve(found["run"].game_with(players=12))
    assert np.corrcoef(model, exact.win_probability)[0, 1] > 0.9


def test_a_die_outside_the_argument_is_named_and_gets_no_curve():
    found, shown = run_cells(LESSON, players=2, chips=1, faces="C", games=100)
    assert any("outside the argument" in text for text in shown)
    assert found["shares"].limit.isna().all()
