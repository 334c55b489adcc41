"""Enrolment: from gallery and training portraits to fitted pipelines, with shared work done once."""

import copy
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from facerec.alignment.face import Face, align
from facerec.alignment.portrait import Portrait
from facerec.errors import InputError
from facerec.recognition import UNFILLED
from facerec.recognition.pipeline import Pipeline, with_detected_eyes
from facerec.recognition.settings import Method

Description = dict[Hashable, Any]
"""All that some methods need of one gallery or training face. It takes no training, so each image is described once."""

CROP = "frame"  # the part under whose key the aligned crop is kept


def describe(portrait: Portrait, methods: Sequence[Method]) -> Description:
    """Describe one gallery or training face for all these methods."""
    faces: dict[Hashable, Face] = {}
    description: Description = {}
    for method in methods:
        if (view := method.key()) not in faces:
            faces[view] = align(_as_seen(portrait, method), method.parts["frame"])
            description[method.key(CROP)] = faces[view].crop
        for name in (method.recognizer, "finder"):
            if name in method.parts and (key := method.key(name)) not in description:
                description[key] = method.parts[name].describe(faces[view])
    return description


def enrol(
    methods: Sequence[Method],
    gallery: Sequence[Description],
    training: Sequence[Description],
    training_subjects: np.ndarray,
    seed: int,
) -> list[Pipeline]:
    """Fit a pipeline for each method. Methods that have a part alike share one fitted copy of it."""
    fitted: dict[Hashable, Any] = {}

    def part(method: Method, name: str, fit: Callable[[Any, Method, str], object]) -> Any:
        if name not in method.parts:
            return None
        key = method.key(name) if fit is fit_matcher else method.key(name, "training")
        if key not in fitted:
            fitted[key] = copy.deepcopy(method.parts[name])
            fit(fitted[key], method, name)
        return fitted[key]

    def fit_matcher(matcher: Any, method: Method, name: str) -> None:
        key = method.key(CROP if name == "dct" else name)
        enrolled = [face[key] for face in gallery]
        matcher.fit(enrolled, enrolled if training is gallery else [face[key] for face in training], training_subjects)

    def drawn(method: Method, name: str) -> list[Any]:
        chosen = np.sort(np.random.default_rng(seed).permutation(len(training))[: method.parts["training"].faces])
        return [training[i][method.key(name)] for i in chosen]

    def fit_deoccluder(deoccluder: Any, method: Method, _: str) -> None:
        deoccluder.fit(np.array(drawn(method, CROP)))

    def fit_finder(finder: Any, method: Method, name: str) -> None:
        finder.fit(drawn(method, name))

    return [
        Pipeline(
            method,
            len(gallery),
            matcher=part(method, method.recognizer, fit_matcher),
            dct=part(method, "dct", fit_matcher),
            deoccluder=None if method.deocclusion in UNFILLED else part(method, method.deocclusion, fit_deoccluder),
            finder=part(method, "finder", fit_finder),
        )
        for method in methods
    ]


def _as_seen(portrait: Portrait, method: Method) -> Portrait:
    """A gallery face has no mask, and under `detected` it has dlib's eyes too."""
    portrait = portrait.masked(None)
    if method.alignment != "detected":
        return portrait
    if (detected := with_detected_eyes(portrait)) is None:
        raise InputError("dlib finds no face in it, which the alignment `detected` needs. Leave the image out.")
    return detected
