"""Tables and figures for an author's own paper."""

import re
import shutil
import subprocess

import pandas as pd
import pytest

import lcrlib as lcr
from lcrlib import Game
from lcrlib import notebook as nb
from lcrlib.notebook._floats import game_and_methods, table_float

LARGE = pd.DataFrame(
    [[f"{turn}.{seat:03} ▲" for seat in range(30)] for turn in range(90)]
).rename_axis(index="Turn", columns="Seat")


def test_a_caption_says_which_tables_had_which_method():
    approximate = lcr.LargeSolution(Game(12), pd.Series([1 / 12] * 12), 0.0, 2.3e-7)
    results = [*(lcr.solve(Game(n)) for n in (2, 3, 4)), approximate]
    assert game_and_methods([*results, lcr.simulate(Game(5), games=1000)]) == (
        "The game has 2–5, 12 players, 3 chips each, up to 3 dice with faces LCRHHH. "
        "Values for 2–4 players are exact, from the Markov chain. "
        "Values for 12 players are approximated without sampling; the largest estimated error of "
        "a probability is 0.0000002. "
        "Values for 5 players are simulated, with 1,000 games at a table."
    )


def test_a_large_table_is_continued_and_loses_no_cell():
    text = table_float("mine", LARGE, "A caption.")
    assert sorted(re.findall(r"\d+\.\d{3}", text)) == sorted(c[:-2] for c in LARGE.stack())
    assert text.count("A caption.") == 1 < text.count("Continued.")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on the PATH")
def test_the_document_compiles_and_everything_fits_the_page(tmp_path):
    result = lcr.solve(Game(3))
    first, second = (nb.start(name, {"output_dir": tmp_path}) for name in ("first", "second"))
    first.for_paper("table_5", LARGE, r"50% of $3 & #1_a {b} ~^\ <▲▼▶> ± [x]*", [result])
    first.finish()
    second.for_paper("figure_3", lcr.plots.win_probability(result), "The odds.", [result])
    second.for_paper("figure_1", lcr.plots.outcomes(Game(3), lcr.State((3, 3, 3))), "One turn.")
    second.finish()
    command = ["pdflatex", "-halt-on-error", "all_tables_and_figures.tex"]
    done = subprocess.run(
        command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|too large", done.stdout)
    numbers = (tmp_path / "all_tables_and_figures.aux").read_text()
    assert set(re.findall(r"newlabel\{paper_(\w+)\}\{\{(\d)\}", numbers)) == {
        ("table_5", "5"),
        ("figure_3", "3"),
        ("figure_1", "1"),
    }
