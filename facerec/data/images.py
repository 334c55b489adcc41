"""Image files of any common kind as upright 8-bit arrays. The content decides the format, never the name."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin

from facerec.data import netpbm, png
from facerec.data.files import check_names, list_files, reading, write_atomically
from facerec.errors import InputError

MAX_PIXELS = 100_000_000
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff"),
    *(".pgm", ".ppm", ".pnm", ".pbm", ".webp", ".jp2", ".avif", ".heic", ".heif"),
)
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "NETPBM": rb"P[2356]\s+[#0-9]",
    "PPM": rb"P[14]\s+[#0-9]",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "GIF": rb"GIF8[79]a",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF.{4}WEBP",
    "JPEG2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "AVIF": rb".{4}ftypavi[fs]",
    "HEIC": rb".{4}ftyp(?:hei[cxms]|mif1)",
}
_SIGNATURE_BYTES = 32
_STRIP_ROWS = 64
_SHEET_MARK = "facerec contact sheet"
_MARKED_BYTES = 128  # the mark follows the header of a PNG or JPEG


def read_image(path: Path) -> np.ndarray:
    """An image as uint8, upright: (h, w) if it is grey, however it is stored, else (h, w, 3) RGB. Alpha is dropped."""
    pixels = _read_channels(Path(path), as_mask=False)
    return pixels[..., 0].copy() if pixels.ndim == 3 and _is_grey(pixels) else pixels


def read_mask(path: Path) -> np.ndarray:
    """A mask as (h, w) bool, True where it is occluded: the bright part, or what is painted on a transparent layer."""
    level = _read_channels(Path(path), as_mask=True)
    if level.ndim == 3:
        alpha, level = level[..., 3:], level[..., :3].max(axis=2)
        if alpha.size and not (opaque := alpha[..., 0] > alpha.max() / 2).all():
            if not opaque.any() or np.ptp(level[opaque]) == 0:  # painted in one colour, which may be black
                return opaque
            level = level * opaque
    return level > level.max() / 2


def write_image(path: Path, array: np.ndarray, **options: Any) -> None:
    """Write (h, w) or (h, w, 3) pixels of 0 to 255, or a bool mask, in the format that the suffix names."""
    path = Path(path)
    if Image.registered_extensions().get(path.suffix.lower()) not in Image.SAVE:
        raise InputError(f"{path}: end the name with an image format's suffix, such as .png.")
    levels = array * 255 if array.dtype == bool else array
    image = Image.fromarray(np.clip(np.rint(levels), 0, 255).astype(np.uint8))
    options |= {"quality": 95} if path.suffix.lower() in (".jpg", ".jpeg") else {}
    with write_atomically(path) as temporary:
        image.save(temporary, **options)


def write_sheet(path: Path, array: np.ndarray) -> None:
    """Write a picture that is for people to look at, marked so that it is never taken for data."""
    check_sheet_name(path)
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", _SHEET_MARK)
    write_image(path, array, pnginfo=text, comment=_SHEET_MARK)


def check_sheet_name(path: Path) -> None:
    """Refuse a format in which a sheet cannot be marked."""
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path}: end a sheet's name with .png or .jpg.")


def is_sheet(path: Path) -> bool:
    """Whether `write_sheet` wrote this file."""
    return _SHEET_MARK.encode() in _start_of(path)


def find_images(root: Path) -> list[Path]:
    """The images under ``root`` in natural order, each as ``root / name``."""
    return [Path(root, name) for name in image_names(Path(root))]


def image_names(root: Path) -> list[str]:
    """The images under ``root`` as relative POSIX paths in natural order."""
    names = [name for name in list_files(root) if is_image(root / name)]
    check_names(names)
    return names


def is_image(path: Path) -> bool:
    """Whether a file is an image by its content, or claims to be by its suffix, so that a damaged one is reported.

    facerec's own sheets do not count.
    """
    start = _start_of(path)
    return _SHEET_MARK.encode() not in start and (path.suffix.lower() in IMAGE_SUFFIXES or bool(_format_of(start)))


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MARKED_BYTES)
    except OSError:
        return b""


def _format_of(start: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None)


def _read_channels(path: Path, as_mask: bool) -> np.ndarray:
    """Grey or RGB uint8 pixels. A mask keeps its alpha, and its depth, as it may hold only 0 and 1."""
    with reading(path), path.open("rb") as file:
        start = file.read(_SIGNATURE_BYTES)
        file.seek(0)
        kind = _format_of(start)
        if kind is None:
            raise InputError(f"{path} is {'not an image of a known format' if start else 'empty'}.")
        if kind == "HEIC":
            raise InputError(f"{path} is a HEIC photo, which facerec cannot read. Export it as JPEG.")
        with _decoding(path):
            return _read_netpbm(file, path) if kind == "NETPBM" else _read_with_pillow(file, path, kind, as_mask)


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd metadata, and of sizes within our own limit
            yield
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except Image.UnidentifiedImageError:
        raise InputError(f"{path} is damaged: its header cannot be read.") from None
    except Exception as error:  # Pillow's decoders raise errors of many kinds
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}.") from None


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels. Reduce it.")


def _read_netpbm(file: BinaryIO, path: Path) -> np.ndarray:
    start = file.read(65536)
    height, width = netpbm.read_header(start).shape[:2]
    if height * width > MAX_PIXELS:
        raise _too_large(path)
    return netpbm.decode(start + file.read())


def _read_with_pillow(file: BinaryIO, path: Path, kind: str, as_mask: bool) -> np.ndarray:
    with Image.open(file, formats=[kind]) as image:
        if image.width * image.height > MAX_PIXELS:
            raise _too_large(path)
        if kind == "PNG" and _ends_in_black(image):
            file.seek(0)
            png.check_length(file.read())
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            return np.asarray(image) if as_mask else _to_eight_bits(np.asarray(image))
        mode = "L" if image.mode in ("1", "L") else "RGBA" if as_mask else "RGB"
        return _to_array(image if image.mode == mode else image.convert(mode))


def _to_array(image: Image.Image) -> np.ndarray:
    """`np.array` copies a whole photo three times, which takes as long as decoding it. Strips stay in the cache."""
    pixels = np.empty((image.height, image.width, len(image.getbands())), np.uint8)
    for top in range(0, image.height, _STRIP_ROWS):
        strip = pixels[top : top + _STRIP_ROWS]
        strip[:] = np.asarray(image.crop((0, top, image.width, top + len(strip)))).reshape(strip.shape)
    return pixels[..., 0] if image.mode == "L" else pixels


def _ends_in_black(image: Image.Image) -> bool:
    return not any(image.crop((0, image.height - 1, image.width, image.height)).tobytes())


def _to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Files of 32-bit pixels do not say what white is, so it is the first of 1, 255 and 65,535 that fits."""
    if not (values.min() >= 0 and values.max() <= 65535):
        raise ValueError("its pixels are not all numbers from 0 to 65,535")
    if values.dtype.itemsize == 2 or values.max() > 255:
        return (values // 256).astype(np.uint8)
    return np.rint(values * 255 if values.max() <= 1 else values).astype(np.uint8)


def _is_grey(pixels: np.ndarray) -> bool:
    """A coarse look comes first: it settles nearly every colour photo."""
    return all(
        np.array_equal(view[..., 0], view[..., channel]) for view in (pixels[::16, ::16], pixels) for channel in (1, 2)
    )
