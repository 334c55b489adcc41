"""Variable-threshold robust PCA of a matrix (Leow et al., WACV 2016)."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Decomposition:
    """D = low_rank + sparse."""

    low_rank: np.ndarray
    sparse: np.ndarray
    iterations: int
    converged: bool


def vrpca(D: np.ndarray, W: np.ndarray | None = None, *, solver: str = "fast") -> Decomposition:
    """Minimize ‖A‖* + λ‖W∘E‖₁ subject to D = A + E."""
    data = np.asarray(D, np.float32)
    weights = np.ones_like(data) if W is None else np.asarray(W, np.float32)
    bound = weights / np.float32(np.sqrt(max(data.shape)))
    mu = 1.25 / max(float(np.linalg.norm(data)), 1e-9)
    sparse, dual = np.zeros_like(data), np.zeros_like(data)
    for iteration in range(1, 61):
        target = data - sparse + dual / mu
        squares, vectors = np.linalg.eigh((target.T @ target).astype(float))
        kept = np.maximum(1 - 1 / (mu * np.sqrt(squares.clip(1e-12))), 0)
        low_rank = target @ ((vectors * kept) @ vectors.T).astype(np.float32)
        rest = data - low_rank + dual / mu
        clipped = rest.clip(-bound / mu, bound / mu)
        sparse, dual, mu = rest - clipped, mu * clipped, mu * 1.5
        if np.linalg.norm(data - low_rank - sparse) <= 1e-4 * np.linalg.norm(data):
            return Decomposition(low_rank, sparse, iteration, True)
    return Decomposition(low_rank, sparse, iteration, False)
