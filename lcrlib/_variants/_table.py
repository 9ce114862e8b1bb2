"""The `table` and the `throw` that a variant's function is given in plain Python.

Every number that comes out of them is one of Python's own. NumPy's would give True for True + True,
and no error for a division by zero.
"""

from collections import Counter
from typing import Any

import numpy as np

NOT_YET = -(2**62)  # how table.winner is stored until a turn sets it; -1 would be the last index


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
        return array.view(Numbers) if array.ndim else array.item()
    return tuple(map(_plain, value)) if type(value) is tuple else value


def _check_whole(value: Any, name: str) -> None:
    if type(value) is not int and np.any(np.asarray(value) % 1):
        raise ValueError(f"{name} got {value}, but chips and memory hold whole numbers")


class Numbers(np.ndarray):
    """An array, such as `table.chips`, whose entries, methods and functions give plain numbers."""

    def __getitem__(self, index: Any) -> Any:
        value = super().__getitem__(int(index) if type(index) is bool else index)
        return value.item() if isinstance(value, np.generic) else value

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(value) is not int and self.dtype.kind == "i":
            _check_whole(value, "an entry")
        super().__setitem__(int(index) if type(index) is bool else index, value)

    def __getattribute__(self, name: str) -> Any:
        member = super().__getattribute__(name)
        if name.startswith("_") or not callable(member):
            return member
        return lambda *given, **named: _plain(member(*given, **named))

    def __array_wrap__(self, array: Any, *_: Any) -> Any:  # type: ignore[override]
        return _plain(array)

    def __array_function__(self, *call: Any) -> Any:  # type: ignore[override]
        return _plain(super().__array_function__(*call))


class Table:
    """Names for the places in a row of numbers. `not_yet` is what an unset winner reads as."""

    def __init__(self, row: np.ndarray, places: dict[str, Any], not_yet: int | None) -> None:
        vars(self).update(_row=row, _places=places, _not_yet=not_yet)

    def _place(self, name: str) -> Any:
        if name not in self._places:
            raise AttributeError(f"there is no {name}, only {', '.join(self._places)}")
        return self._places[name]

    def __getattr__(self, name: str) -> Any:
        if type(place := self._place(name)) is slice:
            return self._row[place].view(Numbers)
        value = self._row.item(place)
        return self._not_yet if name == "winner" and value == NOT_YET else value

    def __setattr__(self, name: str, value: Any) -> None:
        value = NOT_YET if name == "winner" and value is None else value
        _check_whole(value, f"table.{name}")
        self._row[self._place(name)] = value


def _dice_in(text: str) -> Counter[str]:
    return Counter(text.upper().replace(".", "H"))


class Throw(str):
    """A count of each face. It is also the throw's letters, which compare in any order."""

    def __new__(cls, counts: dict[str, int]) -> "Throw":
        letters = dict.fromkeys(["H", *counts])
        throw = super().__new__(cls, "".join(face * counts[face] for face in letters))
        vars(throw).update(counts)
        return throw

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"there is no {name}, only {', '.join(vars(self))}")

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self, name)  # so that a misspelling is named
        _check_whole(value, f"throw.{name}")
        vars(self)[name] = int(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and _dice_in(self) == _dice_in(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __contains__(self, dice: Any) -> bool:
        return _dice_in(dice) <= _dice_in(self)

    def __hash__(self) -> int:
        raise TypeError('a throw has no order, so look for it in a tuple, such as ("HLC", "CCC")')


def pay(table: Any, throw: Any) -> None:
    """Make the ordinary move, in the `turn` of a `Variant`.

    Each L passes a chip to the previous index and each R to the next, whichever way play goes.
    Each C puts one in the center.

    Examples
    --------
    >>> import lcrlib as lcr
    >>> lcr.solve(lcr.Variant(2, pay)).win_probability.round(3).tolist()
    [0.382, 0.618]
    """
    chips, seat = table.chips, table.seat
    chips[seat] -= throw.L + throw.C + throw.R
    chips[seat - 1] += throw.L
    chips[seat + 1 - len(chips)] += throw.R  # counted from the end, so the last seat pays the first
    table.center += throw.C
