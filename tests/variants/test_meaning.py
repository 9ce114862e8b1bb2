"""A variant's function means what it would with Python's own integers, in every engine."""

import random
import warnings
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from IPython.core.interactiveshell import InteractiveShell
from pytest import approx

import lcrlib as lcr
from lcrlib import Game, State, Variant
from lcrlib._engines import _compiled_turn
from lcrlib._engines.exact import _variant_graph
from lcrlib._engines.simulation import _variant_games
from lcrlib._variants._sample import Turn
from lcrlib._variants._turn import row_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ENGINES = [lcr.solve, lcr.simulate, lcr.record_games, lcr.build_chain, lcr.monte_carlo]
TAKE = "table.center -= k; table.chips[table.seat] += k"
HALVES = f"if throw.H == 3: k = int(table.center * 2 ** -table.seat); {TAKE}"


def rule(*lines, before="", **scope):
    """A function that pays, and then runs these lines."""
    scope |= {"lcr": lcr, "np": np, "random": random, "__name__": "notebook"}
    body = "\n    ".join(["lcr.pay(table, throw)", *lines])
    exec(f"{before}\ndef turn(table, throw):\n    {body}", scope)
    return scope["turn"]


class WithLists:
    """A variant as `Rules`, with lists and integers for a table. It throws every ordered throw."""

    def __init__(self, game):
        self.game, self.players = game, game.players

    def start(self):
        return self.game.stacks, 0, 1, None

    def winner(self, state):
        return state[3]

    def step(self, state):
        (chips, seat, direction, _), game, following = state, self.game, Counter()
        dice = min(chips[seat], game.max_dice)
        for throw in product(game.faces, repeat=dice):
            center = sum(game.stacks) - sum(chips)
            table = SimpleNamespace(chips=list(chips), seat=seat, center=center)
            table.direction, table.winner = direction, None
            if throw:
                game.turn(table, SimpleNamespace(**{face: throw.count(face) for face in "LCRH"}))
            holders = [i + 1 for i, stack in enumerate(table.chips) if stack]
            winner = None if len(holders) > 1 else sum(holders)
            winner = winner if table.winner is None else table.winner + 1
            after = tuple(table.chips), (table.seat + table.direction) % len(chips)
            following[*after, table.direction, winner] += len(game.faces) ** -dice
        return following


@pytest.mark.parametrize(
    ("line", "chances"),
    [
        (f'if throw == "HHH" and table.center > 0: k = 1; {TAKE}', [0.3043, 0.3287, 0.3670]),
        (
            "if (table.chips[0] > 2) + (table.chips[1] > 2) == 2: table.winner = table.seat",
            [0.3340, 0.2413, 0.4247],
        ),
        (HALVES, [0.3180, 0.3272, 0.3548]),
        (
            "if table.winner is None and throw.C == 2: table.winner = table.seat",
            [0.3236, 0.3313, 0.3451],
        ),
    ],
)
def test_rules_that_numpy_or_numba_would_misread(line, chances):
    assert lcr.solve(Variant(3, rule(line))).win_probability.tolist() == approx(chances, abs=5e-5)


def test_where_the_compiled_form_differs_the_plain_one_is_played(monkeypatch):
    game = Variant(3, rule(HALVES))
    same = Variant(3, rule(f"if throw.H == 3: k = table.center // 2 ** table.seat; {TAKE}"))
    monkeypatch.setattr(_variant_graph, "_QUICKER_PLAIN", 0)
    for engine in (lambda g: lcr.record_games(g, games=100, rng=1), lcr.length_distribution):
        with pytest.warns(UserWarning, match=r"plain Python.*HHH from the position \(") as caught:
            assert engine(game).equals(engine(same))
        assert len(caught) == 1


def test_a_difference_that_the_sample_missed_is_still_met_when_it_fails(monkeypatch):
    wraps = rule("if throw.C == 2: table.direction = 1 if table.center * 2**62 * 4 else 7")
    game = Variant(3, wraps, chips=2)
    row = row_of(game, State((2, 2, 2)))
    monkeypatch.setattr(_compiled_turn, "sample_turns", lambda *_: [Turn(row, "HH", row)])
    monkeypatch.setattr(_variant_graph, "_QUICKER_PLAIN", 0)
    for engine in (lambda g: lcr.record_games(g, games=100, rng=1).turns, lcr.length_distribution):
        with pytest.warns(UserWarning, match="compiled form differs"):
            assert engine(game).head(20).tolist() == approx(engine(Game(3, chips=2))[:20].tolist())


