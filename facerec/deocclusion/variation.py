"""How aligned faces vary: a mean, and modes whose outer products add up to the covariance of the pixels.

A few dozen faces give a poor covariance, so their mirror images and small shifts count as well. Lengths are in units
of a hundredth of the frame's side, so that one set of constants serves every size of frame.
"""

from dataclasses import dataclass

import cv2
import numpy as np

_MIRRORED_MEAN = 0.2  # the share of the mirror images in the mean
_BLUR = 0.45  # the finest detail of one face says little about another's
_SHIFT = 1.2  # the standard deviation of the shifts
_FLATTENING = 0.1  # a small sample overrates its leading modes, so each is divided by its variance to this power
_BRIGHTNESS = 0.15  # a flat mode, for faces brighter or darker than any in training; a share of the mean spread
_SPREAD_BLUR, _SPREAD_FLOOR = 2.7, 0.2


@dataclass(frozen=True)
class Variation:
    """The (h, w) mean, (h, w, k) modes, and a smooth (h, w) standard deviation that is nowhere zero; all float32."""

    mean: np.ndarray
    modes: np.ndarray
    spread: np.ndarray


def unit_of(shape: tuple[int, ...]) -> float:
    """A hundredth of the side of a square with the area of an (h, w) frame, in pixels."""
    return float(np.sqrt(shape[0] * shape[1])) / 100


def learn_variation(faces: np.ndarray, components: int) -> Variation:
    """From (n, h, w) float32 faces, with at most ``components`` learned modes."""
    unit, mean = unit_of(faces.shape[1:]), faces.mean(axis=0)
    mean += _MIRRORED_MEAN * (mean[:, ::-1] - mean)
    deviations = _blurred((faces - mean) / len(faces) ** 0.5, _BLUR * unit)
    if len(deviations) > components:
        deviations = _leading(deviations, components)
    shifted = np.concatenate([_blurred(mean[None], _BLUR * unit), deviations])
    samples = np.concatenate([deviations, *_slopes(shifted * (_SHIFT * unit))])
    modes = np.concatenate([_symmetric_modes(samples, parity, components // 2) for parity in (1, -1)])
    spread = _blurred(np.sqrt(np.einsum("kyx,kyx->yx", modes, modes))[None], _SPREAD_BLUR * unit)[0]
    spread += _SPREAD_FLOOR * spread.mean() + 0.01
    modes = np.concatenate([modes, np.full_like(mean, _BRIGHTNESS * spread.mean())[None]])
    return Variation(mean, np.ascontiguousarray(np.moveaxis(modes, 0, -1)), spread)


def _blurred(images: np.ndarray, sigma: float) -> np.ndarray:
    return np.array([cv2.GaussianBlur(image, (0, 0), sigma) for image in images])


def _slopes(images: np.ndarray) -> list[np.ndarray]:
    """What a shift by one pixel adds to each image, down and across."""
    return [np.gradient(images, axis=axis) for axis in (1, 2) if images.shape[axis] > 1]


def _symmetric_modes(samples: np.ndarray, parity: int, count: int) -> np.ndarray:
    """The modes of samples and their mirror images are even or odd, so each kind is found from half the frame."""
    width = samples.shape[-1]
    left = slice((width + 1) // 2)
    half = _flattened(_leading((samples[..., left] + parity * samples[..., ::-1][..., left]) / 2, count))
    return np.concatenate([half, parity * half[..., : width // 2][..., ::-1]], axis=-1)


def _leading(images: np.ndarray, count: int) -> np.ndarray:
    """The ``count`` combinations of the images that keep most of the sum of their outer products."""
    flat = images.reshape(len(images), -1)
    _, vectors = np.linalg.eigh(flat @ flat.T)
    return (vectors[:, -count:].T @ flat).reshape(-1, *images.shape[1:])


def _flattened(modes: np.ndarray) -> np.ndarray:
    """The same total variance, shared more evenly."""
    variances = np.einsum("kyx,kyx->k", modes, modes) + np.float32(1e-6)
    gains = variances**-_FLATTENING
    return modes * (gains * np.sqrt(variances.sum() / (variances @ gains**2)))[:, None, None]
