"""Parameters in a live kernel, where cells are edited and run again in any order."""

import re

import pytest
from jupyter_client.manager import start_new_kernel

PARAMETERS = "players: int = 3  # seats\nchips: int = 2\ngames: int = 100\nlaps: int = 2\n"
START = "run = nb.start('mine', globals())\ngame = run.game"
FORGET = """
shell = get_ipython()
for guard in shell.ast_transformers:
    shell.events.unregister("post_run_cell", guard.after_cell)
shell.ast_transformers.clear()
shell.reset()
"""


@pytest.fixture(scope="module")
def client():
    manager, client = start_new_kernel()
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def cells(client):
    """Run cells in a clean namespace. Return what the last one showed, errors included."""

    def run(*sources, history=True):
        for source in sources:
            messages = []
            client.execute_interactive(
                source,
                store_history=history,
                output_hook=messages.append,
                stop_on_error=False,
                timeout=120,
            )
        return "".join(
            c.get("text") or c.get("data", {}).get("text/plain") or "".join(c.get("traceback", []))
            for c in (message["content"] for message in messages)
        )

    run(FORGET, history=False)
    run("from lcrlib import notebook as nb")
    return run


def test_a_notebook_declares_its_own_parameters_and_rules(cells):
    own = "players: int = 3\nmodified_start: bool = False\nlaps: int = 2\nrate: float = 1\n"
    own += "sizes: list = [2]\nseeds: list = [1]\nloud = True\nlabel: str = 'a'"
    injected = "# Parameters\nmodified_start = 'yes'\nlaps = '1e3'\nsizes = '2,3'\n"
    injected += "loud = 'no'\nlabel = '<b>$x$'"
    assert "`label` = ` <b>$x$ `" in cells(own, injected, START)
    assert (
        cells("game.modified_start, laps, rate, sizes, loud") == "(True, 1000, 1.0, [2, 3], False)"
    )


def test_parameters_need_no_annotations(cells):
    cells("players = 3\nmax_dice = 2\nloud = True", "# Parameters\nloud = 'false'", START)
    assert cells("game.max_dice, loud") == "(2, False)"
    assert "Did you mean max_dice?" in cells("players = 3\nmax_die = 2\nloud = True", START)


@pytest.mark.parametrize("used", [True, False])
@pytest.mark.parametrize(("name", "slip"), [("players", "playrs"), ("chips", "Chips")])
def test_a_misspelled_name_is_named_and_can_be_mended(cells, used, name, slip):
    if used:
        cells(PARAMETERS, START)
    shown = cells(PARAMETERS.replace(name, slip), START)
    assert re.fullmatch(
        rf"ParameterError: {slip} is not a parameter.* Did you mean {name}\?.*", shown
    )
    assert shown == cells(START)
    assert "**Game:** 4 players, 2 chips" in cells(PARAMETERS.replace("3", "4"), START)


def test_a_name_of_ones_own_is_missed_too(cells):
    cells(PARAMETERS, START)
    assert "Did you mean laps?" in cells(PARAMETERS.replace("laps", "lap"), START)
    assert "chips is no longer set" in cells(PARAMETERS.replace("chips: int = 2", ""), START)


def test_a_slip_between_two_runs_of_the_parameters_cell(cells):
    assert "Did you mean players?" in cells(
        PARAMETERS, PARAMETERS.replace("players", "playrs"), START
    )


@pytest.mark.parametrize("added", ["print('a cell of my own')", "note = 'mine'", "extra: int = 1"])
@pytest.mark.parametrize("setting", ["# Parameters\nplayrs = 3", "playrs = 3"])
def test_a_slip_is_seen_across_other_cells(cells, setting, added):
    assert "Did you mean players?" in cells(PARAMETERS, setting, added, START)


@pytest.mark.parametrize(
    "attempt",
    [
        [PARAMETERS.replace("3", "1"), START],
        [PARAMETERS.replace("3", "4"), START + "\nrun.require(players < 4, 'players must be few')"],
        [PARAMETERS.replace("3", "4")],
        [PARAMETERS.replace("3", "four")],
        [PARAMETERS.replace("3", "four"), START],
        [PARAMETERS.replace("100", "1,050,000"), START],
    ],
)
def test_later_cells_do_not_go_on_with_the_old_game(cells, attempt):
    cells(PARAMETERS, START, "seats = game.players", *attempt)
    assert "would use earlier results" in cells("pot = 3 * seats")
    assert cells("1 + 1") == "2"
    assert cells(PARAMETERS.replace("3", "5"), START, "seats = game.players", "3 * seats") == "15"


def test_a_result_kept_from_other_parameters_is_pointed_out_but_not_lost(cells):
    cells(PARAMETERS, START, "old = game.players")
    assert cells(PARAMETERS, "old") == cells(START, "old") == "3"
    shown = cells(PARAMETERS.replace("3", "4"), START, "old, game.players")
    assert shown.startswith("Made with earlier parameters: old.")
    assert shown.endswith("(3, 4)")


def test_running_everything_again_ignores_the_later_cells(cells):
    notebook = [PARAMETERS, "# Parameters\nchips = 1", START]
    first = cells(*notebook)
    assert cells("seat = 2", "answer: int = ...", *notebook) == first == cells(START)


def test_commas_mean_what_was_typed(cells):
    typed = PARAMETERS.replace("100", "1,000,000").replace("chips: int = 2", "chips: int = 4,1,2")
    assert cells(typed, START, "games, game.stacks") == "(1000000, (4, 1, 2))"
    assert "got '2,3'" in cells(PARAMETERS.replace("3", "2,3"), START)


def test_a_runner_that_keeps_no_history_still_gets_its_game(cells):
    assert cells(PARAMETERS, START, "game.stacks, laps", history=False) == "((2, 2, 2), 2)"
