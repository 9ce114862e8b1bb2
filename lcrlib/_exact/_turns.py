"""Exact answers that depend on the turn: all layers stepped together, one turn at a time."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache, partial
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from lcrlib._exact import _layers
from lcrlib._limits import MAX_TURNS, require_memory, whole
from lcrlib._results import seat_index
from lcrlib._rules import Game, State, faces_at, first_state, transitions
from lcrlib._states import states_up_to
from lcrlib._support._progress import progress

_TAIL = 1e-13  # the length distribution stops when less than this is still in play
_DROPPED = 1e-20  # a layer that holds less is not followed


class _Turn(NamedTuple):
    ended: float  # P(the game ends on this turn)
    dice: float  # the mean number of dice thrown; a finished game throws none
    playing: float  # P(the game goes on)


def _play_turns(game: Game, state: State, turns: int | None, what: str) -> Iterator[_Turn]:
    """Yield the first `turns` turns from an unfinished state; with None, go on for ever."""
    players, top = game.players, sum(state.chips)
    bottom = max(0, top - turns * game.max_dice - 1) if turns else 0
    states = states_up_to(players, top) - states_up_to(players, bottom)
    require_memory(what, states, states // players * (3 * 8 + _layers.LAYOUT_BYTES))
    chances = _layers.roll_chances(game, top)
    layout = cache(partial(_layers.layout, game))

    def spread(sources: Mapping[State, Fraction]) -> dict[int, np.ndarray]:
        layers = {
            total: np.zeros(len(layout(total).dice)) for total in {sum(s.chips) for s in sources}
        }
        for source, chance in sources.items():
            layers[sum(source.chips)][_layers.locate(layout(sum(source.chips)), source)] = chance
        return layers

    # The plain rules play the first turn, which may have a rule of its own.
    now = spread(transitions(game, state))
    dice = float(min(state.chips[state.seat - 1], game.max_dice))
    for number in count(1):
        ended = playing = 0.0
        for total, mass in list(now.items()):
            ended += mass[layout(total).finished].sum()
            mass[layout(total).finished] = 0
            playing += (held := mass.sum())
            if held < _DROPPED:
                del now[total]
        yield _Turn(ended, dice, playing)
        if number == turns:
            return
        dice, after = 0.0, {}
        for total, mass in now.items():
            dice += (mass * layout(total).dice).sum()
            for lower in range(total, 0, -1)[: game.max_dice + 1]:
                if lower not in after:
                    after[lower] = np.zeros(len(layout(lower).dice))
                _layers.add_turn(chances, layout(total), mass, layout(lower), after[lower])
        now = after


def ordinary_lengths(game: Game, start: State | None) -> pd.Series:
    state = first_state(game, start)
    chances = {0: 1.0} if state.winner else {}
    if not state.winner:
        with progress("Following every game", 1) as advance:
            shown = 0.0
            for number, turn in enumerate(_play_turns(game, state, None, "length_distribution"), 1):
                chances[number] = turn.ended
                if turn.playing < _TAIL:
                    break
                # The last turn is not known in advance, so the bar closes in on its end.
                advance(part := (1 - shown) / (10 * game.players))
                shown += part
    return pd.Series(chances, name="probability").rename_axis("turns")


def ordinary_chips(game: Game, turns: int, start: State | None) -> pd.DataFrame:
    state, turns = first_state(game, start), whole("turns", turns, 1, MAX_TURNS)
    rows = [np.array(state.chips, float)]
    if state.winner or turns == 1:
        rows *= turns
    else:
        with progress("Following every game", turns) as advance:
            # By linearity, the mean number of dice thrown is all that is needed of a turn.
            for played, turn in enumerate(_play_turns(game, state, turns - 1, "expected_chips")):
                faces = game.faces if played else faces_at(game, state)
                left, center, right = (turn.dice * faces.count(f) / len(faces) for f in "LCR")
                roller, chips = (state.seat - 1 + played) % game.players, rows[-1].copy()
                chips[roller] -= left + center + right
                chips[roller - 1] += left
                chips[(roller + 1) % game.players] += right
                rows.append(chips.clip(0))
                advance(1)
    index = pd.RangeIndex(1, turns + 1, name="turn")
    return pd.DataFrame(rows, index=index, columns=seat_index(game.players))