def test_a_mistake_names_the_throw_as_thrown_though_the_rule_changed_it(monkeypatch):
    game = Variant(2, rule("if throw.C: throw.C = 0; table.center += 1"), chips=1, faces="CH")
    row = row_of(game, State((1, 1)))
    monkeypatch.setattr(_compiled_turn, "sample_turns", lambda *_: [Turn(row, "H", row)])
    monkeypatch.setattr(_variant_games, "_LOOK_AHEAD", 0)
    with pytest.raises(ValueError, match=r"made chips from nothing.*on the throw C from"):
        lcr.simulate(game, games=5)


def test_a_setting_that_is_named_like_a_field_is_never_stale():
    settings = ModuleType("settings")
    game = Variant(3, rule("table.winner = settings.winner", settings=settings), chips=1)
    for index in (0, 2):
        settings.winner = index
        assert lcr.simulate(game, games=5).wins[index + 1] == 5


NUMBERS = st.recursive(
    st.sampled_from(["table.center", "table.seat", "table.chips[0]", "throw.L", "throw.H", "2"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "(({} > 0) + ({} > 1))",
                "({} - {})",
                "({} // (1 + abs({})))",
                "(-{} % (2 + abs({})))",
                "int(8 * {} * 2 ** -abs({} % 3))",
                "({} * 3**39 * (7 + {}) % 5)",
                "(~{} + (1 << abs({}) % 3 * 40) % 7)",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)
ACTIONS = [
    "table.winner = {} % 3",
    "table.direction = 1 if {} > 1 else -1",
    f"k = min(table.center, {{}} % 2); {TAKE}",
]


@settings(max_examples=8, phases=[Phase.generate])
@given(NUMBERS, NUMBERS, st.sampled_from(ACTIONS))
def test_generated_rules_mean_the_same_everywhere(condition, number, action):
    turn = rule(f"if throw.C == 0 and {condition} % 2: {action.format(number)}")
    game = Variant(3, turn, chips=(2, 1, 1), max_dice=2, faces="LLCCRH")
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setattr(_variant_graph, "_QUICKER_PLAIN", 0)
        true = lcr.build_chain(WithLists(game))
        for result in lcr.build_chain(game), lcr.solve(game):
            assert result.win_probability.tolist() == approx(true.win_probability.tolist())
            assert result.mean_turns == approx(true.mean_turns)


@pytest.mark.parametrize(
    "number",
    [
        "table.chips.sum()",
        "table.chips.argmax()",
        "np.argmin(table.chips)",
        "(table.chips > 0).sum()",
        "np.count_nonzero(table.chips)",
        "np.flatnonzero(table.chips)[0]",
        "table.chips.nonzero()[0][-1]",
        "np.sort(table.chips)[1:].max()",
        "table.chips @ table.chips",
        "max(table.chips)",
        "table.chips[table.center > 0]",
        "table.lives[0]",
        "throw.count('C')",
    ],
)
def test_array_methods_work_and_give_plain_integers(number):
    turn = rule(f"assert type({number}) is int", "table.chips[:] = np.roll(table.chips, 1)")
    game = Variant(2, turn, chips=2, faces="C", memory={"lives": [1, 1]})
    assert [state.chips for state in lcr.transitions(game, State((2, 2)))] == [(2, 0)]


def test_a_throw_is_its_letters_in_any_order():
    asks = 'throw == "LHC" and throw != "HLL" and "CL" in throw and throw in ("CCC", "c.l")'
    game = Variant(3, rule(f"if {asks}: table.winner = 2"), faces="LCH")
    assert lcr.play(game, rolls="CHL").winner.tolist() == [3]
    with pytest.raises(ValueError, match="look for it in a tuple"):
        lcr.solve(Variant(3, rule('if throw in {"CLH"}: table.winner = 2')))


@pytest.mark.parametrize(
    ("turn", "words"),
    [
        (rule("global streak", "streak += 1", streak=0), "sets streak.*memory"),
        (rule("count()", before="def count():\n global n\n n = 1"), "sets n.*memory"),
        (rule("seen.append(1)", seen=[]), "changes seen.*memory"),
        (rule("odd[0] = throw.H", odd=np.zeros(1)), "changes odd.*memory"),
        (rule("S.n += 1", before="class S: n = 0"), "changes n.*memory"),
        (rule("turn.n = throw.H"), "changes .*memory"),
        (rule("if table.center == 6: np.random.random()"), "dice itself"),
        (rule("if table.center == 99: pick([1])", pick=random.choice), "dice itself"),
        (
            rule("import os", "if table.center > 5: table.direction = 1 - (os.urandom(1)[0] & 2)"),
            "two results.*dice itself",
        ),
        (rule("table.heat += 0.5"), "memory hold whole numbers"),
        (rule("table.chips[0] /= 7"), "memory hold whole numbers"),
        (rule("table.heat = 3 ** (30 + 2 * table.center)"), "OverflowError"),
        (rule("table.heat = table.center // table.chips[0]"), "ZeroDivisionError"),
        (rule("table.heat = (table.center // table.chips).max()"), "divide by zero"),
    ],
)
def test_every_engine_refuses_in_the_words_of_a_variant(turn, words):
    for engine in ENGINES:
        with pytest.raises(ValueError, match=f"^turn .*{words}") as caught:
            engine(Variant(3, turn, memory={"heat": 0}))
        assert "step" not in str(caught.value)


def test_an_enclosed_count_is_refused_too():
    count = 0

    def turn(table, throw):
        nonlocal count
        count += 1

    with pytest.raises(ValueError, match="sets count"):
        lcr.play(Variant(3, turn))


def test_a_partial_or_an_object_is_looked_into():
    class Counting:
        rolls = 0

        def __call__(self, table, throw):
            self.rolls += 1

    def noting(table, throw, notes):
        notes.append(throw.C)

    for turn, words in [(Counting(), "changes .*memory"), (partial(noting, notes=[]), "notes")]:
        with pytest.raises(ValueError, match=words):
            lcr.solve(Variant(2, turn))
    harmless = partial(lambda table, throw, move: move(table, throw), move=lcr.pay)
    assert lcr.solve(Variant(2, harmless)).win_probability[1] == approx(0.382, abs=1e-3)


def test_a_rule_that_never_acts_gets_one_warning():
    game = Variant(2, rule("if throw.C == 4: table.winner = 0"), chips=1)
    for engine in (lcr.solve, lcr.build_chain, lcr.play):
        with pytest.warns(UserWarning, match="made only the ordinary move") as caught:
            engine(game)
        assert len(caught) == 1
    with warnings.catch_warnings(action="error"):
        lcr.solve(Variant(2, rule(), chips=1))


def test_only_global_names_are_followed_into_the_compiler():
    scope = {"__name__": "notebook", "lcr": lcr}
    source = """
def pay(table, throw):
    lcr.pay(table, throw)
def streak(table, throw):
    pay(table, throw)
    table.streak = throw.C
"""
    exec(source, scope)
    records = lcr.record_games(Variant(3, scope["streak"], memory={"streak": 0}), games=99, rng=1)
    assert records.equals(lcr.record_games(Game(3), games=99, rng=1))


def with_an_unset_variable(refund=False):
    if refund:
        share = 2

    def turn(table, throw):
        lcr.pay(table, throw)
        if refund:
            table.center -= throw.C // share
            table.chips[table.seat] += throw.C // share

    return turn


def with_an_unset_field():
    @dataclass
    class Settings:
        pays: bool = True
        share: int = field(init=False)  # so that repr fails

    settings = Settings()
    return lambda table, throw: lcr.pay(table, throw) if settings.pays else None


@pytest.mark.parametrize("make", [with_an_unset_variable, with_an_unset_field])
def test_a_rule_may_reach_something_that_was_never_set(make):
    game, expected = Variant(3, make()), lcr.solve(Game(3)).win_probability.tolist()
    with pytest.warns(UserWarning, match="plain Python|only the ordinary move"):
        odds = [engine(game).win_probability.tolist() for engine in (lcr.solve, lcr.build_chain)]
        records = lcr.record_games(game, games=99, rng=1)
    assert odds == [approx(expected, abs=1e-11)] * 2
    assert records.equals(lcr.record_games(Game(3), games=99, rng=1))


def test_a_long_game_is_played_with_more_turns():
    game = Variant(2, lcr.pay, chips=40)
    for engine in (lcr.simulate, lcr.record_games):
        for each in (game, Game(2, chips=40)):
            with pytest.raises(ValueError, match=r"after 20 turns.*larger max_turns"):
                engine(each, games=3, max_turns=20)
    with pytest.raises(ValueError, match="max_turns must be a whole number"):
        lcr.play(game, max_turns=0)
    longest = lcr.record_games(game, games=3, rng=1).turns.max()
    assert lcr.simulate(game, games=3, rng=1, max_turns=longest).length_counts.index[-1] == longest


def test_a_notebook_shows_the_message_and_the_users_own_line(capsys):
    shell = InteractiveShell()
    source = "def unlucky(table, throw):\n    table.seat\n    table.center // 0\n"
    shell.run_cell(f"import lcrlib as lcr\n{source}lcr.solve(lcr.Variant(3, unlucky))")
    own_line, message = capsys.readouterr().out.strip().splitlines()
    assert own_line == "line 4: table.center // 0"
    assert message.startswith("ValueError: unlucky failed (ZeroDivisionError")
