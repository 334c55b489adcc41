"""The recognizer and its search as the paper tells them, with SciPy and no thought for speed."""

from itertools import product

import numpy as np
from scipy.fft import dctn
from scipy.ndimage import map_coordinates

# Each coefficient's place in the scan, as the JPEG standard tabulates it (ITU-T T.81, figure A.6).
SCAN = np.array(
    [
        [0, 1, 5, 6, 14, 15, 27, 28],
        [2, 4, 7, 13, 16, 26, 29, 42],
        [3, 8, 12, 17, 25, 30, 41, 43],
        [9, 11, 18, 24, 31, 40, 44, 53],
        [10, 19, 23, 32, 39, 45, 52, 54],
        [20, 22, 33, 38, 46, 51, 55, 60],
        [21, 34, 37, 47, 50, 56, 59, 61],
        [35, 36, 48, 49, 57, 58, 62, 63],
    ]
)
LEFT, RIGHT = 18 + 15.5j, 45 + 15.5j


def coefficients(crop, skip=1, keep=10):
    height, width = crop.shape
    corners = product(range(0, height, 8), range(0, width, 8))
    blocks = np.array([crop[y : y + 8, x : x + 8] for y, x in corners], float)
    spectra = dctn(blocks, axes=(1, 2), norm="ortho").reshape(-1, 64)
    return spectra[:, np.argsort(SCAN.ravel())[skip : skip + keep]]


def features(crop, training, skip=1, keep=10):
    return normalized(coefficients(crop, skip, keep), deviations(training, skip, keep))


def deviations(training, skip=1, keep=10):
    return np.concatenate([coefficients(face, skip, keep) for face in training]).std(axis=0)


def normalized(blocks, spread):
    balanced = blocks / spread
    lengths = np.linalg.norm(balanced, axis=1, keepdims=True)
    return np.where(lengths > 1e-6, balanced / np.maximum(lengths, 1e-6), 0)


def warp(image, left, right):
    """The 64×64 face whose eyes are at these points, given as x + iy."""
    y, x = np.mgrid[:64, :64]
    points = left + (x + 1j * y - LEFT) * (right - left) / (RIGHT - LEFT)
    return map_coordinates(image.astype(float), [points.imag, points.real], order=1, mode="nearest")


def search(image, eyes, gallery, radius, blocks=slice(None)):
    """The (poses, gallery) distances of a probe at every pose, and the poses."""
    left, right = eyes @ [1, 1j]
    step, spread = (right - left) / (RIGHT - LEFT), deviations(gallery)
    enrolled = np.array([normalized(coefficients(face), spread)[blocks] for face in gallery])
    poses = np.array(list(product(range(-radius, radius + 1), repeat=4)))
    crops = (warp(image, left + step * (a + 1j * b), right + step * (c + 1j * d)) for a, b, c, d in poses)
    return np.array(
        [np.abs(normalized(coefficients(c), spread)[blocks] - enrolled).sum(axis=(1, 2)) for c in crops]
    ), poses
