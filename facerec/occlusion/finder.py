"""Finding the occluder, from the probe and the training faces alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from facerec.alignment.face import Face
from facerec.alignment.frame import compose, invert
from facerec.alignment.warp import warp
from facerec.errors import InputError
from facerec.occlusion.evidence import Appearance, log_odds
from facerec.occlusion.registration import Registration
from facerec.occlusion.view import SIDE, View, view_transform


@dataclass
class OccluderFinder:
    """Aligns a probe to the training faces, weighs how unlike them each part is, and outlines what stands out."""

    threshold: float = 1.0
    """Scales the evidence that it takes to mark anything. Lower finds fainter occluders, and more false ones."""
    margin: float = 0.25
    """How far the mask reaches past the occluder's edge, in pixels of the standard frame."""

    def __post_init__(self) -> None:
        if not 0 < self.threshold < math.inf:
            raise InputError(f"finder.threshold is {self.threshold}; it must be a positive number, such as 1.")
        if not 0 <= self.margin <= 16:
            raise InputError(f"finder.margin is {self.margin}; it may be 0 to 16 pixels.")

    def describe(self, face: Face) -> np.ndarray:
        """What to keep of a training face: its view, in uint8 grey."""
        return np.rint(_grey(face, view_transform(face))).astype(np.uint8)

    def fit(self, training: Sequence[np.ndarray]) -> None:
        """Take unoccluded faces, as `describe` gave them. They are learned from when the first mask is asked for."""
        self.training_ = np.array(training)
        self.__dict__.pop("_model", None)

    def find(self, face: Face) -> np.ndarray:
        """The boolean mask of the occluded pixels of the face's portrait; all False for a clean face."""
        from facerec.occlusion.outline import outline

        registration, appearance = self._model
        to_frame = view_transform(face)
        to_frame = compose(to_frame, registration.pose(_grey(face, to_frame)))
        image, to_image = face.portrait.image, compose(face.to_image, to_frame)
        view = View(_grey(face, to_frame), warp(image, to_image, (SIDE, SIDE)) if image.ndim == 3 else None)
        region = outline(view, log_odds(appearance.cues(view)), appearance.slope, self.threshold)
        if not region.any():
            return np.zeros(image.shape[:2], bool)
        outside = cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, 3)
        return warp(outside, invert(to_image), image.shape) <= 0.5 + self.margin

    @cached_property
    def _model(self) -> tuple[Registration, Appearance]:
        greys = [grey.astype(np.float32) for seen in self.training_ for grey in (seen, seen[:, ::-1])]
        return Registration(greys), Appearance([View(grey) for grey in greys])


def _grey(face: Face, to_frame: np.ndarray) -> np.ndarray:
    return warp(face.surface, compose(face.to_surface, to_frame), (SIDE, SIDE))
