"""Games played one at a time by the compiled `take_turn`, for house rules and for records.

The dice come ready thrown, as running totals of codes. A face's code has a 1 in one byte of a
64-bit word, so the difference of two totals counts every face of a throw, and the carries cancel.
"""

from collections.abc import Callable, Iterator
from itertools import accumulate
from threading import Event
from typing import NamedTuple

import numpy as np

from lcrlib._dice import Faces, face_chances
from lcrlib._engines._house_turn import NEVER, PLAYING, HouseRules, Seats, take_turn
from lcrlib._engines._jit import kernel, record_type
from lcrlib._engines.simulation._chunks import Simulator, Tally, stream
from lcrlib._moves import OUT, nearest_in
from lcrlib._rules import Opening, passes_of

_NOISE = 2**17  # random bytes drawn at a time; changing it changes which games a seed gives


RECORD = record_type(winner="i8", turns="i8", rolls="i8", final_chips="i8", was_broke="?")
_PLACE = record_type(game="i8", seat="i8", holders="i8")


@kernel
def _count_sides(noise: np.ndarray, codes: np.ndarray, totals: np.ndarray) -> int:
    """Throw a die for each byte. One whose code is 0 would load the die, and is passed over."""
    dice, total = np.uint64(0), 0
    for byte in noise:
        total += codes[byte]
        dice += np.uint64(codes[byte] != 0)
        totals[dice] = total
    return int(dice)


@kernel
def _count_chances(noise: np.ndarray, cuts: np.ndarray, totals: np.ndarray) -> int:
    """Throw a die for each 32-bit word. `cuts` are the words at which the next face begins."""
    for die in range(len(noise)):
        face = 0
        for cut in cuts:
            face += int(noise[die] >= cut)
        totals[die + 1] = totals[die] + (1 << 8 * face)
    return len(noise)


