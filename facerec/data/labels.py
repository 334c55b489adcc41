"""Users' tables of images: their paths as they are on disk, and their eyes joined to a layout's samples."""

import posixpath
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from facerec.data.columns import EYE_COLUMNS, LABELS_FOR, PIXEL_DIGEST, SAMPLE_TABLE
from facerec.data.eyes import table_eyes
from facerec.data.files import DiskNames, fold, read_text, some_of
from facerec.data.images import IMAGE_SUFFIXES, image_names
from facerec.data.tables import read_table
from facerec.errors import InputError, raise_problems

LABEL_TABLES = ("eyes.csv", SAMPLE_TABLE)


def read_labelled_images(file: Path, disk: DiskNames) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """A table with its paths spelt as on disk, its (n, 4) eyes, and the problems of its rows."""
    table = read_table(file)
    eyes, problems = table_eyes(table, file.name)
    for column in table.columns.intersection(["path", "mask", "landmarks"]):
        problems += [f"{file.name} row {row}: the {column} is no file name." for row in _misnamed(table[column])]
        table[column] = table[column].map(lambda path: _on_disk(path, disk))
    first_rows: dict[str, int] = {}
    for row, path in table["path"].items():
        if not path:
            problems.append(f"{file.name} row {row} has no path.")
        elif (first := first_rows.setdefault(path, row)) != row:
            problems.append(f"{file.name} rows {first} and {row} both list {path}. Keep one.")
    return table, eyes, problems


def _misnamed(paths: pd.Series) -> list[int]:
    return [row for row, path in paths.items() if "\0" in path or len(path) > 4096 or path.count("/") > 200]


def _on_disk(path: str, disk: DiskNames) -> str:
    """Bob's lists leave the suffix out. A file that is not there keeps its name, for whoever opens it to report."""
    if not path or len(parts := path.replace("\\", "/").split("/")) > 200:
        return path
    path = "/".join(part for index, part in enumerate(parts) if part != "." and (part or index < 2))
    suffixes = ("",) if posixpath.splitext(path)[1].lower() in IMAGE_SUFFIXES else ("", *IMAGE_SUFFIXES)
    return next(filter(None, (disk.find(path + suffix) for suffix in suffixes)), path)


def find_labels(root: Path) -> Path | None:
    """The table of eyes that lies in a data folder, as `facerec annotate` leaves it, if there is one."""
    if annotated_layout(root):
        return root / SAMPLE_TABLE
    files = (root / name for name in LABEL_TABLES)
    return next((file for file in files if file.is_file() and _has_eyes(file)), None)


def annotated_layout(root: Path) -> str | None:
    """The layout for which `facerec annotate` wrote a folder's samples.csv, if it did."""
    file = root / SAMPLE_TABLE
    if not (file.is_file() and LABELS_FOR in read_text(file)):
        return None
    return next(filter(None, read_table(file).get(LABELS_FOR, ())), None)


def unlisted_images(root: Path) -> list[str]:
    """The images in a folder that its samples.csv names neither as samples nor as masks."""
    table, _, _ = read_labelled_images(root / SAMPLE_TABLE, DiskNames(root))
    images = image_names(root)
    listed = set(_sample_rows([*table["path"], *table.get("mask", ())], images, root))
    return [image for row, image in enumerate(images) if row not in listed]


def _has_eyes(file: Path) -> bool:
    return "eye" in read_text(file).lower() and any(column in EYE_COLUMNS for column in read_table(file))


def join_labels(samples: pd.DataFrame, root: Path, file: Path) -> pd.DataFrame:
    """Give the samples the eyes and masks that a table has for their paths, in place of any that they had."""
    table, eyes, problems = read_labelled_images(file, DiskNames(root))
    if EYE_COLUMNS[0] not in table:
        raise InputError(f"{file} has no eye columns. It needs {', '.join(EYE_COLUMNS)}.")
    raise_problems(problems)
    rows = _sample_rows(table["path"], samples["path"], root)
    if len(table) and (rows < 0).all():
        raise InputError(
            f"No path in {file} names an image of the data. It has {table['path'].iloc[0]} where paths are like "
            f"{samples['path'].iloc[0]}. Correct it or move it away."
        )
    if "subject" in table:
        _check_subjects(table[rows >= 0], samples["subject"].iloc[rows[rows >= 0]], file)
    labelled = (rows >= 0) & ~np.isnan(eyes[:, 0])
    samples.loc[rows[labelled], EYE_COLUMNS] = eyes[labelled]
    samples.loc[rows[labelled], "source"] = [f"{file.name} row {row}" for row in table.index[labelled]]
    added = ["landmarks", *table.columns.drop([LABELS_FOR, *samples], errors="ignore")] if LABELS_FOR in table else []
    joined = dict.fromkeys(["mask", *added], rows >= 0) | dict.fromkeys(["eyes_from", PIXEL_DIGEST], labelled)
    for column, chosen in joined.items():
        if column in table:
            samples[column] = samples.get(column, "")
            samples.loc[rows[chosen], column] = table[column].to_numpy()[chosen]
    if labelled.sum() == samples[EYE_COLUMNS[0]].notna().sum():
        samples.attrs["trust_labels"] = True
    samples.attrs["notes"].append(f"The eyes of {labelled.sum():,} of {len(samples):,} images come from {file.name}.")
    if strays := table["path"][rows < 0].tolist():
        samples.attrs["notes"].append(f"{file.name} lists images that are not in the data: {some_of(strays)}.")
    return samples


def _check_subjects(table: pd.DataFrame, subjects: Iterable[str], file: Path) -> None:
    """Refuse rows that name another person than the layout does. A spreadsheet saves 001 as 1, which is no other."""
    rows = [
        f"row {row} has {said!r} for {path}, not {subject!r}"
        for row, path, said, subject in zip(table.index, table["path"], table["subject"], subjects, strict=True)
        if said and fold(said).lstrip("0") != fold(subject).strip().lstrip("0")
    ]
    if rows:
        unmark = f" and delete its {LABELS_FOR} column" if LABELS_FOR in table else ""
        raise InputError(
            f"{file} disagrees with the folders or file names on who is who: {some_of(rows)}. Correct the row, or "
            f'move the image. To let the table decide, set layout = "table" under [data]{unmark}.'
        )


def _sample_rows(paths: Iterable[str], sample_paths: Iterable[str], root: Path) -> np.ndarray:
    """The position of each path among the samples, or -1."""
    positions = {path: row for row, path in enumerate(sample_paths)}
    positions = {fold(path): row for path, row in positions.items()} | positions
    relative = (path.removeprefix(f"{root.absolute().as_posix()}/") for path in paths)
    return np.array([positions.get(path, positions.get(fold(path), -1)) for path in relative], dtype=int)
