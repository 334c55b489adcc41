"""The CMU Face Images (Tom Mitchell): <id>/<id>_<pose>_<expression>_<open|sunglasses>.pgm."""

import re
from pathlib import Path

import pandas as pd

from facerec.data.layouts.named import SUFFIX, files_in, matching, not_found, refuse_copies
from facerec.data.samples import make_samples

NAME = re.compile(
    r"(?P<subject>[^_]+)_(?P<pose>straight|left|right|up)_(?P<expression>neutral|happy|sad|angry)"
    rf"_(?P<eyes>open|sunglasses)(?i:{SUFFIX})"
)


def read(root: Path) -> pd.DataFrame:
    """The full-size images, with `pose`, `expression` and `eyes`. Reduced copies and .bad glitches are left out."""
    images = matching(files_in(root), NAME)
    if not images:
        raise not_found(root, "CMU faces named like an2i_straight_neutral_open.pgm", "`facerec fetch cmu` gets them.")
    refuse_copies(((match.groups(), path) for path, match in images.items()), root)
    return make_samples([{"path": path, **match.groupdict()} for path, match in images.items()])
