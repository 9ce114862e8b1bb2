import lcrlib as lcr
from lcrlib import notebook as nb
from lcrlib.notebook._latex import latex


def test_latex_aligns_numbers_with_true_minus_signs_and_keeps_text_as_text():
    rows = [["a_b & c", "-1.25 ▼", "1–3"], ["[50%] ~\\", "10.5", "4"], ["x", "7", ""]]
    assert latex(["rule", "edge ($)", "best"], rows).splitlines() == [
        r"\begin{tabular}{lr@{\hspace{1.8em}}l} % needs \usepackage{booktabs}",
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
