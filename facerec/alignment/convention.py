"""Bringing located eyes into the convention of a data set's labels.

People label pupils; dlib gives the midpoints of the eyes' corners. With labels on one side of a comparison and dlib's
eyes on the other, every probe would be misaligned in the same way, and a recognizer with fixed eyes would pay for it.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from facerec.alignment.frame import STANDARD, apply, invert
from facerec.alignment.locate import detect
from facerec.alignment.portrait import Portrait

MOST_FACES = 40
_FEWEST_FACES = 3
_FARTHEST = 8.0  # pixels of the frame; further from the labels than this, dlib has found something else

UNRECONCILED = (
    "Some eyes are labelled and the others located, and too few gallery or training faces are labelled to learn how "
    "the two conventions differ. That can cost `fixed` over ten points. Label the gallery too, or use the alignment "
    "`search` or `detected`."
)


class Convention:
    """Where labels lie relative to dlib's eyes, learned from labelled faces that are not probes."""

    def __init__(self) -> None:
        self._labelled: list[Portrait] = []

    def add(self, labelled: Portrait) -> None:
        """Keep a labelled face to learn from, if there is ever an unlabelled one."""
        if len(self._labelled) < MOST_FACES:
            self._labelled.append(labelled)
            self.__dict__.pop("labels", None)

    @cached_property
    def labels(self) -> np.ndarray | None:
        """The labels' median place in the standard frame of dlib's eyes; None with too few faces to tell."""
        seen = [
            apply(invert(STANDARD.to_image(found.eyes)), portrait.eyes)
            for portrait in self._labelled
            if (found := detect(portrait.image)) is not None
        ]
        seen = [eyes for eyes in seen if np.abs(eyes - STANDARD.eyes).max() < _FARTHEST]
        return np.median(seen, axis=0) if len(seen) >= _FEWEST_FACES else None

    def adopt(self, located: Portrait) -> Portrait:
        """The portrait with its located eyes moved to where a label would be."""
        if self.labels is None:
            return located
        return replace(located, eyes=apply(STANDARD.to_image(located.eyes), self.labels))
