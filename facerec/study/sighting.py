"""The unit of work that opens an image: its portrait, or what is wrong with it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facerec.alignment.locate import detect
from facerec.alignment.portrait import Portrait, aligned_portrait, check_eyes, cut_portrait
from facerec.data.images import read_mask
from facerec.data.layouts import image_reader
from facerec.errors import InputError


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
    try:
        if reading.aligned:
            return Sighting(aligned_portrait(image, reading.crop_eyes, mask), pixels, "aligned")
        if source.eyes is not None:
            return Sighting(cut_portrait(image, check_eyes(source.eyes, image), mask), pixels, "labelled")
    except InputError as error:
        if reading.trust_labels or reading.aligned:
            return _refused(source, error)
    found = detect(image)
    try:
        portrait = None if found is None else cut_portrait(image, found.eyes, mask)
    except InputError as error:
        return _refused(source, error)
    return Sighting(portrait, pixels, "located", found.faces if found else 0, source.eyes is not None)


def _refused(source: Source, error: InputError) -> Sighting:
    return Sighting(problem=f"{source.path}{f' ({source.label_source})' if source.label_source else ''}: {error}")
