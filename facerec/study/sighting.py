"""The unit of work that opens an image: its portrait, or what is wrong with it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facerec.alignment.locate import detect
from facerec.alignment.portrait import Portrait, aligned_portrait, check_eyes, cut_portrait
from facerec.data.columns import PIXEL_DIGEST
from facerec.data.images import read_mask
from facerec.data.layouts import image_reader
from facerec.errors import InputError
from facerec.study.likeness import Thumbnail, thumbnail

_CHANGED = (
    "The picture has changed since its eyes were labelled. Clear its eyes to have them located, or correct them and "
    f"clear its {PIXEL_DIGEST}."
)


@dataclass(frozen=True)
class Reading:
    """How a data set's images are to be read."""

    root: Path
    layout: str
    aligned: bool = False
    crop_eyes: np.ndarray | None = None
    """An aligned crop's eyes in pixels, if the protocol gives them."""
    trust_labels: bool = True
    """If not, impossible labels are replaced by located eyes instead of being refused."""


@dataclass(frozen=True)
class Source:
    """One image, and what its table says of it."""

    path: str
    eyes: np.ndarray | None
    mask: str = ""
    label_source: str = ""
    labelled_picture: str = ""
    """The `digest_label` of the picture that the eyes were labelled on, if that is known."""
    model_labelled: bool = False


@dataclass(frozen=True)
class Sighting:
    """What was seen in one image. With no portrait and no problem, it has no face."""

    portrait: Portrait | None = None
    digest: str = ""
    """Of its pixels, so that a copy is known under any name."""
    eyes_from: str = ""
    """"labelled", "located" or "aligned"."""
    faces: int = 1
    label_dropped: bool = False
    problem: str = ""
    empty_mask: bool = False
    """Whether it has a mask file that marks nothing near the face."""
    changed: bool = False
    """Whether a model's labels were of another picture, so that the eyes were located again."""
    thumbnail: Thumbnail | None = None


def digest_label(digest: str) -> str:
    """A digest as a table of labels has it: short, and never such that a spreadsheet takes it for a number."""
    return f"px{digest[:12]}"


def look_at_all(reading: Reading, sources: Sequence[Source]) -> list[Sighting]:
    """Decode each image, locate its eyes if they are not given, and cut out its portrait."""
    return [_look_at(reading, source) for source in sources]


def _look_at(reading: Reading, source: Source) -> Sighting:
    try:
        image = image_reader(reading.layout)(reading.root / source.path)
        mask = read_mask(reading.root / source.mask) if source.mask else None
    except InputError as error:
        return Sighting(problem=str(error))
    digest = hashlib.sha256(repr(image.shape).encode())
    digest.update(np.ascontiguousarray(image).data)
    pixels = digest.hexdigest()[:24]
    labelled = source.eyes is not None and not reading.aligned
    changed = labelled and source.labelled_picture not in ("", digest_label(pixels))
    if changed and not source.model_labelled:
        return _refused(source, _CHANGED)
    sighting = _face_in(image, mask, reading, replace(source, eyes=None) if changed else source)
    return (
        sighting if sighting.problem else replace(sighting, digest=pixels, changed=changed, thumbnail=thumbnail(image))
    )


def _face_in(image: np.ndarray, mask: np.ndarray | None, reading: Reading, source: Source) -> Sighting:
    try:
        if reading.aligned:
            return Sighting(aligned_portrait(image, reading.crop_eyes, mask), eyes_from="aligned")
        if source.eyes is not None:
            return Sighting(cut_portrait(image, check_eyes(source.eyes, image), mask), eyes_from="labelled")
    except InputError as error:
        if reading.trust_labels or reading.aligned:
            return _refused(source, error)
    found = detect(image)
    try:
        portrait = None if found is None else cut_portrait(image, found.eyes, mask)
    except InputError as error:
        return _refused(source, error)
    faces = found.faces if found else 0
    return Sighting(portrait, eyes_from="located", faces=faces, label_dropped=source.eyes is not None)


def _refused(source: Source, error: InputError | str) -> Sighting:
    return Sighting(problem=f"{source.path}{f' ({source.label_source})' if source.label_source else ''}: {error}")
