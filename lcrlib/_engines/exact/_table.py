"""The halves of a turn, each cut into short parts and shared between threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import numpy as np

from lcrlib._engines.exact import _layers
from lcrlib._limits import cores
from lcrlib._moves import next_states
from lcrlib._rules import Game, State
from lcrlib._states import layer_size

_PART = 2**21  # views times throws: less is not worth handing to a thread
_SLICE = 2**23  # numbers in one call of NumPy, so that Ctrl-C gets through
_ROUNDOFF = float(np.finfo(float).eps) / 2


class Table:
    """Plays turns on the layers with up to `top` chips. `_layers` explains the arguments.

    How work is cut depends on its size alone, and sums are kept by part, so the result does not
    depend on the threads. `advance` is called between parts, to keep a progress bar alive.
    """

    def __init__(
        self, game: Game, top: int, pool: ThreadPoolExecutor, advance: Callable[[float], object]
    ) -> None:
        self.game, self.layout = game, _layers.layout(game, top)
        sizes = (layer_size(game.players, total) for total in range(top + 1))
        self.edges = np.cumsum([0, *sizes], dtype=np.int64)  # [total]: the views with fewer chips
        self._pool, self._advance = pool, advance
        throws = len(self.layout.throws)
        self._scratch = np.empty(max(throws, top + 1), np.int64), np.empty(throws)
        self._cut_for = (-1, -1)
        self._cut: tuple[int, ...] = ()
        # A turn with no chips has the kernels compiled here: Ctrl-C cannot stop another thread.
        self.roll(nothing := np.zeros(1), self.edges, 0, 0, 0)
        self.pass_on(nothing, self.edges, self.edges, 0, 0)

    def _cuts(self, low: int, high: int) -> tuple[int, ...]:
        """Where to cut the roll of some layers into parts of about equal work."""
        if self._cut_for != (low, high):
            parts = int(self.edges[high + 1] - self.edges[low]) * len(self.layout.throws) // _PART
            shares = np.linspace(0, 1, max(1, min(parts, 16), parts // 16) + 1)
            if self.game.players > 3:
                columns, head = self.layout.terms[2, : high + 2], high - np.arange(high + 1.0)
                # Under a column are about as many views as ways to share the other chips by three.
                rows = (head + 2) ** 3 - (head + 1 - high + low).clip(0) ** 3
                work = np.append(0, (rows * np.diff(columns)).cumsum())
                cuts = np.interp(shares * work[-1], work, columns)
            else:
                least = low if self.game.players == 2 else 0
                cuts = least + shares * (high + 1 - least)
            self._cut_for, self._cut = (low, high), tuple(cuts.round().astype(np.int64).tolist())
        return self._cut

    def _run(self, work: Callable[[int], None], parts: int, in_order: bool = False) -> None:
        if in_order:
            for part in range(parts):
                work(part)
                self._advance(0)
            return
        tasks = [self._pool.submit(work, part) for part in range(parts)]
        while wait(tasks, timeout=0.2).not_done:  # the timeout lets Ctrl-C through on Windows
            self._advance(0)
        for task in tasks:
            task.result()

    def first_roll(self, state: State) -> Iterator[tuple[int, int, float]]:
        """The layer, place and chance of each outcome of a throw that may have its own rule."""
        for after, chance in next_states(self.game, state).items():
            stacks = after.chips[state.seat - 1 :] + after.chips[: state.seat - 1]
            yield sum(stacks), _layers.place(self.layout, stacks), float(chance)

    def roll(self, mass: np.ndarray, begins: np.ndarray, low: int, high: int, top: int) -> None:
        """Throw the dice in place. Layers `low` to `high` gather from those up to `top`."""
        layout, cuts = self.layout, self._cuts(low, high)
        kernel = _layers.roll if layout.players > 3 else _layers.roll_few
        if len(cuts) == 2:  # here the work may take only microseconds
            kernel(layout, mass, begins, (low, high, top), (cuts[0], cuts[1]), self._scratch)
            return

        def work(part: int) -> None:
            scratch = self._scratch[0].copy(), self._scratch[1].copy()
            kernel(layout, mass, begins, (low, high, top), (cuts[part], cuts[part + 1]), scratch)

        self._run(work, len(cuts) - 1, in_order=layout.players <= 3)

    def collect(self, mass: np.ndarray, begins: np.ndarray, low: int, high: int) -> np.ndarray:
        """Remove the finished games, and return their chances by seat, from the roller."""
        _layers.collect(self.layout, mass, begins, low, high, won := np.zeros(self.game.players))
        return won

    def pass_on(
        self, mass: np.ndarray, begins: np.ndarray, targets: np.ndarray, low: int, high: int
    ) -> np.ndarray:
        """Copy layers as the next seat sees them. Return their mass, by layer and its dice."""
        layout, parts = self.layout, len(self._cuts(low, high)) - 1
        shape, rows = (high - low + 1, len(layout.chances)), self._scratch[0]
        self._advance(0)
        if parts == 1:
            held = np.zeros(shape)
            _layers.pass_on(layout, mass, begins, targets, (low, high), (0, 1), rows, held)
            return held
        sums = np.zeros((parts, *shape))

        def work(k: int) -> None:
            own = rows.copy()
            _layers.pass_on(layout, mass, begins, targets, (low, high), (k, parts), own, sums[k])

        self._run(work, parts)
        return sums.sum(axis=0)

    def rounding(self, mean_turns: float, additions: int) -> float:
        """A bound on what rounding does to a win probability.

        Nothing is subtracted, so each operation changes a path's chance by one roundoff at most.
        A turn has a rounded weight, a product and an addition for each throw. Each path also goes
        through at most `additions` running sums.
        """
        return _ROUNDOFF * ((len(self.layout.throws) + 4) * (mean_turns + 1) + additions)


@contextmanager
def table_for(game: Game, top: int, advance: Callable[[float], object]) -> Iterator[Table]:
    """A table with threads of its own, which no other caller and no forked child can inherit."""
    pool = ThreadPoolExecutor(cores())
    try:
        yield Table(game, top, pool, advance)
    finally:
        pool.shutdown(cancel_futures=True)


def clear(mass: np.ndarray) -> None:
    for at in range(0, len(mass), _SLICE):
        mass[at : at + _SLICE] = 0
