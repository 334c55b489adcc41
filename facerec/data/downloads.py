"""Open data sets and models, fetched from their makers."""

import io
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from facerec.data.files import write_atomically
from facerec.data.models import MODELS, fetch_model
from facerec.data.transfer import MAX_BYTES, downloaded
from facerec.errors import InputError, unknown

CMU_URL = "https://archive.ics.uci.edu/static/public/124/cmu+face+images.zip"
CMU_SHA256 = "01a8b6cc58ac2f825f72abd6cf2b393df067c6529d96f7a90b22dede71b142cc"
FETCHABLE = {
    "cmu": "The CMU Face Images: 20 people, with and without sunglasses (Tom Mitchell; CC BY 4.0)",
    **{name: model.description for name, model in MODELS.items()},
}
_MAX_NESTING = 3


def fetch(name: str, destination: Path | None = None) -> Path:
    """Download into the folder ``destination``, and return the data folder or the model's file.

    By default a data set goes to a folder of its name, and a model to where `model_path` looks.
    """
    if name not in FETCHABLE:
        raise InputError(unknown("download", name, FETCHABLE))
    return fetch_model(name, destination) if name in MODELS else _fetch_cmu(destination or Path(name))


def _fetch_cmu(folder: Path) -> Path:
    """Only the faces' own names are used, so no path or link in an archive decides where anything is written."""
    from facerec.data.layouts.cmu import NAME

    way_out = "Without a network, get it elsewhere, unpack it and the archives in it, and give that folder as --data."
    with downloaded(CMU_URL, way_out, CMU_SHA256) as archive:
        faces = {
            folder / match["subject"] / name: data
            for name, data in unpack(archive.read_bytes())
            if (match := NAME.fullmatch(name)) and match["subject"].isalnum()
        }
    if not faces:
        raise InputError(f"Found no full-size faces in {CMU_URL}. Unpack it yourself, and give that folder as --data.")
    try:
        if changed := [path for path, data in faces.items() if path.exists() and path.read_bytes() != data]:
            raise InputError(f"{changed[0]} is there already, and differs from the download. Choose another folder.")
        for path, data in faces.items():
            with write_atomically(path) as temporary:
                temporary.write_bytes(data)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}. Choose another folder.") from None
    return folder


def unpack(archive: bytes) -> Iterator[tuple[str, bytes]]:
    """The name, without folders, and content of each plain file in a zip or tar archive and the archives inside it."""
    pending, room = [(archive, 1)], MAX_BYTES
    try:
        while pending:
            archive, depth = pending.pop()
            for path, file in _members(archive):
                data = file.read(room + 1)
                if (room := room - len(data)) < 0:
                    raise InputError(f"The download unpacks to over the limit of {MAX_BYTES // 10**6} MB.")
                if depth < _MAX_NESTING and _is_archive(data):
                    pending.append((data, depth + 1))
                else:
                    yield posixpath.basename(path.replace("\\", "/")), data
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise InputError(f"The downloaded archive is damaged: {error}") from None


def _is_archive(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") or (any(data[:512]) and tarfile.is_tarfile(io.BytesIO(data)))


def _members(archive: bytes) -> Iterator[tuple[str, IO[bytes]]]:
    if archive.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
            yield from ((member.filename, zipped.open(member)) for member in zipped.infolist() if not member.is_dir())
    else:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            yield from ((member.name, file) for member in tar if member.isfile() and (file := tar.extractfile(member)))
