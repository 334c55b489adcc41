"""What the layouts share whose file names say everything about an image."""

import re
from collections.abc import Iterable
from pathlib import Path

from facerec.data.files import list_files
from facerec.data.images import IMAGE_SUFFIXES
from facerec.errors import InputError

SUFFIX = "(?:" + "|".join(map(re.escape, IMAGE_SUFFIXES)) + ")"


def files_in(root: Path) -> list[str]:
    """The files under a folder. One that is not there has none, so that the layout can say where to get them."""
    return list_files(root) if root.is_dir() else []


def matching(files: Iterable[str], name: re.Pattern[str]) -> dict[str, re.Match[str]]:
    """The paths whose last part has the form ``name``, each with its match."""
    return {file: match for file in files if (match := name.fullmatch(file.rpartition("/")[2]))}


def not_found(root: Path, looked_for: str, way_out: str) -> InputError:
    """The error for a database that is not in ``root``."""
    where = f"under {root}" if root.is_dir() else f"under {root}, which is not a folder"
    return InputError(f"Looked for {looked_for} {where}, and found none. {way_out}")


def refuse_copies(images: Iterable[tuple[object, str]], root: Path) -> None:
    """Refuse a folder that holds a shot twice, given each path with what identifies its shot."""
    first: dict[object, str] = {}
    for shot, path in images:
        if first.setdefault(shot, path) != path:
            raise InputError(f"{root} holds the same shot as {first[shot]} and as {path}. Give a folder with one copy.")
