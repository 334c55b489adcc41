"""Restore aligned faces in one call, on whatever scale they come."""

import copy
import dataclasses
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facerec.deocclusion import BEST, DEOCCLUDERS
from facerec.deocclusion.base import WHITE, Deoccluder, real_array
from facerec.errors import FacerecWarning, InputError, raise_problems, unknown

FEW_TRAINING_FACES = 10
_OVERSHOOT = 0.5  # how far beyond black and white, as a share of the scale, interpolation may have taken a pixel
_MOSTLY_HIDDEN = 0.75


def deocclude(
    faces: ArrayLike, masks: ArrayLike | None, training: ArrayLike, method: str | Deoccluder = BEST, **settings: Any
) -> np.ndarray:
    """Restore the occluded part of aligned faces.

    Args:
        faces: (n, h, w) or (n, h, w, 3), or a single face. Whole numbers run from 0 to 255, and floats from 0 to 1 or
            from 0 to 255. Pixels under the mask may be NaN.
        masks: One (h, w) mask, or (n, h, w), True where occluded. None suits the methods that take no mask.
        training: Unoccluded faces, aligned in the same way, on any of those scales.
        method: A name in `DEOCCLUDERS`, or a `Deoccluder`, of which a copy is fitted.
        settings: The method's settings.

    Returns:
        The faces with the shape, type and scale that they came in.
    """
    deoccluder = configured(method, settings)
    given, training = real_array(faces, "the faces"), real_array(training, "the training faces")
    training_white = _white_of(training, "The training faces")
    deoccluder.fit(training * np.float32(WHITE / training_white))
    batch = given[None] if given.ndim == training.ndim - 1 else given
    hidden = deoccluder.checked_masks(batch, masks)
    _warn_of_odd_input(deoccluder, hidden, len(training))
    whites = _whites_of(batch, hidden, training_white)
    restored = np.empty_like(batch)
    for index, (face, mask, white) in enumerate(zip(batch, hidden, whites, strict=True)):
        shown = face.copy()
        if deoccluder.uses_mask:
            shown[mask] = 0
        levels = deoccluder.restore(shown * np.float32(WHITE / white), mask) * (white / WHITE)
        restored[index] = levels if given.dtype.kind == "f" else levels.round().clip(0, np.iinfo(given.dtype).max)
        if deoccluder.preserves_visible or (deoccluder.uses_mask and not mask.any()):
            restored[index][~mask] = face[~mask]
    return restored.reshape(given.shape)


def configured(method: str | Deoccluder, settings: dict[str, Any]) -> Deoccluder:
    """An unfitted deoccluder of its own for a name or an instance, with these settings."""
    if not isinstance(method, str | Deoccluder):
        raise InputError(f"method is a name, such as {BEST!r}, or an instance of Deoccluder, not {method!r}.")
    deoccluder = DEOCCLUDERS[method]() if isinstance(method, str) else method
    known = [field.name for field in dataclasses.fields(deoccluder) if field.init]
    raise_problems(unknown("setting", name, known) for name in settings if name not in known)
    return dataclasses.replace(deoccluder, **settings) if settings else copy.copy(deoccluder)


def _white_of(pixels: np.ndarray, what: str) -> float:
    """1 or 255, whichever scale the pixels are on."""
    if pixels.dtype == bool:
        raise InputError(f"{what} hold True and False. The order of the arguments is faces, masks, training.")
    finite = np.isfinite(pixels)
    least, most = (float(extreme(pixels, where=finite, initial=0)) for extreme in (np.min, np.max))
    white = 1.0 if pixels.dtype.kind == "f" and most <= 1 + _OVERSHOOT else WHITE
    overshoot = _OVERSHOOT * white if pixels.dtype.kind == "f" else 0
    if least < -overshoot or most > white + overshoot:
        raise InputError(f"{what} run from {least:g} to {most:g}. Bring them to 0–1 or 0–255.")
    return white


def _whites_of(faces: np.ndarray, masks: np.ndarray, of_training: float) -> list[float]:
    """Each face's scale, read from its visible pixels. Black is on any scale, and is given the training faces'."""
    visible = (face[~mask] for face, mask in zip(faces, masks, strict=True))
    return [
        _white_of(pixels, "The faces") if pixels.any() or faces.dtype.kind != "f" else of_training for pixels in visible
    ]


def _warn_of_odd_input(deoccluder: Deoccluder, masks: np.ndarray, training_faces: int) -> None:
    shares = masks.mean(axis=(1, 2))
    messages = []
    if training_faces < FEW_TRAINING_FACES:
        messages.append(f"With only {training_faces} training faces the fill will be poor. Give 30 or more.")
    if deoccluder.uses_mask and (empty := np.count_nonzero(shares == 0)):
        messages.append(f"The mask of {empty} of {len(masks)} faces is empty, so they come back unchanged.")
    if deoccluder.uses_mask and (shares > _MOSTLY_HIDDEN).any():
        messages.append(f"A mask hides {shares.max():.0%} of its face, so the fill is a guess. True means occluded.")
    for message in messages:
        warnings.warn(message, FacerecWarning, stacklevel=3)
