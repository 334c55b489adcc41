"""`Recognizer`: the whole pipeline as a scikit-learn classifier."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from facerec.alignment.convention import Convention
from facerec.alignment.locate import detect
from facerec.alignment.portrait import Portrait, aligned_portrait, check_eyes, cut_portrait
from facerec.cores import one_blas_thread, worker_count
from facerec.deocclusion.base import Deoccluder
from facerec.errors import FacerecWarning, InputError, raise_problems
from facerec.recognition.base import Matcher
from facerec.recognition.enrolment import Description, describe, enrol
from facerec.recognition.inputs import as_eyes, as_image, as_mask, one_each
from facerec.recognition.pipeline import NO_FACE, Match, Probe
from facerec.recognition.settings import Method, Parts, by_part, settings_of

Images = Sequence[ArrayLike] | np.ndarray
Result = TypeVar("Result")

_BATCH = 32


class Recognizer(ClassifierMixin, BaseEstimator):
    """Closed-set face identification by the nearest gallery image.

    Images are arrays of any size, grey or RGB. Eyes are (n, 2, 2): two (x, y) an image, all NaN or None to have them
    located. Masks have their images' size and are True where occluded.

    Parameters
    ----------
    recognizer : "dct", "eigenfaces", "fisherfaces", "lbph", "resnet", "robust", or a `Matcher` of one's own.
    alignment : "fixed", "search", "exhaustive" or "detected".
    deocclusion : "none", "ignore", a deoccluder's name, or a `Deoccluder` of one's own.
    mask : "given" (found where none is given) or "auto" (always found).
    aligned : The images are aligned crops. They are resized whole into the frame, and no eyes are looked for.
    settings : The parts' settings, such as ``{"dct.coefficients": 5, "search.radius": 6}``.
    seed : Draws the faces that a deoccluder trains on, where there are too many.
    n_jobs : Threads; all cores by default. The results do not depend on it.
    """

    def __init__(
        self,
        recognizer: str | Matcher = "dct",
        *,
        alignment: str = "search",
        deocclusion: str | Deoccluder = "none",
        mask: str = "given",
        aligned: bool = False,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.recognizer = recognizer
        self.alignment = alignment
        self.deocclusion = deocclusion
        self.mask = mask
        self.aligned = aligned
        self.settings = settings
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(
        self,
        images: Images,
        subjects: ArrayLike,
        eyes: ArrayLike | None = None,
        *,
        train_images: Images | None = None,
        train_subjects: ArrayLike | None = None,
        train_eyes: ArrayLike | None = None,
    ) -> Self:
        """Enrol a gallery. The parts learn from it too, unless there is a separate training set."""
        method = self._method()
        self.subjects_ = np.asarray(one_each(subjects, len(images), "subjects"))
        self.classes_ = np.unique(self.subjects_)
        self.convention_ = Convention()
        gallery = training = self._describe(images, eyes, method, "Gallery")
        training_subjects = self.subjects_
        if train_images is not None:
            training = self._describe(train_images, train_eyes, method, "Training")
            given = np.arange(len(training)) if train_subjects is None else train_subjects
            training_subjects = np.asarray(one_each(given, len(training), "training subjects"))
        with one_blas_thread():
            (self.pipeline_,) = enrol([method], gallery, training, training_subjects, self.seed)
        return self

    def distances(self, images: Images, eyes: ArrayLike | None = None, masks: Images | None = None) -> np.ndarray:
        """The (probes, gallery) distances. A probe that fails has infinite ones, and a warning says why."""
        rows = self._match(images, eyes, masks, lambda match: match.distances)
        return np.array(rows, np.float32).reshape(len(rows), len(self.subjects_))

    def predict(self, images: Images, eyes: ArrayLike | None = None, masks: Images | None = None) -> np.ndarray:
        """The subject of each probe's nearest gallery image; None for a probe that fails."""
        nearest = np.array(self._match(images, eyes, masks, lambda m: -1 if m.failure else m.distances.argmin()), int)
        predicted = self.subjects_[nearest]
        return np.where(nearest < 0, np.array(None), predicted.astype(object)) if (nearest < 0).any() else predicted

    def find_eyes(self, images: Images, eyes: ArrayLike | None = None, masks: Images | None = None) -> np.ndarray:
        """The (probes, 2, 2) eyes that the alignment chooses; NaN for a probe that fails."""
        return np.array(self._match(images, eyes, masks, lambda match: match.eyes)).reshape(-1, 2, 2)

    def score(
        self, images: Images, subjects: ArrayLike, eyes: ArrayLike | None = None, masks: Images | None = None
    ) -> float:
        """The share of probes that are named rightly. One that fails is a miss."""
        truth = np.asarray(one_each(subjects, len(images), "subjects"))
        return float(np.mean(self.predict(images, eyes, masks) == truth))

    def _method(self) -> Method:
        """The method that the parameters name. A part of the user's own stands in as a plug-in."""
        chosen = {"own-recognizer": self.recognizer, "own-deoccluder": self.deocclusion}
        own = {name: part for name, part in chosen.items() if not isinstance(part, str)}
        recognizer, deocclusion = (part if isinstance(part, str) else name for name, part in chosen.items())
        parts = Parts({name: type(part) for name, part in own.items()})
        settings = by_part(self.settings or {}) | {name: settings_of(part) for name, part in own.items()}
        method = parts.method(recognizer, self.alignment, deocclusion, self.mask, settings)
        return replace(method, parts={**method.parts, **own})

    def _describe(self, images: Images, eyes: ArrayLike | None, method: Method, role: str) -> list[Description]:
        if not len(images):
            raise InputError(f"{role} images: there are none.")
        pairs = as_eyes(eyes, len(images))
        described: dict[int, Description] = {}
        problems = []
        for index in sorted(range(len(images)), key=lambda index: pairs[index] is None):  # labels set the convention
            try:
                if (portrait := self._portrait(images[index], pairs[index], None)) is None:
                    raise InputError(f"{NO_FACE.capitalize()}. Give its eyes, or aligned=True for aligned crops.")
                if pairs[index] is not None and not self.aligned:
                    self.convention_.add(portrait)
                described[index] = describe(portrait, [method])
            except InputError as error:
                problems.append(f"{role} image {index}: {error}")
        raise_problems(problems)
        return [described[index] for index in range(len(images))]

    def _portrait(self, image: ArrayLike, eyes: np.ndarray | None, mask: ArrayLike | None) -> Portrait | None:
        occluded = as_mask(mask)
        pixels = as_image(image, occluded)
        if self.aligned:
            return aligned_portrait(pixels, eyes, occluded)
        if eyes is not None:
            return cut_portrait(pixels, check_eyes(eyes, pixels), occluded)
        found = detect(pixels)
        return None if found is None else self.convention_.adopt(cut_portrait(pixels, found.eyes, occluded))

    def _match(
        self, images: Images, eyes: ArrayLike | None, masks: Images | None, keep: Callable[[Match], Result]
    ) -> list[Result]:
        """Match in batches and keep only a part of each result, so that memory does not grow with the photos."""
        check_is_fitted(self, "pipeline_")
        pairs, each_mask = as_eyes(eyes, len(images)), one_each(masks, len(images), "masks")
        threads = worker_count(self.n_jobs)
        size = max(1, min(_BATCH, len(images) // (2 * threads)))

        def probe(index: int) -> Probe:
            try:
                return Probe(self._portrait(images[index], pairs[index], each_mask[index]))
            except InputError as error:
                raise InputError(f"Probe {index}: {error}") from None

        def match_batch(start: int) -> list[tuple[Result, str]]:
            probes = [probe(index) for index in range(start, min(start + size, len(images)))]
            return [(keep(match), match.failure) for match in self.pipeline_.match(probes)]

        with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
            results = [result for batch in pool.map(match_batch, range(0, len(images), size)) for result in batch]
        for reason in sorted({failure for _, failure in results} - {""}):
            failed = [index for index, (_, failure) in enumerate(results) if failure == reason]
            warnings.warn(f"Probes {failed} count as misses: {reason}.", FacerecWarning, stacklevel=3)
        return [result for result, _ in results]
