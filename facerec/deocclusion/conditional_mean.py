"""Our own deoccluder: the mean of the occluded pixels given the visible ones, under a Gaussian model of faces.

The covariance of two pixels p and q is

    modes(p) · modes(q) × taper(p, q)  +  spread(p) spread(q) × texture(p − q).

The first term is the training faces' covariance, trusted less with distance from p or from its mirror image, so that
each part of the face is matched by its own mix of training faces. The second is whatever they cannot explain; it
carries the residual at the mask's edge inwards, which leaves no seam.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve

from facerec.deocclusion import kriging
from facerec.deocclusion.base import Deoccluder, check_setting
from facerec.deocclusion.cells import average, visible_cells
from facerec.deocclusion.variation import Variation, learn_variation, unit_of

# Lengths are in hundredths of the frame's side.
_NEAR_REACH, _NEAR_WEIGHT, _GLOBAL_WEIGHT, _MIRROR_WEIGHT = 5.1, 0.75, 0.3, 0.8
_GRAIN, _GRAIN_WEIGHT, _GRAIN_POWER = 0.6, 0.27, 1.4
_PIXEL_NOISE, _CELL_NOISE = 0.01, 0.015
_GRID_STEP = 2.5


@dataclass(frozen=True)
class FaceModel:
    """The variation, and the tables of `facerec.deocclusion.kriging` for the taper and the texture."""

    variation: Variation
    direct: np.ndarray
    mirrored: np.ndarray
    texture: np.ndarray
    step: int


@dataclass
class ConditionalMean(Deoccluder):
    """The Gaussian conditional mean, with a covariance that is tapered with distance.

    ``reach`` is the distance over which the training covariance is trusted, as a share of the frame's side, and
    ``components`` the number of its modes that are kept.
    """

    reach: float = 0.27
    components: int = 200

    def __post_init__(self) -> None:
        check_setting(self, "reach", 0.05, 10)
        check_setting(self, "components", 2, 1000, whole=True)

    def learn(self, training: np.ndarray) -> FaceModel:
        _, height, width = training.shape
        unit = unit_of((height, width))
        distance = np.hypot(*np.ogrid[: 2 * height - 1, : 2 * width - 1]) / (2 * unit)
        taper = _bell(distance / (100 * self.reach)) + _NEAR_WEIGHT * _bell(distance / _NEAR_REACH)
        texture = _GRAIN_WEIGHT * _bell(distance / _GRAIN, _GRAIN_POWER)
        variation = learn_variation(training, self.components)
        return FaceModel(
            variation, taper + _GLOBAL_WEIGHT, _MIRROR_WEIGHT * taper, texture, round(_GRID_STEP * unit) or 1
        )

    def fill(self, model: FaceModel, face: np.ndarray, mask: np.ndarray) -> np.ndarray:
        seen = _observe(model.variation, face, mask)
        weights = _solve(model, seen)
        hidden = np.argwhere(mask).astype(np.int32, order="C")
        texture, radius = np.zeros_like(face), int(7 * _GRAIN * unit_of(face.shape)) + 1
        kriging.spread_out(texture, seen.places, weights * seen.spread, model.texture, radius)
        restored = model.variation.mean + model.variation.spread * texture
        restored[mask] += _from_modes(model, seen, weights, hidden)
        return restored


@dataclass(frozen=True)
class _Observations:
    """Averages over each visible cell, with its size in pixels and its place in half pixels."""

    sizes: np.ndarray
    places: np.ndarray
    deviations: np.ndarray
    spread: np.ndarray
    modes: np.ndarray


def _bell(distance: np.ndarray, power: float = 2) -> np.ndarray:
    """Gaussian by default. It stops short of the tiny floats that processors are slow with."""
    return np.exp(-np.minimum(distance**power / 2, 25)).astype(np.float32)


def _observe(variation: Variation, face: np.ndarray, mask: np.ndarray) -> _Observations:
    labels, sizes = visible_cells(mask)
    layers = np.dstack([*np.indices(face.shape, np.float32), face - variation.mean, variation.spread])
    means = average(layers, labels, sizes)
    places = (2 * means[:, :2]).round().astype(np.int32)
    return _Observations(sizes, places, means[:, 2], means[:, 3].copy(), average(variation.modes, labels, sizes))


def _solve(model: FaceModel, seen: _Observations) -> np.ndarray:
    """The inverse of the observations' covariance, times their deviations from the mean."""
    covariance = seen.modes @ seen.modes.T
    covariance *= kriging.taper_between(seen.places, seen.places, model.direct, model.mirrored)
    kriging.add_texture(covariance, seen.places, seen.spread, model.texture)
    noise = seen.spread**2 * (_PIXEL_NOISE + _CELL_NOISE * np.sqrt(seen.sizes - 1))
    np.fill_diagonal(covariance, covariance.diagonal() * 1.0001 + noise)
    return cho_solve((np.linalg.cholesky(covariance.T), True), seen.deviations, check_finite=False)


def _from_modes(model: FaceModel, seen: _Observations, weights: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """The first term's share of the fill. The taper is smooth, so the mix of modes is worked out on a coarse grid."""
    corner, step = hidden.min(axis=0), model.step
    counts = (hidden.max(axis=0) - corner) // step + 2
    nodes = np.minimum(corner + step * np.indices(counts).reshape(2, -1).T, np.array(model.variation.mean.shape) - 1)
    tapers = kriging.taper_between((2 * nodes).astype(np.int32, order="C"), seen.places, model.direct, model.mirrored)
    mixes = (tapers @ (weights[:, None] * seen.modes)).reshape(*counts, -1)
    return kriging.mix_modes(model.variation.modes, hidden, mixes, corner, step)
