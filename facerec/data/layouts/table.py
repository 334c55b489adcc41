"""A table that lists the images: `path`, `subject`, perhaps eyes and masks, and any columns to select by."""

import posixpath
import re
from pathlib import Path

import pandas as pd

from facerec.data.columns import EYE_COLUMNS, SAMPLE_TABLE
from facerec.data.files import DiskNames
from facerec.data.labels import read_labelled_images
from facerec.data.samples import make_samples
from facerec.errors import InputError, raise_problems

_OUR_SOURCE = re.compile(r"|.* row [0-9]+|.*\.(pts|pos|xml)", re.IGNORECASE)


def read(root: Path, table: str = SAMPLE_TABLE) -> pd.DataFrame:
    """The table's rows in its own order. A .pts file beside an image gives its `landmarks`."""
    file, disk = root / table, DiskNames(root)
    if not file.exists():
        raise InputError(f"{file}: no such file. Check the data folder, or let `facerec init` find its layout.")
    rows, eyes, problems = read_labelled_images(file, disk)
    if "subject" not in rows:
        raise InputError(f"{file} needs a column named 'subject'. It has {', '.join(rows.columns)}.")
    if rows.empty:
        raise InputError(f"{file} lists no images.")
    raise_problems(
        [*problems, *(f"{file.name} row {row} has no subject." for row in rows.index[rows["subject"] == ""])]
    )
    if "landmarks" not in rows:
        rows["landmarks"] = [disk.find(f"{posixpath.splitext(path)[0]}.pts") or "" for path in rows["path"]]
    if all(_OUR_SOURCE.fullmatch(source) for source in rows.get("source", ())):  # else the column is the user's own
        rows["source"] = [f"{file.name} row {row}" for row in rows.index]
    return make_samples(rows, eyes, notes=_unused_eye_columns(rows, file.name))


def _unused_eye_columns(rows: pd.DataFrame, name: str) -> list[str]:
    alike = [column for column in rows if re.search(r"(eye|pupil).*[_.\d][xy]\b|^[xy]_.*eye", column)]
    if EYE_COLUMNS[0] in rows or not alike:
        return []
    return [f"{name}: {', '.join(alike)} are not read as eyes. To use them, name them {', '.join(EYE_COLUMNS)}."]
