"""Finding the occluder, from the probe and the training faces alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facerec.alignment.face import Face


@dataclass
class OccluderFinder:
    """Marks what lies far from the training faces' mean."""

    def describe(self, face: Face) -> np.ndarray:
        """What to keep of a training face."""
        return face.crop

    def fit(self, training: Sequence[np.ndarray]) -> None:
        """Learn what unoccluded faces look like."""
        self.mean_, self.spread_ = np.mean(training, axis=0), np.std(training, axis=0) + 10

    def find(self, face: Face) -> np.ndarray:
        """The occluded pixels of the face's portrait."""
        return face.in_image(np.abs(face.crop - self.mean_) > 3 * self.spread_)
