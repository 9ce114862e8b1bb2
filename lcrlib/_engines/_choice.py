"""Which engine does each task for each kind of game. This is the one place that decides."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any, TypeGuard

from lcrlib._rules import Game, house_rules
from lcrlib._variants._play import begin
from lcrlib._variants._variant import Variant

BOX, HOUSE, VARIANT, RULES = "a Game", "a Game with house rules", "a Variant", "Rules"

# Engines are named and not imported, so that a call loads only the one that it uses.
_ENGINES: dict[str, dict[tuple[str, ...], str]] = {
    "solve": {
        (BOX,): "exact._ordinary:solve_ordinary",
        (HOUSE, VARIANT, RULES): "exact._on_graphs:solve_on_graph",
    },
    "length_distribution": {
        (BOX,): "exact._ordinary:ordinary_lengths",
        (HOUSE, VARIANT, RULES): "exact._on_graphs:lengths_on_graph",
    },
    "expected_chips": {
        (BOX,): "exact._ordinary:ordinary_chips",
        (HOUSE,): "exact._on_graphs:chips_on_graph",
    },
    "a graph": {
        (HOUSE,): "exact._views:graph_of_game",
        (VARIANT, RULES): "exact._graphs:graph_of_rules",
    },
    "solve_seconds": {
        (BOX,): "exact._ordinary:ordinary_seconds",
        (HOUSE,): "exact._sizes:house_seconds",
        (VARIANT, RULES): "exact._graphs:rules_seconds",
    },
    "position_odds": {
        (BOX, HOUSE): "exact._positions:every_position",
        (VARIANT, RULES): "exact._positions:reachable_positions",
    },
    "build_chain": {(BOX,): "exact._large_chain:large_chain"},
    "simulate": {
        (BOX,): "simulation._lockstep:LockStep",
        (HOUSE,): "simulation._one_by_one:OneByOne",
        (VARIANT,): "simulation._compiled_turn:CompiledVariant",
        (RULES,): "simulation._state_counts:StateCounts",
    },
    "record_games": {
        (BOX, HOUSE): "simulation._one_by_one:OneByOne",
        (VARIANT,): "simulation._compiled_turn:CompiledVariant",
    },
    "simulate_chips": {
        (BOX,): "simulation._stacks:box_stacks",
        (HOUSE,): "simulation._stacks:house_stacks",
    },
}


@cache
def _load(engine: str) -> Any:
    return resolve_name(f"lcrlib._engines.{engine}")


def kind_of(game: Any) -> str:
    if isinstance(game, Game):
        return HOUSE if house_rules(game) else BOX
    return VARIANT if isinstance(game, Variant) else RULES


def has_box_rules(game: Any) -> TypeGuard[Game]:
    return kind_of(game) == BOX


def engine_for(task: str, game: Any) -> Callable[..., Any]:
    """The function or class that does `task` for `game`, or an error that says what it takes."""
    for kinds, engine in _ENGINES[task].items():
        if kind_of(game) in kinds:
            return _load(engine)
    taken = [kind for kinds in _ENGINES[task] for kind in kinds if kind != HOUSE]
    raise TypeError(f"for {task}, game must be {' or '.join(taken)}; got {game!r}")


def _is_over(game: Any, start: Any) -> bool:
    return kind_of(game) != RULES and begin(game, start, "an engine")[0].winner is not None


def simulator_for(task: str, game: Any, start: Any) -> Any:
    """The `Simulator` that plays the games of "simulate" or "record_games"."""
    simulator = engine_for(task, game)
    if _is_over(game, start):
        simulator = _load("simulation._one_by_one:Finished")
    return simulator(game, start)


def solve_seconds(game: Any, start: Any = None) -> float:
    """Roughly how long `solve` takes on one core; infinite if it is out of reach.

    This is a formula and not a timing, so every machine makes the same choices.

    Examples
    --------
    >>> solve_seconds(Game(5)) < 1 < solve_seconds(Game(9))
    True
    """
    return 0.0 if _is_over(game, start) else engine_for("solve_seconds", game)(game, start)
