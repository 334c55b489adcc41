"""The fast solver of min ‖A‖* + λ‖W∘(D − A)‖₁: over-relaxed ADMM on the Gram matrix, in single precision.

In the paper's terms, the ``threshold`` is 1/μ and the ``state`` is D − E + Y/μ, the matrix whose singular values are
shrunk to give A. It holds all that one iteration hands to the next, since Y/μ = state − A. Matrices are tall.
"""

from dataclasses import dataclass

import numba
import numpy as np

from facerec.deocclusion.progress import Progress, root_mean_square

MOST_ITERATIONS = 3000
RELAXATION = 1.9
UNTRUSTED = 0.02
"""An entry with less weight than this is taken to be missing when the first guess is made."""

_SMALLEST_THRESHOLD = 2e-3  # of the largest singular value: a single-precision Gram matrix resolves no finer
_REBALANCING = range(40, 600, 20)
_STRIDES = (7, 7, 7, 7, 3, 3, 3)  # between the rows that the first Gram matrices are taken over


@dataclass(frozen=True)
class Iterate:
    """Where the solver stopped."""

    state: np.ndarray
    low_rank: np.ndarray
    threshold: float
    iterations: int
    converged: bool


@dataclass(frozen=True)
class Spectrum:
    """The singular values, ascending, and right singular vectors of a tall matrix."""

    values: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of_gram(cls, gram: np.ndarray) -> "Spectrum":
        squares, vectors = np.linalg.eigh(gram)
        return cls(np.sqrt(squares.clip(0)), vectors)

    def factors(self, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """L and R such that matrix @ L @ R is the matrix with its singular values shrunk (the paper's Eq. 4)."""
        kept = self.values > threshold
        vectors = self.vectors[:, kept]
        return vectors * (1 - threshold / self.values[kept]), vectors.T

    def natural_threshold(self) -> float:
        """The threshold under which ADMM is quickest: about the size of the lesser singular values."""
        lesser = self.values[: max(1, int(0.8 * len(self.values)))]
        return float(max(0.58 * root_mean_square(lesser), _SMALLEST_THRESHOLD * self.values[-1])) or 1.0


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"})
def advance(
    state: np.ndarray, low_rank: np.ndarray, data: np.ndarray, weights: np.ndarray, step: tuple[float, float, float]
) -> float:
    """Update E and Y (lines 7 and 8 of the paper's listing) in the state, and return ‖D − A − E‖².

    ``step`` is λ/μ, the over-relaxation, and the new threshold over the old.
    """
    bound, relaxation, ratio = np.float32(step[0]), np.float32(step[1]), np.float32(step[2])
    z, a, d, w = state.reshape(-1), low_rank.reshape(-1), data.reshape(-1), weights.reshape(-1)
    total = np.float32(0)
    for i in range(len(z)):
        multiplier, limit = (z[i] - a[i]) * ratio, w[i] * bound
        residual = min(max(d[i] - a[i] + multiplier, -limit), limit) - multiplier
        z[i] = a[i] + multiplier + relaxation * residual
        total += residual * residual
    return float(total)


def solve(
    data: np.ndarray,
    weights: np.ndarray,
    lam: float,
    *,
    start: tuple[np.ndarray, float] | None = None,
    fineness: float = 1.0,
    watched: np.ndarray | None = None,
) -> Iterate:
    """Decompose C-ordered float32 data, from scratch or from a ``start`` of a state (overwritten) and its threshold.

    From scratch, the threshold begins high and falls to its natural level. ``fineness`` divides the tolerance, which
    holds for the ``watched`` flat indices in particular; by default they are the missing entries.
    """
    watched = np.flatnonzero(weights < UNTRUSTED) if watched is None else watched
    state = start[0] if start else _first_guess(data, watched)
    strides = () if start else _STRIDES
    rough = len(strides)
    spectrum = _spectrum(state, strides)
    natural = start[1] if start else spectrum.natural_threshold()
    threshold = natural if start else 5.5 * natural
    low_rank = np.empty_like(state)
    progress = Progress(data, watched, fineness)
    residual = np.inf
    for iteration in range(1, MOST_ITERATIONS + 1):
        _shrink(state, spectrum, threshold, out=low_rank)
        if converged := iteration > rough and progress.has_settled(low_rank, residual):
            break
        if iteration in _REBALANCING:
            natural = _rebalanced(natural, progress.change, residual, spectrum)
        following = (threshold + natural) / 2
        step = (lam * following, RELAXATION if iteration < rough + 6 else 1.7, following / threshold)
        residual = np.sqrt(advance(state, low_rank, data, weights, step) / data.size)
        progress.leap(state)
        spectrum, threshold = _spectrum(state, strides[iteration:]), following
    return Iterate(state, low_rank, threshold, iteration, converged)


def low_rank_of(iterate: Iterate, data: np.ndarray, weights: np.ndarray, lam: float) -> np.ndarray:
    """The iterate's A, made equal to D (in place) wherever the soft threshold leaves E at zero."""
    _restore_unshrunk(iterate.state, iterate.low_rank, data, weights, np.float32(lam * iterate.threshold))
    return iterate.low_rank


@numba.njit(cache=True, nogil=True)
def _restore_unshrunk(
    state: np.ndarray, low_rank: np.ndarray, data: np.ndarray, weights: np.ndarray, bound: np.float32
) -> None:
    z, a, d, w = state.reshape(-1), low_rank.reshape(-1), data.reshape(-1), weights.reshape(-1)
    for i in range(len(z)):
        a[i] = d[i] if abs(d[i] - a[i] + z[i] - a[i]) < w[i] * bound else a[i]


def _rebalanced(threshold: float, change: float, residual: float, spectrum: Spectrum) -> float:
    """A higher threshold lets A move faster, and a lower one lets Y: favour the one that lags."""
    if change > 3 * residual:
        return 3 * threshold
    if residual > 10 * change:
        return max(threshold / 2, _SMALLEST_THRESHOLD * float(spectrum.values[-1]))
    return threshold


def _spectrum(state: np.ndarray, strides: tuple[int, ...]) -> Spectrum:
    """Far from the solution, a part of the rows gives the singular vectors well enough."""
    rows = state[:: strides[0]] if strides and len(state) > 100 * state.shape[1] else state
    return Spectrum.of_gram(rows.T @ rows * (len(state) / len(rows)))


def _shrink(state: np.ndarray, spectrum: Spectrum, threshold: float, out: np.ndarray) -> None:
    left, right = spectrum.factors(threshold)
    if 2.3 * len(right) < len(left):
        np.matmul(state @ left, right, out=out)
    else:
        np.matmul(state, left @ right, out=out)


def _first_guess(data: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """The data with each missing entry replaced by the mean of the rest of its row."""
    guess = data.copy()
    rows, columns = missing // data.shape[1], data.shape[1]
    guess.ravel()[missing] = 0
    present = columns - np.bincount(rows, minlength=len(data))
    guess.ravel()[missing] = (guess @ np.ones(columns, np.float32) / present.clip(1))[rows]
    return guess
