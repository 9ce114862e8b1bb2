"""A compiled search for the states that a game can reach, for house rules and variants alike.

A state is a *row* of small integers, padded to whole 64-bit words so that it is hashed and compared
a word at a time. The search is breadth first, in batches: a batch of rows is copied once for each
throw, the game plays those throws on the copies, and a hash table numbers the results.
"""

from array import array
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from lcrlib._dice import Faces, face_chances, throws
from lcrlib._engines._jit import kernel
from lcrlib._progress import progress

_BATCH = 2**17  # entries of rows, so that a batch stays in the cache and Ctrl-C gets through


@kernel
def _number(
    new: np.ndarray, known: np.ndarray, count: int, slots: np.ndarray, numbers: np.ndarray
) -> int:
    """Number the `new` rows, adding to the `count` that are `known`. Return the new count.

    `slots` is a hash table of numbers plus one, whose size is a power of two.
    """
    words, mask = new.shape[1], np.uint64(len(slots) - 1)
    for i in range(len(new)):
        code = np.uint64(0)
        for word in range(words):
            code = (code ^ new[i, word]) * np.uint64(0x9E3779B97F4A7C15)
            code ^= code >> np.uint64(32)
        numbers[i] = (code * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
    for i in range(len(new)):
        slot = np.uint64(numbers[i])
        while slots[slot]:
            differences = np.uint64(0)
            for word in range(words):
                differences |= known[np.uint64(slots[slot] - 1), word] ^ new[i, word]
            if not differences:
                break
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            for word in range(words):
                known[count, word] = new[i, word]
            slots[slot] = count = count + 1
        numbers[i] = slots[slot] - 1
    return count


class _Known:
    """The rows found so far, in the order of their numbers."""

    def __init__(self, like: np.ndarray) -> None:
        self.rows, self.count, self.slots = like[:0], 0, np.zeros(0, np.int32)

    def number(self, new: np.ndarray) -> np.ndarray:
        if self.count + len(new) > len(self.rows):  # make room, and hash the old rows again
            old, room = self.rows[: self.count], 1 << (self.count + len(new)).bit_length()
            self.rows, self.count = np.empty((room, new.shape[1]), new.dtype), 0
            self.slots = np.zeros(2 * room, np.int32)
            self.number(old)
        numbers = np.empty(len(new), np.int32)
        words = new.view(np.uint64), self.rows.view(np.uint64)
        self.count = _number(*words, self.count, self.slots, numbers)
        return numbers


def search(
    starts: np.ndarray,
    hands: Sequence[tuple[Faces, int]],
    hands_of: Callable[[np.ndarray], np.ndarray],
    play: Callable[[np.ndarray, np.ndarray], None],
    check: Callable[[np.ndarray, int], None],
) -> tuple[np.ndarray, sparse.csr_array, np.ndarray]:
    """Return every row that can be reached, the moves between them, and the numbers of `starts`.

    A *hand* is so many dice of one kind. `hands_of(rows)` says which each row throws, or -1 if it
    is over, and `play(rows, counts)` plays a throw on each, in place. `check(rows, moves)` may
    stop the search, given what has been found so far.
    """
    tables, letters = [*(throws(*hand) for hand in hands), {}], face_chances(hands[0][0])
    counts = np.array([[*map(throw.count, letters)] for table in tables for throw in table])
    shares = np.array([chance for table in tables for chance in table.values()], float)
    ways, width = np.array([len(table) for table in tables]), starts.shape[1]
    starts = np.ascontiguousarray(np.pad(starts, [(0, 0), (0, -width % (8 // starts.itemsize))]))
    known = _Known(starts)
    numbers, done = known.number(starts), 0
    first, targets, chances = array("i", [0]), array("i"), array("d")  # these grow without a copy
    with progress("Listing states", None) as advance:
        while done < known.count:
            rows = known.rows[done : known.count][: 1 + _BATCH // (width * ways.max())]
            hand = hands_of(rows[:, :width])
            sizes, ends = ways[hand], ways[hand].cumsum()
            thrown = np.arange(ends[-1]) + np.repeat(ways.cumsum()[hand] - ends, sizes)
            following = np.repeat(rows, sizes, axis=0)
            play(following[:, :width], counts.take(thrown, axis=0))
            first.frombytes((len(targets) + ends).astype(np.int32).tobytes())
            targets.frombytes(known.number(following).tobytes())
            chances.frombytes(shares[thrown].tobytes())
            done += len(rows)
            check(known.rows[: known.count, :width], len(targets))
            advance(len(rows))
    moves = sparse.csr_array((done, done))  # filled in place, to spare a copy
    moves.indptr, moves.indices, moves.data = map(np.asarray, (first, targets, chances))
    return known.rows[:done, :width], moves, numbers
