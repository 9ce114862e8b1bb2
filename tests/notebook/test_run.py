"""What a run keeps, and when it gives a verdict on the paper."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import lcrlib as lcr
from lcrlib import notebook as nb
from lcrlib.notebook._folder import csv_bytes, figure_bytes


def test_a_csv_file_has_thirteen_decimals_and_at_most_ten_digits():
    numbers = pd.Series([1 / 3, 1000 / 3, 1.23456789e-6, 1.23456789e-12, -1e-14])
    written = [line.split(",")[1] for line in csv_bytes(numbers).decode().splitlines()[1:]]
    assert written == ["0.3333333333", "333.3333333", "1.2345679e-06", "1.2e-12", "0"]


@pytest.mark.parametrize(
    ("given", "is_the_papers"),
    [
        ({"players": 5, "chips": "3,3,3,3,3"}, True),
        ({"faces": "...rcl"}, True),
        ({"faces": "LLCCRRHHHHHH"}, True),
        ({"faces": "L=1/6,C=1/6,R=1/6,H=0.5"}, True),
        ({"players": 5, "chips": "3,3,3,3,4"}, False),
        ({"faces": "LCRHH"}, False),
        ({"dot_to_win": True}, False),
    ],
)
def test_the_papers_game_gets_a_verdict_however_it_is_typed(given, is_the_papers, capsys):
    nb.Run("mine", given).judge("Tables 3 and 4", {2: lcr.solve(lcr.Game(2))})
    assert ("Against the paper" in capsys.readouterr().out) == is_the_papers


def test_a_figure_ignores_the_last_digits_of_what_is_drawn_and_no_more():
    def drawn(noise):
        seats = np.arange(1, 21)
        chances = 0.02 + 0.001 * np.sin(seats) + noise * np.cos(7 * seats)
        figure, (plain, log) = plt.subplots(2, figsize=(2, 2))
        plain.fill_between(seats, chances, 0.02)
        plain.errorbar(seats, chances, chances / 100, marker="o")
        log.bar(seats, chances ** (seats / 5), log=True)
        plain.set_axis_off()
        log.set_axis_off()
        return [figure_bytes(figure, kind) for kind in ("pdf", "png")]

    first, same, other = map(drawn, [0, 1e-10, 1e-5])
    assert first == same
    assert first[0] != other[0]
    assert first[1] != other[1]
