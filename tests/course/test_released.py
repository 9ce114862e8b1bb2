"""Handouts and marks that a release stored still run, are marked, and can be marked into."""

import csv
import shutil

import pytest
from helpers import ROOT, run_cells
from pytest import approx

from lcrlib._cli import main

STORED = ROOT / "tests/data/format_2"


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def grade(submissions, output, *options):
    places = submissions, "--handouts", STORED / "handouts", "--output", output
    return main(["grade", *map(str, places), *options])


@pytest.mark.parametrize("name", ["1_counting_and_dice", "2_absorbing_chains", "3_monte_carlo"])
def test_a_handout_still_passes_its_checks(name, capsys):
    (path,) = STORED.glob(f"handouts/keys/*/{name}.ipynb")
    run_cells(path)
    assert capsys.readouterr().out.count(": correct.") == path.read_text("utf-8").count('"check(')


def test_a_student_keeps_their_row_of_answers(tmp_path):
    roster = str(STORED / "roster.csv")
    assert main(["assign", "--roster", roster, "--seed", "5", "--output", str(tmp_path)]) == 0
    (before,), (now,) = rows(STORED / "handouts/answers.csv"), rows(tmp_path / "answers.csv")
    assert list(now) == list(before)
    for column, value in before.items():
        if column.startswith("problem_"):
            assert float(now[column]) == approx(float(value), rel=1e-7), column
        else:
            assert now[column] == value


def test_a_marks_folder_is_marked_into_again_and_keeps_what_was_typed(tmp_path):
    output = shutil.copytree(STORED / "marks", tmp_path / "marks")
    (before,) = rows(output / "grades.csv")
    assert grade(STORED / "handouts/keys", output, "--set", "2") == 0
    (row,) = rows(output / "grades.csv")
    assert row["total"] == "22.5"  # 4.5 as stored, and all 18 checked points of set 2
    (page,) = (path.read_text("utf-8") for path in output.glob("feedback/*"))
    assert "Good start." in page and "The game was over a turn before" in page
    assert grade(STORED / "submissions", output) == 0
    (row,) = rows(output / "grades.csv")
    assert row["total"] == "22.5" and row["notes"].endswith("it would be 0.")
    kept = before.keys() - {"total", "notes"}
    assert {column: row[column] for column in kept} == {column: before[column] for column in kept}
