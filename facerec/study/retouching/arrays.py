"""`facerec.deocclude`: aligned faces or whole photos, as arrays."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facerec.alignment.locate import detect
from facerec.alignment.portrait import LARGEST_CROP, Portrait, aligned_portrait, check_eyes, cut_portrait
from facerec.deocclusion import BEST, restore
from facerec.deocclusion.base import WHITE, Deoccluder
from facerec.errors import FacerecWarning, InputError
from facerec.recognition.inputs import as_eyes, as_image, as_mask, one_each, white_of
from facerec.study.retouching.retoucher import Retoucher, spread_over

_FILLS_A_CROP = 0.25  # the least share of its width that lies between the eyes


def deocclude(
    faces: Any,
    masks: Any = None,
    training: Any = None,
    method: str | Deoccluder = BEST,
    *,
    aligned: bool | None = None,
    eyes: ArrayLike | None = None,
    training_eyes: ArrayLike | None = None,
    **settings: Any,
) -> Any:
    """Restore the occluded part of aligned faces, or of whole photos.

    Args:
        faces: One image or several, each (h, w) or (h, w, 3). Whole numbers run from 0 to 255, and floats from 0 to 1
            or from 0 to 255. Pixels under the mask may be NaN.
        masks: One (h, w) mask, or one an image, True where occluded. With None, the occluder is found.
        training: Unoccluded faces: aligned in the same way if ``faces`` are, and else photos of any size.
        method: A deoccluder's name, or a `Deoccluder`, of which a copy is fitted.
        aligned: Whether the images are aligned crops. By default they are if no eyes are given and all have one size,
            unless that is over 256 pixels and the first training face takes up little of it.
        eyes, training_eyes: Each photo's (2, 2) eyes as (x, y). They are located where they are not given.
        settings: The method's settings.

    Returns:
        The images with the shape, type and scale that they came in. Of a photo, only masked pixels change.
    """
    if training is None or isinstance(training, str) or not hasattr(training, "__len__"):
        raise InputError("Give unoccluded faces to learn from, as arrays: deocclude(faces, masks, training).")
    deoccluder, has_eyes = restore.configured(method, settings), eyes is not None or training_eyes is not None
    if aligned and has_eyes:
        raise InputError("Aligned faces need no eyes. Leave out either the eyes or aligned=True.")
    is_single = _is_one_image(faces)
    images = [faces] if is_single else faces
    if aligned or (aligned is None and not has_eyes and _seem_aligned(images, training)):
        if masks is None and deoccluder.uses_mask:
            masks = _found_masks(images, training, deoccluder)
        return restore.deocclude(faces, masks, training, deoccluder)
    retoucher = Retoucher(_portraits(training, training_eyes), deoccluder)
    is_shared = masks is not None and len(masks) > 0 and np.ndim(masks[0]) == 1
    each_mask = [masks] * len(images) if is_shared else one_each(masks, len(images), "masks")
    each_eyes = as_eyes(np.array([eyes]) if is_single and np.asarray(eyes).shape == (2, 2) else eyes, len(images))
    restored = [_restore(retoucher, *case) for case in zip(images, each_mask, each_eyes, strict=True)]
    return restored[0] if is_single else np.array(restored) if isinstance(faces, np.ndarray) else restored


def _is_one_image(faces: Any) -> bool:
    if isinstance(faces, str) or not (hasattr(faces, "__len__") and len(faces)):
        raise InputError("Give the faces as arrays: one image, or a list of them.")
    row = np.shape(faces[0])
    return len(row) < 2 or (len(row) == 2 and row[1] <= 4)


def _seem_aligned(images: Any, training: Any) -> bool:
    sizes = {np.shape(image)[:2] for image in (*images, *training)}
    if len(sizes) > 1:
        return False
    (size,) = sizes
    if max(size, default=0) <= LARGEST_CROP or not len(training):
        return True
    found = detect(as_image(training[0]))
    return found is None or bool(np.ptp(found.eyes[:, 0]) > _FILLS_A_CROP * size[1])


def _found_masks(faces: Any, training: Any, deoccluder: Deoccluder) -> np.ndarray:
    retoucher = Retoucher([aligned_portrait(as_image(face)) for face in training], deoccluder)
    return np.array([retoucher.find(aligned_portrait(as_image(face)), np.shape(face)) for face in faces])


def _portraits(training: Any, eyes: ArrayLike | None) -> list[Portrait]:
    portraits, faceless, given = [], [], as_eyes(eyes, len(training))
    for index in spread_over(len(training)):
        image, pair = as_image(training[index]), given[index]
        if pair is not None:
            portraits.append(cut_portrait(image, check_eyes(pair, image)))
        elif (found := detect(image)) is not None:
            portraits.append(cut_portrait(image, found.eyes))
        else:
            faceless.append(index)
    if faceless:
        message = f"No face was found in {len(faceless)} training photos, which are left out, such as {faceless[0]}."
        warnings.warn(f"{message} If they are aligned crops, give all images one size.", FacerecWarning, stacklevel=3)
    return portraits


def _restore(retoucher: Retoucher, image: ArrayLike, mask: ArrayLike | None, eyes: np.ndarray | None) -> np.ndarray:
    """The fill goes into a copy of the image as it was given, so that all else keeps its every bit."""
    result, hidden = np.array(image), as_mask(mask)
    photo = as_image(result, hidden)
    retouched = retoucher.restore(photo, hidden, eyes)
    hidden, brightest = retouched.mask, np.max(np.atleast_3d(result)[~retouched.mask, :3], initial=0)
    white = white_of(result.dtype, brightest)
    np.atleast_3d(result)[hidden, :3] = np.atleast_3d(retouched.photo)[hidden] * (white / WHITE)
    return result