def thrown_dice(faces: Faces, seed: int, index: int) -> Iterator[np.ndarray]:
    """The running totals of one batch of dice after another, starting from 0."""
    chances, bits, totals = face_chances(faces), stream(seed, index), np.zeros(_NOISE + 1, np.int64)
    count: Callable[..., int]
    if isinstance(faces, str):
        codes = [1 << 8 * list(chances).index(face) for face in faces] * (256 // len(faces))
        count, word, table = _count_sides, "u1", np.pad(codes, (0, 256 - len(codes)))
    else:
        cuts = [round(chance * 2**32) for chance in accumulate(chances.values())]
        count, word, table = _count_chances, "<u4", np.array(cuts[:-1])
    while True:
        noise = bits.random_raw(_NOISE // 8).astype("<u8", copy=False).view(word)
        yield totals[: count(noise, table, totals) + 1]


class Games(NamedTuple):
    """The games of one chunk, which can be put down and taken up at any turn."""

    dealt: Seats  # the table at the start
    first_seat: int
    opening: bool  # whether L is held on the first turn
    max_dice: int
    table: Seats
    broke: np.ndarray  # [seat]: whether it has had no chips at the end of a turn
    place: np.ndarray  # [0]: the game being played, its next seat and its count of holders
    records: np.ndarray
    # If it has rows, games are cut short after that many turns. [turn, seat, power]: the change
    # in the sum of the stacks, and of their squares.
    changes: np.ndarray


class OneByOne(Simulator):
    _slowness = 32
    changes = np.zeros((0, 0, 0), np.int64)  # see `Games`

    def records(
        self, games: int, seed: int, index: int, stop: Event | None, detailed: bool = True
    ) -> np.ndarray | None:
        """Play one chunk and return a RECORD of each game, or None if `stop` is set first.

        Unless it is `detailed`, `was_broke` may be left out.
        """
        game, state = self.game, self.state
        passes, everyone = passes_of(state), range(game.players)
        neighbours = ([nearest_in(passes, seat, way) for seat in everyone] for way in (-1, 1))
        seats = state.chips, passes, *neighbours
        kinds = np.int64, np.int64, np.uint32, np.uint32  # unsigned seats need no test of sign
        chunk = Games(
            dealt=Seats(*map(np.array, seats, kinds)),
            first_seat=state.seat - 1,
            opening=isinstance(state, Opening),
            max_dice=game.max_dice,
            table=Seats(*map(np.array, seats, kinds)),
            broke=np.zeros(game.players, bool),
            place=np.zeros(1, _PLACE),
            records=np.zeros(games, RECORD),
            changes=self.changes,
        )
        dice = thrown_dice(game.faces, seed, index)
        while chunk.place[0].game < games:
            if stop and stop.is_set():
                return None
            _play_games(chunk, HouseRules.of(game), next(dice))
        return chunk.records

    def tally(self, games: int, seed: int, index: int, stop: Event | None) -> Tally | None:
        records = self.records(games, seed, index, stop, detailed=False)
        if records is None:
            return None
        wins = np.bincount(records["winner"], minlength=self.game.players + 1)
        lengths = np.bincount(records["turns"])
        (seen,) = lengths.nonzero()
        return Tally(games, wins[1:], int(records["rolls"].sum()), seen, lengths[seen])


class Finished(OneByOne):
    """A start at which the game is already over."""

    def records(self, games: int, *_: object, **__: object) -> np.ndarray:
        winner, chips = self.state.winner, self.state.chips
        final_chips = chips[winner - 1] if winner else 0
        return np.array([(winner, 0, 0, final_chips, False)], RECORD).repeat(games)


@kernel
def _add_stacks(table: Seats, seat: int, changes: np.ndarray, sign: int) -> None:
    """Add or take away the stacks that a turn touches, each once."""
    previous, following = np.int64(table.before[seat]), np.int64(table.after[seat])
    for place, counted in (
        (seat, True),
        (previous, previous != seat),
        (following, following != previous),
    ):
        if counted:
            changes[place, 0] += sign * table.chips[place]
            changes[place, 1] += sign * table.chips[place] ** 2


@kernel
def _play_middle_game(chunk: Games, out_after: int, totals: np.ndarray, used: int) -> int:
    """Play under `out_after` while three or more seats hold chips. Return the dice used.

    Then no turn can end the game, and a roller's neighbours are two other seats. So the stacks
    that one turn hands to the next can stay in registers, as in `take_turn` they cannot.
    """
    chips, passes, before, after = chunk.table
    place, record = chunk.place[0], chunk.records[chunk.place[0].game]
    seat, holders, turns, rolls = np.uint64(place.seat), place.holders, record.turns, record.rolls
    previous, last = np.uint64(before[seat]), len(totals) - chunk.max_dice
    own, behind = chips[seat], chips[previous]
    while holders > 2 and used < last:
        following, dice = np.uint64(after[seat]), min(own, chunk.max_dice)
        throw = totals[np.uint64(used + dice)] - totals[np.uint64(used)]
        left, right, hold = throw & 0xFF, throw >> 16 & 0xFF, throw >> 24 & 0xFF
        used, turns, rolls = used + dice, turns + 1, rolls + min(own, 1)
        kept, ahead = own - dice + hold, chips[following]
        holders -= min(behind, 1) + min(own, 1) + min(ahead, 1)
        behind, ahead = behind + left, ahead + right
        holders += min(behind, 1) + min(kept, 1) + min(ahead, 1)
        chips[previous] = behind
        chunk.broke[seat] |= kept == 0
        passed = 0
        if out_after:
            passes[seat] = passed = (passes[seat] + 1) * int(own == 0)
            passes[previous] *= int(left == 0)
        if kept + out_after - passed == 0:  # it has no chips, and no passes to spare
            chips[seat], passes[seat] = 0, OUT
            after[previous], before[following] = following, previous
        else:
            previous, behind = seat, kept
        seat, own = following, ahead
    chips[previous], chips[seat] = behind, own
    passes[seat] *= int(own == 0)
    place.seat, place.holders = seat, holders
    record.turns, record.rolls = turns, rolls
    return used


@kernel
def _play_on(
    chunk: Games, rules: HouseRules, totals: np.ndarray, used: int, limit: int, lefts: int
) -> int:
    """Play one game up to turn `limit`, its end, or the last of the dice. Return the dice used.

    `lefts` masks the count of L's, and is 0 when they are held.
    """
    table, chips, broke, most = chunk.table, chunk.table.chips, chunk.broke, chunk.max_dice
    place, record = chunk.place[0], chunk.records[chunk.place[0].game]
    seat, holders, winner = place.seat, place.holders, PLAYING
    turns, rolls = record.turns, record.rolls
    while winner == PLAYING and turns != limit:
        roller = seat & 0xFFFF  # the mask shows the compiler that it is not negative
        turns += 1
        # Two calls, so that the compiler makes a short version for the many passes.
        if chips[roller] == 0:
            seat, holders, winner = take_turn(table, roller, holders, (0, 0, 0), rules)
            continue
        dice = min(chips[roller], most)
        throw = totals[np.uint64(used + dice)] - totals[np.uint64(used)]
        moves = throw & lefts, throw >> 8 & 0xFF, throw >> 16 & 0xFF
        seat, holders, winner = take_turn(table, roller, holders, moves, rules)
        broke[roller] |= chips[roller] == 0
        used, rolls = used + dice, rolls + 1
        if used + most >= len(totals):
            break
    place.seat, place.holders = seat, holders
    record.winner, record.turns, record.rolls = winner, turns, rolls
    return used


@kernel
def _play_games(chunk: Games, rules: HouseRules, totals: np.ndarray) -> None:
    """Play until the records are full or the dice in `totals` run low."""
    table, dealt, place = chunk.table, chunk.dealt, chunk.place[0]
    used, seats, watched = 0, range(len(table.chips)), len(chunk.changes)
    while place.game < len(chunk.records) and used + chunk.max_dice < len(totals):
        record = chunk.records[place.game]
        turn = record.turns
        if turn == 0:
            place.seat, place.holders = chunk.first_seat, 0
            for seat in seats:
                table.chips[seat], table.passes[seat] = dealt.chips[seat], dealt.passes[seat]
                table.before[seat], table.after[seat] = dealt.before[seat], dealt.after[seat]
                place.holders += int(dealt.chips[seat] > 0)
        elif place.holders > 2 and rules.out_after != NEVER and not watched:
            used = _play_middle_game(chunk, rules.out_after, totals, used)
            continue
        roller, lefts = place.seat, 0 if turn == 0 and chunk.opening else 0xFF
        if watched:
            _add_stacks(table, roller, chunk.changes[turn], -1)
        used = _play_on(chunk, rules, totals, used, turn + 1 if turn == 0 or watched else -1, lefts)
        if watched:
            _add_stacks(table, roller, chunk.changes[turn], 1)
        if turn == 0:
            for seat in seats:
                chunk.broke[seat] = table.chips[seat] == 0
        if record.winner > 0:
            record.final_chips = table.chips[record.winner - 1]
            record.was_broke = chunk.broke[record.winner - 1]
        if record.winner != PLAYING or record.turns == watched:
            place.game += 1
