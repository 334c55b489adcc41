"""Study face recognition under occlusion: how much of a loss is misalignment, and how much is the occluder."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facerec.errors import FacerecWarning, InputError
from facerec.version import VERSION

if TYPE_CHECKING:
    from facerec.api import ablate, load_run, run, write_report
    from facerec.deocclusion.alm import vrpca
    from facerec.deocclusion.base import Deoccluder
    from facerec.recognition.base import Matcher
    from facerec.recognition.estimator import Recognizer
    from facerec.study.retouching.arrays import deocclude

__version__ = VERSION
__all__ = [
    "Deoccluder",
    "FacerecWarning",
    "InputError",
    "Matcher",
    "Recognizer",
    "ablate",
    "deocclude",
    "load_run",
    "run",
    "vrpca",
    "write_report",
]

_HOMES = {
    "Deoccluder": "deocclusion.base",
    "Matcher": "recognition.base",
    "Recognizer": "recognition.estimator",
    "deocclude": "study.retouching.arrays",
    "vrpca": "deocclusion.alm",
}


def __getattr__(name: str) -> Any:
    """Import each public name when it is first used, so that the command and its workers start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'facerec' has no attribute {name!r}")
    return getattr(import_module(f"facerec.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
