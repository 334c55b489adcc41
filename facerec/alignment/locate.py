"""Finding a face and its eyes with dlib."""

import copy
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from facerec.alignment.frame import apply, invert, resizing
from facerec.alignment.warp import resize
from facerec.data.models import model_path

_FIRST_SIDE = 256  # of the smallest picture that is scanned; the detector sees faces from about 28 px between the eyes
_MOST_ENLARGEMENT = 3.0
_MOST_PIXELS = 50e6
_DOUBTFUL_SCORE = -0.8  # sunglasses and scarves bring the detector's score down to here
_DOUBTFUL_SIDE = 800  # in larger pictures, clutter scores as high as that
_MARGIN = 24  # lets the detector's window overhang a tight crop

_this_thread = threading.local()


@dataclass(frozen=True, eq=False)
class Detection:
    """The largest face of an image."""

    points: np.ndarray
    """(5, 2): the corners of the eye on the image's right, those of the other, and the base of the nose."""
    box: np.ndarray
    """(2, 2): its top left and bottom right corners."""
    faces: int
    """How many faces were seen beside it, itself included."""

    @property
    def eyes(self) -> np.ndarray:
        """(2, 2): the midpoints of each eye's corners."""
        return np.array([self.points[2:4].mean(axis=0), self.points[0:2].mean(axis=0)])


def detect(image: np.ndarray, least_score: float = _DOUBTFUL_SCORE) -> Detection | None:
    """The largest face in a uint8 image, or None. It may be 15 pixels or more between the eyes.

    The image is scanned at growing sizes until a face is seen, so that a large photo costs no more than a small one.
    A doubtful detection counts only where no size gives a sure one.
    """
    doubtful: tuple[float, np.ndarray] | None = None
    for scale in _scales(image.shape):
        boxes, scores = _scan(image, scale, least_score)
        if sure := [box for box, score in zip(boxes, scores, strict=True) if score > 0]:
            box = max(sure, key=lambda corners: float(np.prod(corners[1] - corners[0])))
            return Detection(landmarks(image, box), box, len(sure))
        if boxes and scale * max(image.shape[:2]) <= _DOUBTFUL_SIDE and (doubtful is None or scores[0] > doubtful[0]):
            doubtful = scores[0], boxes[0]
    return None if doubtful is None else Detection(landmarks(image, doubtful[1]), doubtful[1], 1)


def landmarks(image: np.ndarray, box: np.ndarray, model: str = "landmarks-5") -> np.ndarray:
    """The (n, 2) points that one of dlib's shape predictors puts on the face in ``box``."""
    import dlib

    # The predictor answers in whole pixels, which is too coarse for a small face and noisy on a huge one.
    side = float(np.max(box[1] - box[0]))
    left, top = np.maximum(box[0] - side / 2, 0).astype(int)
    part = image[top : int(box[1, 1] + side / 2) + 1, left : int(box[1, 0] + side / 2) + 1]
    shape = tuple(max(1, round(length * 240 / side)) for length in part.shape[:2])
    to_image = resizing(shape, part.shape) + np.array([[0, 0, left], [0, 0, top]])
    corners = apply(invert(to_image), box).round().astype(int).ravel().tolist()
    found = _predictor(model)(np.ascontiguousarray(resize(part, shape)), dlib.rectangle(*corners))
    return apply(to_image, np.array([(point.x, point.y) for point in found.parts()], dtype=float))


def _scales(shape: tuple[int, ...]) -> Iterator[float]:
    last = min(_MOST_ENLARGEMENT, (_MOST_PIXELS / (shape[0] * shape[1])) ** 0.5)
    scale = _FIRST_SIDE / max(shape[:2])
    while scale < last / 1.2:
        yield scale
        scale *= 2
    yield last


def _scan(image: np.ndarray, scale: float, least_score: float) -> tuple[list[np.ndarray], list[float]]:
    """The detector's boxes in the image's own pixels, and their scores, best first."""
    shape = tuple(max(1, round(side * scale)) for side in image.shape[:2])
    picture = cv2.copyMakeBorder(resize(image, shape), _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REPLICATE)
    found, scores, _ = _detector().run(picture, 0, least_score)
    corners = [np.array([[box.left(), box.top()], [box.right(), box.bottom()]]) - _MARGIN for box in found]
    return [apply(resizing(shape, image.shape), box) for box in corners], list(scores)


def _detector() -> Any:
    """One for each thread: a detector keeps the picture that it is scanning, and lets other threads run meanwhile."""
    if not hasattr(_this_thread, "detector"):
        _this_thread.detector = copy.deepcopy(_unused_detector())  # a hundred times quicker than making one
    return _this_thread.detector


@cache
def _unused_detector() -> Any:
    import dlib

    return dlib.get_frontal_face_detector()


@cache
def _predictor(model: str) -> Any:
    import dlib

    return dlib.shape_predictor(str(model_path(model)))
