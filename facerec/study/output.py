"""The folder that a run writes: whose it is, and the finished units from which a killed run resumes."""

import json
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from facerec.data.files import TEMPORARY_PREFIX, write_atomically
from facerec.errors import InputError
from facerec.study.progress import Track
from facerec.study.store import RECORD

_WORK, _LOCK = ".facerec-work", ".facerec-lock"

Done = tuple[np.ndarray, list[str]]
"""The result of a unit of work, and its warnings."""


class Checkpoints:
    """Finished units of work, each in a file that is whole or absent."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def complete(
        self, count: int, do: Callable[[list[int]], Iterable[Done]], track: Track, description: str
    ) -> Iterator[tuple[int, Done]]:
        """Each of ``count`` units' number with its result and warnings: those saved, then those that ``do`` gives.

        ``do`` takes the numbers of the units that are left, and yields for each in turn.
        """
        pending = []
        for number in range(count):
            if (saved := self._load(number)) is None:
                pending.append(number)
            else:
                yield number, saved
        for done, number in zip(track(do(pending), total=len(pending), description=description), pending, strict=True):
            with write_atomically(self.folder / f"{number}.npz") as temporary:
                np.savez(temporary, result=done[0], warnings=np.array(done[1], str))
            yield number, done

    def _load(self, number: int) -> Done | None:
        """None if the unit has not been done, or the machine went down while saving it."""
        try:
            with (self.folder / f"{number}.npz").open("rb") as file, np.load(file) as saved:
                return saved["result"], saved["warnings"].tolist()
        except (FileNotFoundError, zipfile.BadZipFile, EOFError, ValueError):
            return None


class Output:
    """A folder for the run with this ``digest``, which writes the files that match the glob ``patterns``."""

    def __init__(self, folder: Path, digest: str, patterns: Iterable[str], overwrite: bool) -> None:
        self.folder, self.digest, self.patterns, self.overwrite = folder, digest, tuple(patterns), overwrite
        self._work = folder / _WORK

    @property
    def finished(self) -> bool:
        """Whether the folder holds this very run, complete, and it is not to be done again."""
        return not self.overwrite and self._finished_digest() == self.digest

    def check(self) -> None:
        """Refuse a folder in which the run would replace anything but itself."""
        if any(path.exists() and not path.is_dir() for path in (self.folder, *self.folder.parents)):
            raise InputError(f"{self.folder} cannot be a folder: a file is in its way. Choose another --out.")
        finished = self._finished_digest()
        held = {finished} if finished else {path.name for path in self._work.glob("*")}
        if not held and (files := self._files()):
            names = ", ".join(path.relative_to(self.folder).as_posix() for path in files[:5])
            raise InputError(
                f"{self.folder} holds {names}, which no run wrote. Move that away, or choose another --out."
            )
        if held - {self.digest} and not self.overwrite:
            raise InputError(
                f"{self.folder} holds a different run: its protocol, settings, images, labels or software were not "
                "the same. Choose another --out, or give --overwrite to replace it."
            )

    @contextmanager
    def claim(self) -> Iterator[Checkpoints]:
        """Have the folder to oneself. The checkpoints are removed once the block succeeds."""
        with locked(self.folder):
            self.check()
            own = self._work / self.digest
            own.mkdir(parents=True, exist_ok=True)
            for other in set(self._work.iterdir()) - {own}:
                shutil.rmtree(other)
            for debris in (
                *own.glob("shared-*"),
                *self.folder.glob(f"{TEMPORARY_PREFIX}*"),
                *self.folder.glob(f"*/{TEMPORARY_PREFIX}*"),
            ):
                debris.unlink()
            try:
                yield Checkpoints(own)
            except InputError:
                if not (self._files() or any(own.glob("*.npz"))):  # nothing is done, so let the mended run in
                    shutil.rmtree(self._work)
                raise
            shutil.rmtree(self._work)

    def publish(self, save: Callable[[Path], None]) -> None:
        """Put what ``save`` writes in place of any earlier run, which is untouched until all of that is on disk.

        run.json goes first and comes last, so that no mixture of two runs ever looks finished.
        """
        staged = self._work / self.digest / "results"
        shutil.rmtree(staged, ignore_errors=True)
        save(staged)
        for path in (self.folder / RECORD, *self._files()):
            path.unlink(missing_ok=True)
        for path in sorted(staged.iterdir(), key=lambda path: path.name == RECORD):
            path.replace(self.folder / path.name)

    def _files(self) -> list[Path]:
        return sorted({path for pattern in self.patterns for path in self.folder.glob(pattern)})

    def _finished_digest(self) -> str | None:
        try:
            record = json.loads((self.folder / RECORD).read_bytes())
            return str(record["digest"]) if "facerec" in record["versions"] else None
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs and reports out of a folder. The system lets go of the lock however the process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from None
    try:
        yield
    finally:
        lock.release()
