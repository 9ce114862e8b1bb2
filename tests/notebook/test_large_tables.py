"""The lessons on large tables, for dice that are not the paper's."""

import numpy as np
import pandas as pd
import pytest
from helpers import NOTEBOOKS, run_cells
from pytest import approx

import lcrlib as lcr

LESSON = NOTEBOOKS / "12_large_tables.ipynb"
EVERY_TABLE = NOTEBOOKS / "13_every_table.ipynb"


def test_the_curve_and_the_model_follow_the_die(tmp_path):
    faces = "L=1/7,C=2/7,R=2/7,H=2/7"
    found, _ = run_cells(
        LESSON, players=30, chips=1, faces=faces, games=20_000, output_dir=str(tmp_path)
    )
    gaps = found["gaps"].loc["gap, middle half"]
    assert all(gaps[n] < 1 / n for n in (30, 200, 1000))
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


def test_too_many_chips_are_refused_with_the_parameter_to_change():
    with pytest.raises(lcr.notebook.ParameterError, match="max_players to 8,000 or fewer"):
        run_cells(EVERY_TABLE, chips=4)


def test_the_ranges_hold_at_every_size(tmp_path):
    rules = {"chips": 1, "faces": "LLCCCCRHHH", "modified_start": True}
    found, _ = run_cells(EVERY_TABLE, max_players=32, **rules, output_dir=str(tmp_path))
    assert found["W"].reshape(3, 3).sum(axis=1) == approx(found["three"].win_probability.tolist())
    for kind, pick in ("best", pd.Series.idxmax), ("worst", pd.Series.idxmin):
        ranges = pd.read_csv(tmp_path / f"{kind}_seat_ranges.csv")
        sizes = []
        for row in ranges.itertuples():
            for n in range(row.first_players, row.last_players + 1):
                solve = lcr.solve if n <= 8 else lcr.solve_large
                seat = pick(solve(lcr.Game(n, **rules)).win_probability)
                assert seat % n in np.arange(row.lowest_place, row.highest_place + 1) % n
                sizes.append(n)
        assert sizes == list(range(2, 33))
        assert not ranges.tie.any()
