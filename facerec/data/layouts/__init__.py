"""A layout turns a folder into a table of samples. Which samples an experiment uses is the protocol's business.

A layout is a module with ``read(root, **options)``, and with ``default_root()`` if it brings its own images.
"""

from __future__ import annotations

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from facerec.errors import raise_problems, unknown
from facerec.registry import Registry

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

LAYOUTS: Registry[ModuleType] = Registry(
    "layout",
    {
        "table": "facerec.data.layouts.table",
        "folders": "facerec.data.layouts.folders",
        "cmu": "facerec.data.layouts.cmu",
        "demo": "facerec.data.layouts.demo",
    },
)


def read_samples(root: Path, layout: str, **options: Any) -> pd.DataFrame:
    """The samples in a data folder. An option that is None counts as not given.

    Every layout but `table` takes ``labels``, a table of eyes; by default, the eyes.csv or samples.csv in the folder.
    """
    from facerec.data.labels import find_labels, join_labels

    read = LAYOUTS[layout].read
    options = {name: value for name, value in options.items() if value is not None}
    known = [*list(signature(read).parameters)[1:], *([] if layout == "table" else ["labels"])]
    raise_problems(unknown(f"option of the {layout} layout", name, known) for name in options if name not in known)
    labels = options.pop("labels", None)
    folder = default_root(layout) or Path(root)
    samples = read(folder, **options)
    if layout != "table" and (file := Path(root, labels) if labels else find_labels(folder)):
        samples = join_labels(samples, folder, file)
    return samples


def default_root(layout: str) -> Path | None:
    """The folder of a layout that brings its own images."""
    module = LAYOUTS[layout]
    return module.default_root() if hasattr(module, "default_root") else None


def image_reader(layout: str) -> Callable[[Path], np.ndarray]:
    """The function that reads a layout's images, as `read_image` does. It needs no pandas, so workers start quickly."""
    from facerec.data.images import read_image
    from facerec.data.special_images import read_ar_image, read_demo_image

    return {"ar": read_ar_image, "demo": read_demo_image}.get(layout, read_image)
