"""The throws of a real game, read as people type them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from lcrlib._dice import face_chances
from lcrlib._limits import counted
from lcrlib._rules import Opening, State

_SIGNS = dict.fromkeys(".•·●", "H") | dict.fromkeys("*★☆⭐", "C") | {"…": "HHH"}
_IGNORED = dict.fromkeys(" ,-\ufe0f", "")  # the last makes a star an emoji
_AS_LETTERS = str.maketrans(_SIGNS | _IGNORED)


def typed_turns(game: Any, state: State, table: Any, rolls: Any, left: str) -> Iterator[str]:
    """Each turn's throw, with the passes filled in. The caller plays each on `table` in turn."""
    if isinstance(rolls, str):
        rolls = re.split(r"[\s,;]+", rolls)
    if not isinstance(rolls, Iterable):
        raise TypeError(f'rolls must be a list of throws, such as ["LCH", "RR."]; got {rolls!r}')
    chances, holding = face_chances(game.faces), isinstance(state, Opening)
    sides = str.maketrans("LR", "RL" if left == "next" else "LR")
    # The passes in a trace are empty, or missing if it was read from CSV.
    typed = [str(roll) for roll in rolls if pd.isna(roll) is not True and str(roll).strip()]
    for number, text in enumerate(typed, 1):
        while table.winner is None and not table.chips[table.seat - 1]:
            holding = False
            yield ""
        if table.winner is not None:
            raise ValueError(f"rolls: throw {number}, {text!r}, comes after the game is over")
        throw = text.strip().translate(_AS_LETTERS).upper().translate(sides)
        held = table.chips[table.seat - 1]
        dice = min(held, game.max_dice)
        strange = [face.translate(sides) for face in throw if not chances.get(face)]
        if strange or len(throw) != dice:
            found = f"shows {counted(len(throw), 'die', 'dice')}"
            if strange:
                found = f"shows {strange[0]!r}, which is not on this die"
            raise ValueError(
                f"rolls: throw {number}, {text!r}, {found}. It is the turn of seat {table.seat}, "
                f"who has {counted(held, 'chip', 'chips')} and so {counted(dice, 'die', 'dice')}. "
                f"Check the throws before it too, and that L passes to the {left} seat."
            )
        yield throw.replace("L", "H") if holding else throw
        holding = False
