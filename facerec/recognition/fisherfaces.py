"""Fisherfaces (Belhumeur, Hespanha & Kriegman, 1997): linear discriminants of the eigenfaces' coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from facerec.errors import InputError
from facerec.recognition.eigenfaces import Eigenfaces

_ROUND_OFF = 1e-9


@dataclass
class Fisherfaces(Eigenfaces):
    """Euclidean distance along the directions that best tell the training subjects apart."""

    components: int = 200
    """The most eigenfaces to keep first. As in the paper, there are never more than training images less subjects."""
    shrinkage: float = 0.1
    """How far the scatter within subjects is drawn towards a sphere: our choice. The paper has 0."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.shrinkage <= 1:
            raise InputError(f"fisherfaces.shrinkage is {self.shrinkage}; it must be from 0 to 1.")

    def fit(self, gallery: Sequence[np.ndarray], training: Sequence[np.ndarray], training_subjects: np.ndarray) -> None:
        subjects, labels = np.unique(training_subjects, return_inverse=True)
        if len(subjects) == len(training):
            raise InputError(
                "Fisherfaces learn how a person's images differ, and the training set has one image a person. "
                "Train on several images a person, or use eigenfaces."
            )
        if len(subjects) < 2:
            raise InputError("Fisherfaces learn how people differ, and the training set has one person. Add others.")
        self._learn(training, min(self.components, len(training) - len(subjects)))
        self.discriminants_ = discriminants(self._project(training).astype(np.float64), labels, self.shrinkage)
        self.gallery_ = self._project(gallery) @ self.discriminants_

    def features(self, crops: np.ndarray, hidden: np.ndarray | None) -> np.ndarray:
        return super().features(crops, hidden) @ self.discriminants_


def discriminants(centred: np.ndarray, labels: np.ndarray, shrinkage: float) -> np.ndarray:
    """Fisher's (d, classes − 1) directions for (n, d) centred rows, scaled to unit variance within a class."""
    size = centred.shape[1]
    means = np.array([centred[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    between, within = (rows.T @ rows / len(rows) for rows in (means[labels], centred - means[labels]))
    within = (1 - shrinkage) * within + shrinkage * np.trace(within) / size * np.eye(size)
    if np.linalg.eigvalsh(within)[0] <= _ROUND_OFF * np.trace(between):
        raise InputError(
            "Each person's training images are too alike for Fisherfaces. Drop copies, or raise fisherfaces.shrinkage."
        )
    return eigh(between, within)[1][:, ::-1][:, : len(means) - 1].astype(np.float32)
