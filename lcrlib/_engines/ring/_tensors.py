"""The joint law of the stacks, kept as a ring of small tensors and followed turn by turn.

Seat i has a matrix A_i[c] for each stack c, and the chance of the stacks (c_1, ..., c_n) comes from
the product A_1[c_1] ... A_n[c_n]. This is a matrix product state (Vidal, quant-ph/0301063). The
size of the matrices where two seats meet, their *bond*, measures how much those seats depend on
each other. A turn changes three seats and widens two bonds, by one copy for each number of chips
that may cross. A singular value decomposition then trims each bond back.

We store A_i[c] for "at least c chips", not "exactly c". Trimming then spends its accuracy on the
dependence between a few seats at a time, which is what decides the game.

The product round the ring is read by its leading eigenvalue, not its trace. That treats the table
as an endless line of period n, which is what the trimming is good for. With every other seat empty
and the roller's stack weighted by y^c, the eigenvalue is the generating function of the chance
that the roller is alone with c chips. It is found at the roots of unity, and a Fourier transform
gives the coefficients.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesdd, dpstrf

from lcrlib._moves import roll_table
from lcrlib._rules import Game

TOLERANCE = 5e-8  # singular values below this part of the largest are dropped
_LAST_CHIPS = 2e-3  # play stops when the expected number of chips is this low
_POWER_STEPS = 5  # the second eigenvalue is under a thousandth of the first


class Lap(NamedTuple):
    """What each seat meets as its turn comes. Both are indexed by seat and stack."""

    alone: np.ndarray  # the chance that it has this stack, and every other seat has none
    stack: np.ndarray  # the chance that it has this stack


def _throws(game: Game, size: int) -> np.ndarray:
    """The chance of each [chips passed left, chips kept, chips passed right, stack before]."""
    most = min(game.max_dice, size - 1)
    chance = np.zeros((most + 1, size, most + 1, size))
    for stack in range(size):
        for roll in roll_table(game.faces, min(stack, most)):
            kept = stack - roll.left - roll.center - roll.right
            chance[roll.left, kept, roll.right, stack] += float(roll.probability)
    return chance


def _without_left(throws: np.ndarray) -> np.ndarray:
    """The throws when an L keeps its chip."""
    changed = np.zeros_like(throws)
    for left, chance in enumerate(throws):
        changed[0, left:] += chance[: len(chance) - left]
    return changed


def _square_root(rows: np.ndarray, tolerance: float) -> np.ndarray:
    """A matrix R with few rows, such that RᵀR is proportional to rowsᵀ rows."""
    gram = rows.T @ rows
    upper, order, rank, _ = dpstrf(gram / gram.trace(), tol=tolerance / 10)
    return np.triu(upper[:rank])[:, order.argsort()]


def _before(weights: np.ndarray, tensor: np.ndarray, tolerance: float) -> np.ndarray:
    """What lies before the bond that follows `tensor`, given the weights of the bond before it."""
    weighted = weights[:, None, None] * tensor
    return _square_root(weighted.reshape(-1, tensor.shape[2]), tolerance)


def _after(tensor: np.ndarray, beyond: np.ndarray, tolerance: float) -> np.ndarray:
    """What lies after the bond that precedes `tensor`, given what lies beyond the tensor."""
    weighted = tensor.reshape(-1, tensor.shape[2]) @ beyond.T
    return _square_root(weighted.reshape(len(tensor), -1).T, tolerance)


def _leading_series(matrices: np.ndarray) -> np.ndarray:
    """The coefficients in y of the leading eigenvalue of Σ matrices[..., c, :, :] y^c."""
    at_roots = np.fft.rfft(matrices, axis=-3)
    image = at_roots[..., :1]  # a bond's first direction is its weightiest
    for _ in range(_POWER_STEPS):
        vector = image / (np.linalg.norm(image, axis=-2, keepdims=True) + 1e-150)
        image = at_roots @ vector
    return np.fft.irfft((vector.conj() * image).sum(axis=(-2, -1)), matrices.shape[-3])


class TensorRing:
    """The law of the stacks. Each seat's tensor is indexed [bond before, stack, bond after]."""

    def __init__(self, game: Game, size: int) -> None:
        self.at_least = np.triu(np.ones((size, size)))
        self.exactly = np.linalg.inv(self.at_least)
        self.empty_or_any = np.array([self.exactly[0], self.exactly.sum(axis=0)])
        self.tensors = [self.at_least[:, stack].reshape(1, size, 1) for stack in game.stacks]
        self.weights = [np.ones(1)] * game.players  # of the bond before each seat
        gains = np.zeros((min(game.max_dice + 1, size), size, size))
        for passed, gain in enumerate(gains):
            gain[np.minimum(np.arange(size) + passed, size - 1), np.arange(size)] = 1
        gains = self.at_least @ gains @ self.exactly
        self.gain_behind = gains.transpose(1, 0, 2).reshape(-1, size)
        self.gain_ahead = gains[:, None]

    def operator(self, throws: np.ndarray) -> np.ndarray:
        """`throws` in the form that `turn` takes."""
        changed = np.einsum("ak,lkrc->larc", self.at_least, throws) @ self.exactly
        return changed.reshape(len(throws), 1, -1, len(self.exactly))

    def turn(self, seat: int, operator: np.ndarray, tolerance: float) -> None:
        """Play one turn. Seats count from 0."""
        tensors, weights, size = self.tensors, self.weights, len(self.exactly)
        behind, ahead = seat - 1, (seat + 1) % len(tensors)
        gained = self.gain_behind @ tensors[behind]
        tensors[behind] = gained.reshape(len(gained), size, -1)
        tensors[seat] = (operator @ tensors[seat]).reshape(tensors[behind].shape[2], size, -1)
        gained = self.gain_ahead @ tensors[ahead]
        tensors[ahead] = gained.reshape(-1, size, gained.shape[-1])

        beyond = np.diag(weights[(seat + 2) % len(tensors)])
        after_roller = _after(tensors[ahead], beyond, tolerance)
        self._trim(seat, _after(tensors[seat], after_roller, tolerance), tolerance)
        self._trim(ahead, after_roller, tolerance)

    def _trim(self, seat: int, after: np.ndarray, tolerance: float) -> None:
        """Narrow the bond before `seat` to the directions that matter to both of its sides."""
        first, second = self.tensors[seat - 1], self.tensors[seat]
        before = _before(self.weights[seat - 1], first, tolerance)
        u, values, v, failed = dgesdd(before @ after.T, full_matrices=False)
        if failed:
            raise np.linalg.LinAlgError("a singular value decomposition did not converge")
        kept = np.count_nonzero(values > tolerance * values[0])
        weights = self.weights[seat] = np.sqrt(values[:kept])
        self.tensors[seat - 1] = first @ (after.T @ (v[:kept].T / weights))
        narrowed = (u[:, :kept] / weights).T @ before @ second.reshape(len(second), -1)
        self.tensors[seat] = narrowed.reshape(kept, *second.shape[1:])

    def _ends(self, seat: int) -> np.ndarray:
        """A seat's matrices for "no chips" and for "any stack"."""
        return (self.empty_or_any @ self.tensors[seat]).transpose(1, 0, 2)

    def _products_after(self) -> list[np.ndarray]:
        """For each seat, the product of `_ends` over the later seats."""
        products = [np.eye(len(self.tensors[0]))[None]]
        for seat in range(len(self.tensors) - 1, 0, -1):
            products.append(self._ends(seat) @ products[-1])
        return products[::-1]

    def _round(self, earlier: np.ndarray, seat: int, later: np.ndarray) -> np.ndarray:
        """The products round the ring, by [others empty or any, this seat's stack]."""
        by_stack = (self.exactly @ self.tensors[seat]).transpose(1, 0, 2)
        return earlier[:, None] @ by_stack @ later[:, None]

    def lap(self, first: np.ndarray, others: np.ndarray, tolerance: float) -> Lap:
        """Play a turn for every seat, with these operators for the first seat and the others."""
        later = self._products_after()
        opening = _leading_series(self._round(later[-1], 0, later[0]))
        self.turn(0, first, tolerance)

        later = self._products_after()  # again, since the first turn changed the last seat
        settled, products = later[-1], []
        for seat in range(1, len(self.tensors)):
            products.append(self._round(settled @ self._ends(seat - 1), seat, later[seat]))
            self.turn(seat, others, tolerance)
            settled = settled @ self._ends(seat - 1)
        series = np.array([opening, *_leading_series(np.array(products))])
        series /= series[:, 1].sum(axis=1)[:, None, None]  # trimming moves the total from 1
        return Lap(alone=series[:, 0], stack=series[:, 1])


def laps(game: Game, players: int) -> Iterator[Lap]:
    """Play on until a table of `players` would be all but empty. Nobody moves in the last lap."""
    size = 2 * max(game.stacks) + 8  # a chip that would make a taller stack is dropped
    ring, throws = TensorRing(game, size), _throws(game, size)
    ordinary = ring.operator(throws)
    first = ring.operator(_without_left(throws)) if game.modified_start else ordinary
    mean_stack = sum(game.stacks) / game.players
    while mean_stack * players > _LAST_CHIPS:
        # The dependence between seats fades with the chips, so the tolerance has to follow.
        lap = ring.lap(first, ordinary, TOLERANCE * np.clip(mean_stack, 1 / players, 1))
        yield lap
        first, mean_stack = ordinary, lap.stack.mean(axis=0) @ np.arange(size)
    still = np.zeros_like(throws)
    still[0, :, 0, :] = np.eye(size)
    yield ring.lap(ring.operator(still), ring.operator(still), TOLERANCE / players)
