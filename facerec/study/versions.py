"""The software that a result depends on."""

import hashlib
import platform
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from facerec.version import VERSION

_LIBRARIES = (
    "numpy scipy pandas scikit-learn numba pillow dlib-bin dlib "
    "opencv-python-headless opencv-python opencv-contrib-python-headless opencv-contrib-python"
)


@cache
def source_digest() -> str:
    """A digest of facerec's own code, which tells two checkouts of one version apart."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.parent.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r", b""))
    return digest.hexdigest()[:16]


def versions() -> dict[str, str]:
    """The versions of facerec, of Python and of the numerical libraries that are installed."""
    found = {"facerec": VERSION, "facerec-source": source_digest(), "python": platform.python_version()}
    for name in _LIBRARIES.split():
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            continue
    return found
