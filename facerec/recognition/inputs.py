"""Users' images, masks and eyes, checked and brought to one form."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facerec.deocclusion.base import boolean_mask
from facerec.errors import InputError

_DARKEST_PHOTO = 2.0  # floats that stay below this are not grey levels


def as_image(image: ArrayLike, mask: np.ndarray | None = None) -> np.ndarray:
    """A grey or RGB(A) image as uint8. Floats run from 0 to 1 or to 255, and may be NaN under the mask."""
    pixels = np.asarray(image)
    if pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4):
        pixels = pixels[..., 0] if pixels.shape[2] == 1 else pixels[..., :3]
    elif pixels.ndim != 2:
        raise InputError(f"An image is an array of shape (h, w) or (h, w, 3), not {pixels.shape}.")
    if pixels.dtype.kind not in "uif" or min(pixels.shape[:2]) < 8:
        raise InputError(f"An image holds numbers and is at least 8 pixels a side, not {pixels.dtype} {pixels.shape}.")
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    values = pixels.astype(np.float32)
    trusted = values
    if mask is not None and mask.shape == values.shape[:2] and not mask.all():
        trusted = values[~mask]
    white = 65535 if pixels.dtype == np.uint16 and trusted.max() > 255 else 255
    if not (trusted.min() >= -0.5 and trusted.max() <= white + 0.5):
        raise InputError("Its pixels must lie between 0 and 1, or 0 and 255, with no NaN outside the mask.")
    if pixels.dtype.kind == "f" and trusted.max() <= 1.001:
        white = 1
    elif pixels.dtype.kind == "f" and trusted.max() < _DARKEST_PHOTO:
        raise InputError(f"Its pixels reach {trusted.max():.3g}. If they should run from 0 to 1, clip them.")
    return np.rint(np.nan_to_num(values * (255 / white)).clip(0, 255)).astype(np.uint8)


def as_mask(mask: ArrayLike | None) -> np.ndarray | None:
    """A mask as bool: True where occluded."""
    return None if mask is None else boolean_mask(np.asarray(mask))


def as_eyes(eyes: ArrayLike | None, count: int) -> list[np.ndarray | None]:
    """Each image's (2, 2) eyes, ordered by x, or None where they are all NaN and so to be located."""
    if eyes is None:
        return [None] * count
    pairs = np.array(eyes, float)
    if pairs.shape != (count, 2, 2):
        raise InputError(f"eyes must have shape ({count}, 2, 2): two (x, y) for each image. It has {pairs.shape}.")
    missing = np.isnan(pairs).all(axis=(1, 2))
    if (partial := np.flatnonzero(~missing & ~np.isfinite(pairs).all(axis=(1, 2)))).size:
        raise InputError(f"The eyes of images {partial.tolist()} are half given. Give all four numbers, or all NaN.")
    swapped = pairs[:, 0, 0] > pairs[:, 1, 0]
    pairs[swapped] = pairs[swapped, ::-1]
    return [None if absent else pair for pair, absent in zip(pairs, missing, strict=True)]


def one_each(values: Any, count: int, name: str) -> Sequence[Any]:
    """Check that there is one of ``values`` for each image."""
    if values is None:
        return [None] * count
    if len(values) != count:
        raise InputError(f"There are {count} images and {len(values)} {name}. Give one for each image.")
    return by_position(values)


def by_position(values: Any) -> Sequence[Any]:
    """Values to be indexed by their place. A pandas column would go by its labels, which a shuffle leaves behind."""
    return values.to_numpy() if hasattr(values, "iloc") else values
