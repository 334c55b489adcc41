"""The face frame, and the transforms between it and an image.

Coordinates are (x, y) in pixels, with the centre of the first pixel at (0, 0). A pair of eyes is a (2, 2) array, the
eye on the image's left first. A transform is a (2, 3) affine matrix.
"""

from dataclasses import dataclass

import numpy as np

from facerec.errors import InputError


@dataclass(frozen=True)
class Frame:
    """An upright picture of a face with the eyes at fixed places. The defaults are our choice: the paper gives none."""

    width: int = 64
    height: int = 64
    eye_distance: float = 27.0
    eye_row: float = 15.5

    def __post_init__(self) -> None:
        if not (8 <= self.width <= 512 and 8 <= self.height <= 512):
            raise InputError(f"A frame is 8 to 512 pixels a side, not {self.width}×{self.height}.")
        if not (4 <= self.eye_distance < self.width and 0 <= self.eye_row < self.height):
            raise InputError("The frame's eyes must lie inside it, at least 4 pixels apart.")

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width)."""
        return self.height, self.width

    @property
    def eyes(self) -> np.ndarray:
        """Where the eyes lie in the frame."""
        left = (self.width - 1 - self.eye_distance) / 2
        return np.array([[left, self.eye_row], [left + self.eye_distance, self.eye_row]])

    def to_image(self, eyes: np.ndarray) -> np.ndarray:
        """The similarity transform that takes the frame onto an image whose eyes are at ``eyes``."""
        (left_x, left_y), (right_x, right_y) = eyes.tolist()
        cos, sin = (right_x - left_x) / self.eye_distance, (right_y - left_y) / self.eye_distance
        x, y = (self.width - 1 - self.eye_distance) / 2, self.eye_row
        return np.array([[cos, -sin, left_x - cos * x + sin * y], [sin, cos, left_y - sin * x - cos * y]])


STANDARD = Frame()
"""The frame in which protocols give regions and occluders: 64×64, eyes at (18, 15.5) and (45, 15.5)."""


def resizing(shape: tuple[int, ...], to_shape: tuple[int, ...]) -> np.ndarray:
    """The transform that takes a picture of ``shape`` (height, width) onto the same picture resized to ``to_shape``."""
    x, y = to_shape[1] / shape[1], to_shape[0] / shape[0]
    return np.array([[x, 0.0, (x - 1) / 2], [0.0, y, (y - 1) / 2]])


def apply(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Move (..., 2) points."""
    return points @ transform[:, :2].T + transform[:, 2]


def compose(second: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The transform that does ``first``, then ``second``."""
    both = second[:, :2] @ first
    both[:, 2] += second[:, 2]
    return both


def invert(transform: np.ndarray) -> np.ndarray:
    """The transform that undoes ``transform``."""
    (a, b, x), (c, d, y) = transform.tolist()
    return np.array([[d, -b, b * y - d * x], [-c, a, c * x - a * y]]) / (a * d - b * c)


def eye_distance(eyes: np.ndarray) -> float:
    """The distance between a pair of eyes."""
    (left_x, left_y), (right_x, right_y) = eyes.tolist()
    return float(abs(complex(right_x - left_x, right_y - left_y)))
