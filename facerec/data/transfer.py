"""Getting one file from the network, and where such files are kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from facerec.errors import InputError

MAX_BYTES = 500_000_000
"""The most that a download may unpack to."""

_TIMEOUT_SECONDS = 30


def cache_folder() -> Path:
    """The user's own folder for what facerec downloads."""
    from platformdirs import user_cache_path

    return user_cache_path("facerec", appauthor=False)


@contextmanager
def downloaded(url: str, way_out: str, sha256: str | None = None) -> Iterator[Path]:
    """Yield a temporary copy of the file at ``url``. ``way_out`` ends the message if there is none to be had."""
    import pooch

    with TemporaryDirectory(prefix="facerec-") as folder:
        file = Path(folder, "download")
        try:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=1 << 16)(url, str(file), None)
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"the server answered {status}" if status else "no connection, or it broke off"
            raise InputError(f"Could not download {url}: {cause}. {way_out}") from None
        if sha256 and pooch.file_hash(str(file)) != sha256:
            raise InputError(f"What came from {url} has the wrong checksum, and was not kept. {way_out}")
        yield file
