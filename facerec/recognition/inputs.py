"""Users' images, masks and eyes, checked and brought to one form."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facerec.data.images import MAX_PIXELS
from facerec.deocclusion.base import boolean_mask
from facerec.errors import InputError

_DARKEST_PHOTO = 2.0  # floats that stay below this are not grey levels
_OVERSHOOT = 0.25  # how far beyond black and white cubic resampling may take floats, as a share of white


def as_image(image: ArrayLike, mask: np.ndarray | None = None) -> np.ndarray:
    """A grey or RGB(A) image as uint8. Floats run from 0 to 1 or to 255, and may be NaN under the mask.

    Floats that overshoot their range a little are clipped.
    """
    pixels = np.asarray(image)
    if pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4):
        pixels = pixels[..., 0] if pixels.shape[2] == 1 else pixels[..., :3]
    elif pixels.ndim != 2:
        raise InputError(f"An image is an array of shape (h, w) or (h, w, 3), not {pixels.shape}.")
    if pixels.dtype.kind not in "uif" or min(pixels.shape[:2]) < 8:
        raise InputError(f"An image holds numbers and is at least 8 pixels a side, not {pixels.dtype} {pixels.shape}.")
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise InputError(f"The image is over the limit of {MAX_PIXELS // 10**6} megapixels. Reduce it.")
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    values = pixels.astype(np.float32)
    trusted = values
    if mask is not None and mask.shape == values.shape[:2] and not mask.all():
        trusted = values[~mask]
    darkest, brightest = float(trusted.min()), float(trusted.max())
    white = white_of(pixels.dtype, brightest)
    slack = _OVERSHOOT * max(1, min(brightest, white)) if pixels.dtype.kind == "f" else 0
    if not (darkest >= -slack and brightest <= white + slack):
        raise InputError(
            "Its pixels must lie between 0 and 1, or 0 and 255, with no NaN outside the mask. "
            f"They run from {darkest:.4g} to {brightest:.4g}: scale or clip them."
        )
    return np.rint(np.nan_to_num(values * (255 / white)).clip(0, 255)).astype(np.uint8)


def white_of(dtype: np.dtype, brightest: float) -> int:
    """The level that stands for white in an image of this type with this brightest pixel."""
    if dtype.kind == "f" and brightest < _DARKEST_PHOTO:
        return 1
    return 65535 if dtype == np.uint16 and brightest > 255 else 255


def check_several(*lists: Any) -> None:
    """Refuse a single image or mask where a list of them is due."""
    for given in lists:
        shape = np.shape(given) if hasattr(given, "__array_interface__") else ()
        if len(shape) >= 2 and shape[2:] in ((), (1,), (3,), (4,)):
            raise InputError(f"An array of shape {shape} is one image or mask. Pass a list of them, such as [image].")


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
