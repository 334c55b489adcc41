"""Eigenfaces (Turk & Pentland, 1991): the nearest neighbour among the training faces' principal components."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from facerec.alignment.face import Face
from facerec.errors import InputError
from facerec.recognition.base import Matcher

_ROUND_OFF = 1e-9  # of the largest variance
_PIXEL_NOISE = 15.0  # grey levels; about what the eigenfaces leave unexplained of a new face


@dataclass
class Eigenfaces(Matcher):
    """Euclidean distance between the faces' coefficients."""

    components: int = 100
    """The most eigenfaces to keep."""

    def __post_init__(self) -> None:
        if self.components < 1:
            raise InputError(f"components is {self.components}; it must be at least 1.")

    def fit(self, gallery: Sequence[np.ndarray], training: Sequence[np.ndarray], training_subjects: np.ndarray) -> None:
        self._learn(training, self.components)
        self.gallery_ = self._project(gallery)

    def distances(self, face: Face) -> np.ndarray:
        return self.least_distances([face])

    def least_distances(self, poses: Sequence[Face]) -> np.ndarray:
        features = self.features(np.array([face.crop for face in poses]), poses[0].hidden)
        return np.min([np.linalg.norm(self.gallery_ - row, axis=1) for row in features], axis=0)

    def features(self, crops: np.ndarray, hidden: np.ndarray | None) -> np.ndarray:
        """Each crop's coefficients; with pixels hidden, the likeliest given the rest (Everson & Sirovich, 1995)."""
        centred = crops.reshape(len(crops), -1) - self.mean_
        if hidden is None:
            return centred @ self.eigenfaces_
        visible = ~hidden.ravel()
        seen = self.eigenfaces_[visible]
        prior = np.diag(_PIXEL_NOISE**2 / self.variances_)
        return np.linalg.solve(seen.T @ seen + prior, (centred[:, visible] @ seen).T).T

    def _learn(self, training: Sequence[np.ndarray], count: int) -> None:
        pixels = np.array(training, np.float64).reshape(len(training), -1)
        if not np.ptp(pixels, axis=0).any():
            raise InputError("Eigenfaces are learned from at least two different training faces. Add some.")
        mean = pixels.mean(axis=0)
        pixels -= mean
        self.variances_, axes = principal_axes(pixels, count)
        self.mean_, self.eigenfaces_ = mean.astype(np.float32), np.ascontiguousarray(axes, np.float32)

    def _project(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([(crop.ravel() - self.mean_) @ self.eigenfaces_ for crop in crops])


def principal_axes(centred: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest (k,) variances of (n, d) centred rows and their (d, k) axes: ``count``, or as many as there are."""
    few_rows = len(centred) < centred.shape[1]
    scatter = centred @ centred.T if few_rows else centred.T @ centred
    values, vectors = eigh(scatter, subset_by_index=(max(0, len(scatter) - count), len(scatter) - 1))
    kept = np.flatnonzero(values > _ROUND_OFF * values[-1])[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return values / (len(centred) - 1), centred.T @ vectors / np.sqrt(values) if few_rows else vectors
