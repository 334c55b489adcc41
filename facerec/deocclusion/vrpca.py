"""The three deoccluders of Leow et al. (WACV 2016) that decompose D = [T x]."""

from dataclasses import dataclass

import numpy as np

from facerec.deocclusion.alm import vrpca
from facerec.deocclusion.base import Deoccluder


@dataclass
class Vrpca(Deoccluder):
    """Variable-threshold robust PCA."""

    solver: str = "fast"
    occluded_weight: float = 1e-4
    visible_weight: float = 10.0
    training_weight: float = 1.0

    def __post_init__(self) -> None:
        self.preserves_visible = self.visible_weight >= 10

    def learn(self, training: np.ndarray) -> np.ndarray:
        return training.reshape(len(training), -1)

    def fill(self, model: np.ndarray, face: np.ndarray, mask: np.ndarray) -> np.ndarray:
        data = np.column_stack([model.T, face.ravel()])
        weights = np.full(data.shape, self.training_weight)
        weights[:, -1] = np.where(mask.ravel(), self.occluded_weight, self.visible_weight)
        return vrpca(data, weights, solver=self.solver).low_rank[:, -1].reshape(face.shape)


@dataclass
class Vrpca2(Vrpca):
    """Matrix completion."""

    occluded_weight: float = 0.0
    visible_weight: float = np.inf
    training_weight: float = np.inf


@dataclass
class Rpca(Vrpca):
    """Robust PCA, which takes no mask."""

    uses_mask = False
    preserves_visible = False

    occluded_weight: float = 1.0
    visible_weight: float = 1.0
