"""`facerec check`: every problem of a study at once, before it is run."""

from dataclasses import dataclass

import numpy as np

from facerec.alignment.face import align
from facerec.alignment.frame import STANDARD
from facerec.alignment.portrait import Portrait
from facerec.study.galleries import Galleries
from facerec.study.plan import Plan
from facerec.study.recording import sizes
from facerec.study.selection import some
from facerec.study.survey import Survey

MOST_PICTURES = 1500
_PROBES_SHOWN = 4
_TINT = np.array([0, 90, 200])


@dataclass(frozen=True)
class Check:
    """What a run would meet."""

    sizes: dict[str, dict[str, int]]
    """The counts of each experiment, by name."""
    problems: list[str]
    notes: list[str]
    pictures: list[tuple[str, np.ndarray | None]]
    """Labelled aligned faces: a few probes of each experiment as the methods get them, then the images."""


def check(plan: Plan, seen: Survey) -> Check:
    """Check a plan whose images have been surveyed."""
    problems = [*plan.problems, *plan.image_problems(seen)]
    galleries = Galleries(plan, seen)
    notes = [*seen.notes(), *galleries.notes, *plan.warnings, *plan.image_warnings(seen), *galleries.warnings]
    probes = sorted({label for repeats in plan.splits.values() for split in repeats for label in split.probes})
    if faceless := [seen.paths[label] for label in probes if not seen.sightings[label].faces]:
        notes.append(f"These probes have no face that dlib finds, and will count as misses: {some(faceless, 30)}.")
    pictures = []
    for trial in {trial.cell.experiment: trial for trial in plan.trials}.values():
        spread = trial.split.probes[:: max(1, len(trial.split.probes) // _PROBES_SHOWN)][:_PROBES_SHOWN]
        for case in galleries.cases(galleries.of[trial], spread.tolist()):
            treated = case.portrait and trial.treatment.apply(case.portrait, case.name)[0]
            pictures.append((trial.cell.experiment, aligned_picture(treated)))
    counts = {name: sizes(each[0], plan.data.samples) | {"repeats": len(each)} for name, each in plan.splits.items()}
    return Check(counts, list(dict.fromkeys(problems)), list(dict.fromkeys(notes)), pictures + pictures_of(seen))


def pictures_of(seen: Survey) -> list[tuple[str, np.ndarray | None]]:
    """The surveyed faces aligned, or an even spread of them if they are too many."""
    labels = list(seen.paths)[:: -(-len(seen.paths) // MOST_PICTURES) or 1]
    return [(seen.paths[label], aligned_picture(seen.portrait(label))) for label in labels]


def aligned_picture(portrait: Portrait | None) -> np.ndarray | None:
    """A face in the standard frame, with its mask tinted."""
    if portrait is None:
        return None
    picture = np.repeat(align(portrait.masked(None), STANDARD).crop[..., None], 3, axis=2)
    if (hidden := align(portrait, STANDARD).hidden) is not None:
        picture[hidden] = 0.65 * picture[hidden] + 0.35 * _TINT
    return picture.astype(np.uint8)
