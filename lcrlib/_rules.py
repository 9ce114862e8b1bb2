"""A game's rules and positions, and the checks on them."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, TypeGuard

import numpy as np

from lcrlib._dice import Faces, holding_left, read_die
from lcrlib._limits import MAX_CHIPS, MAX_DICE, MAX_PLAYERS, counted, whole
from lcrlib._moves import OUT, ChipGame, move, nearest_in

MAX_OUT_AFTER = 1_000


def _stacks(chips: Any) -> tuple[int, ...]:
    if isinstance(chips, str | bytes | Mapping | Set) or not isinstance(chips, Iterable):
        raise TypeError(f"chips must be a sequence of whole numbers, one per seat; got {chips!r}")
    return tuple(whole("each entry of chips", stack, 0, MAX_CHIPS) for stack in chips)


@dataclass(frozen=True)
class Game(ChipGame):
    """The rules of one game. Seats are 1..players in turn order.

    Parameters
    ----------
    players : int
        The number of seats.
    chips : int or sequence of int
        The starting stack of every seat, or one stack per seat.
    max_dice : int
        A seat rolls one die per chip, up to this many.
    faces : str or mapping
        A letter for each side of the die, or each letter's chance as a float or a Fraction.
        L passes a chip to the previous seat, R to the next, C to the center, and H (or ".")
        holds it. There must be a C.
    modified_start : bool
        Whether L counts as H on the opening turn.
    dot_to_win : bool
        A house rule: holding every chip is not enough, and a seat wins only by then throwing H
        on all its dice. If the last chip goes to the center, nobody wins.
    out_after : int, optional
        A house rule: a seat that ends its turn with no chips, having passed this many turns in a
        row, is out for good, and the table closes up. With 0, it is out on losing its last chip.

    Examples
    --------
    >>> Game(3, chips=[4, 1, 2], faces="lcr.")
    Game(players=3, chips=(4, 1, 2), max_dice=3, faces='LCRH', modified_start=False)
    >>> Game(3).stacks
    (3, 3, 3)
    >>> print(Game(5, faces={"L": 0.2, "C": 0.1, "R": 0.15, "H": 0.55}).faces)
    L=0.2 C=0.1 R=0.15 H=0.55
    """

    players: int
    _: KW_ONLY
    chips: int | Sequence[int] = 3
    max_dice: int = 3
    faces: Faces = "LCRHHH"
    modified_start: bool = False
    dot_to_win: bool = False
    out_after: int | None = None

    def __post_init__(self) -> None:
        players = whole("players", self.players, 2, MAX_PLAYERS)
        if isinstance(self.chips, Iterable) and not isinstance(self.chips, str):
            stacks = _stacks(self.chips)
        else:
            stacks = (whole("chips", self.chips, 1, MAX_CHIPS),) * players
        if len(stacks) != players:
            raise ValueError(
                f"chips must be one number, or one for each of the {players} players; "
                f"got {len(stacks)} stacks"
            )
        if sum(stacks) > MAX_CHIPS:
            raise ValueError(f"chips must come to at most {MAX_CHIPS:,}; got {sum(stacks):,}")
        if sum(stack > 0 for stack in stacks) < 2:
            raise ValueError("chips must give at least two seats a chip, or there is no game")
        for name in ("modified_start", "dot_to_win"):
            if not isinstance(flag := getattr(self, name), bool | np.bool_):
                raise TypeError(f"{name} must be True or False; got {flag!r}")
        # The fields are frozen, so their tidied values go in through vars.
        if self.out_after is not None:
            vars(self).update(out_after=whole("out_after", self.out_after, 0, MAX_OUT_AFTER))
        vars(self).update(
            players=players,
            chips=stacks[0] if len(set(stacks)) == 1 else stacks,
            max_dice=whole("max_dice", self.max_dice, 1, MAX_DICE),
            faces=read_die(self.faces),
            modified_start=bool(self.modified_start),
            dot_to_win=bool(self.dot_to_win),
        )

    def _start_at(self, state: Any, name: str = "start") -> "State":
        if state is None and name == "start":
            return (Opening if self.modified_start else State)(self.stacks, 1)
        check_state(self, state, name)
        if isinstance(state, Opening):
            return state
        declared = state.winner if isinstance(state, HouseState) else None
        return self._state(state.chips, state.seat, passes_of(state), declared)

    def _dice(self, state: "State") -> tuple[Faces, int]:
        faces, dice = super()._dice(state)
        return holding_left(faces) if isinstance(state, Opening) else faces, dice

    def _after(self, state: "State", throw: str) -> "State":
        roller = state.seat - 1
        if self.dot_to_win or self.out_after is not None:
            return self._after_house_rules(state, roller, throw)
        following = state.seat % self.players
        chips = move(state.chips, roller, roller - 1, following, throw)
        return unchecked_state(chips, following + 1)

    def _after_house_rules(self, state: "State", roller: int, throw: str) -> "State":
        passes = list(passes_of(state))
        previous, following = nearest_in(passes, roller, -1), nearest_in(passes, roller, 1)
        chips = move(state.chips, roller, previous, following, throw)
        if self.out_after is not None:
            for seat in (previous, following):
                passes[seat] = 0 if chips[seat] else passes[seat]
            passes[roller] = 0 if throw else passes[roller] + 1
            if not chips[roller] and passes[roller] >= self.out_after:
                passes[roller] = OUT
        declared = None if any(chips) else 0
        if set(throw) == {"H"} and chips[roller] == sum(chips):
            declared = state.seat
        return self._state(chips, following + 1, tuple(passes), declared)

    def _state(self, chips: tuple, seat: int, passes: tuple, declared: int | None) -> "State":
        """A plain `State` wherever one says it all. `declared` is the winner under dot_to_win."""
        plain = unchecked_state(chips, seat)
        if any(passes) or (self.dot_to_win and max(chips) == sum(chips)):
            return HouseState(chips, seat, passes, declared if self.dot_to_win else plain.winner)
        return plain

    def _description(self) -> dict[str, str]:
        phrases = super()._description()
        phrases["start"] = "modified start" if self.modified_start else "ordinary start"
        if self.dot_to_win:
            phrases["dot_to_win"] = "dot to win"
        if self.out_after is not None:
            passes = f"out after {counted(self.out_after, 'pass', 'passes')}"
            phrases["out_after"] = passes if self.out_after else "out on the last chip"
        return phrases

    def __repr__(self) -> str:
        unused = {"dot_to_win", "out_after"} - set(house_rules(self))
        names = (field.name for field in fields(self) if field.name not in unused)
        return f"Game({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


def house_rules(game: Game) -> list[str]:
    """The names of the house rules in force."""
    in_force = {"dot_to_win": game.dot_to_win, "out_after": game.out_after is not None}
    return [name for name in in_force if in_force[name]]


def has_box_rules(game: Any) -> TypeGuard[Game]:
    return isinstance(game, Game) and not house_rules(game)


@dataclass(frozen=True, slots=True)
class State:
    """A position: the chips of every seat, and the seat (from 1) whose turn it is.

    Examples
    --------
    >>> print(State(chips=(2, 3, 1), seat=1))
    (2,3,1;1)
    >>> State((0, 4, 0), 2).winner
    2
    """

    chips: tuple[int, ...]
    seat: int = 1

    def __post_init__(self) -> None:
        chips = _stacks(self.chips)
        if len(chips) < 2 or not any(chips):
            raise ValueError(f"chips must list two or more seats and hold a chip; got {chips}")
        object.__setattr__(self, "chips", chips)
        object.__setattr__(self, "seat", whole("seat", self.seat, 1, len(chips)))

    @property
    def winner(self) -> int | None:
        """The seat that holds every chip in play, or None while the game goes on."""
        most = max(self.chips)
        return self.chips.index(most) + 1 if most == sum(self.chips) else None

    def __str__(self) -> str:
        return f"({','.join(map(str, self.chips))};{self.seat})"


class Opening(State):
    """The first position of a game with the modified start.

    The same chips can come round again under the ordinary rule, so it is a state of its own.
    """

    __slots__ = ()

    def __str__(self) -> str:
        return f"{super().__str__()}*"


class ExtendedState(State):
    """A position that may be more than its chips and its roller.

    One that adds nothing prints as a plain `State` does, and is equal to that state.
    """

    __slots__ = ()

    def __post_init__(self) -> None:
        """Only the library makes these, and the last chip may be gone."""

    def _added(self) -> tuple:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State) or isinstance(other, Opening):
            return False
        added = other._added() if isinstance(other, ExtendedState) else ()
        return (self.chips, self.seat, self._added()) == (other.chips, other.seat, added)

    def __hash__(self) -> int:
        return hash((self.chips, self.seat, *self._added()))


@dataclass(frozen=True, slots=True, eq=False)
class HouseState(ExtendedState):
    """A position under a house rule.

    Attributes
    ----------
    passes : tuple of int
        How many turns in a row each seat has passed, or -1 if it is out.
    winner : int or None
        None while play goes on; then a seat, or 0 for nobody.
    """

    passes: tuple[int, ...] = ()
    winner: int | None = None  # type: ignore[assignment]

    def _added(self) -> tuple:
        return () if self.winner is None and not any(self.passes) else (self.passes, self.winner)

    def __str__(self) -> str:
        stacks = (
            "out" if passes == OUT else f"{chips}{'′' * passes}"
            for chips, passes in zip(self.chips, self.passes, strict=True)
        )
        ending = "" if self.winner is None else f" won by {self.winner or 'nobody'}"
        return f"({','.join(stacks)};{self.seat}){ending}"


def passes_of(state: State) -> tuple[int, ...]:
    return state.passes if isinstance(state, HouseState) else (0,) * len(state.chips)


def unchecked_state(chips: tuple[int, ...], seat: int) -> State:
    """Make a state that is valid by construction, many times faster than `State` does."""
    state = object.__new__(State)
    object.__setattr__(state, "chips", chips)
    object.__setattr__(state, "seat", seat)
    return state


def check_game(game: Game) -> None:
    if not isinstance(game, Game):
        raise TypeError(f"game must be a Game, such as Game(players=5); got {game!r}")


def check_box_rules(game: Game, what: str, instead: str) -> None:
    """Refuse, by name, the house rules that `what` cannot honour."""
    check_game(game)
    if names := house_rules(game):
        raise ValueError(f"{what} cannot honour {' or '.join(names)}; use {instead}")


def check_stacks(stacks: tuple[int, ...], state: Any, name: str) -> None:
    """Refuse a state that does not fit a game which began with `stacks`."""
    if not isinstance(state, State):
        raise TypeError(f"{name} must be a State, such as State((2, 3, 1), seat=1); got {state!r}")
    if len(state.chips) != len(stacks):
        raise ValueError(
            f"{name} must have one stack for each of the {len(stacks)} players; "
            f"got {len(state.chips)} stacks"
        )
    if sum(state.chips) > sum(stacks):
        raise ValueError(
            f"{name} must hold at most the game's {sum(stacks)} chips; got {sum(state.chips)}"
        )


def check_state(game: Game, state: State, name: str) -> None:
    check_stacks(game.stacks, state, name)
    if isinstance(state, HouseState):
        allowed = {0} if game.out_after is None else {OUT, 0, *range(game.out_after)}
        if set(state.passes) - allowed or (state.winner == 0 and not game.dot_to_win):
            raise ValueError(f"{name} must be possible under this game's house rules; got {state}")
    elif isinstance(state, ExtendedState):
        raise ValueError(f"{name} must be a state of a Game, not of a Variant; got {state}")
