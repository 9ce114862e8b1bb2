import pandas as pd

import lcrlib as lcr
from lcrlib import notebook as nb
from lcrlib.notebook._latex import latex


def test_latex_aligns_numbers_with_true_minus_signs_and_keeps_text_as_text():
    rows = [["a_b & c", "-1.25 ▼", "1–3"], ["[50%] ~\\", "10.5", "4"], ["x", "7", ""]]
    assert latex(["rule", "edge ($)", "best"], rows).splitlines() == [
        r"\begin{tabular}{lr@{\hspace{1.3em}}l} % needs \usepackage{booktabs}",
        r"\toprule",
        r"rule & edge (\$) & best \\",
        r"\midrule",
        r"a\_b \& c & $-$1.25\rlap{$\,\scriptstyle\bigtriangledown$} & 1--3 \\",
        r"{[}50\%] \textasciitilde{}\textbackslash{} & 10.5\phantom{0} & 4 \\",
        r"x & 7\phantom{.00} &  \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_a_rational_solution_is_shown_like_any_other():
    fractions, floats = lcr.solve_rational(lcr.Game(2)), lcr.solve(lcr.Game(2))
    assert nb.verdict(fractions) == nb.verdict(floats)
    assert nb.marked(fractions).tolist() == ["0.382 ▼", "0.618 ▲"]


def approximated(chances, error):
    game = lcr.Game(len(chances))
    return lcr.LargeSolution(game, pd.Series(chances, range(1, len(chances) + 1)), 0.0, error)


def test_an_approximation_is_never_called_exact_and_keeps_its_error():
    result = approximated([0.2, 0.39, 0.41], error=0.001)
    assert nb.method(result) == "approximated without sampling"
    assert nb.stderr(result).to_dict() == {1: 0.001, 2: 0.001, 3: 0.001}
    assert nb.marked(result).tolist() == ["0.200 ▼", "0.390", "0.410 ▲"]
    assert nb.verdict(result).startswith("The best seat is **3** (41.00%).")


def test_seats_within_the_error_of_an_approximation_are_not_ranked_or_called_tied():
    result = approximated([0.2, 0.39, 0.41], error=0.011)
    assert (nb.beats(result, 3, 2), nb.beats(result, 1, 2)) == (None, False)
    assert nb.best_and_worst(result) == ([2, 3], [1])
    assert "among **2, 3** (40.00%), which differ by less than the error" in nb.verdict(result)
