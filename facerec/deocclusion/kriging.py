"""Compiled sums over pairs of places. A place is (y, x) in half pixels, and a table holds a function of |dy|, |dx|."""

import numpy as np

from facerec.compiled import kernel

_kernel = kernel(fastmath={"reassoc", "contract"})


@_kernel
def taper_between(places: np.ndarray, others: np.ndarray, direct: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    """For each pair, ``direct`` at their offset plus ``mirrored`` at the offset from the other's mirror image."""
    last = direct.shape[1] - 1
    tapers = np.empty((len(places), len(others)), np.float32)
    for i in range(len(places)):
        y, x = places[i, 0], places[i, 1]
        for j in range(len(others)):
            dy = np.uint32(abs(y - others[j, 0]))
            tapers[i, j] = (
                direct[dy, np.uint32(abs(x - others[j, 1]))] + mirrored[dy, np.uint32(abs(last - x - others[j, 1]))]
            )
    return tapers


@_kernel
def add_texture(covariance: np.ndarray, places: np.ndarray, spread: np.ndarray, table: np.ndarray) -> None:
    """Add spread · spread · table to the upper triangle."""
    for i in range(len(places)):
        for j in range(i, len(places)):
            dy, dx = np.uint32(abs(places[i, 0] - places[j, 0])), np.uint32(abs(places[i, 1] - places[j, 1]))
            covariance[i, j] += spread[i] * spread[j] * table[dy, dx]


@_kernel
def spread_out(image: np.ndarray, places: np.ndarray, amounts: np.ndarray, table: np.ndarray, radius: int) -> None:
    """Around each place, add its amount times the table to the image, as far as ``radius`` pixels."""
    for i in range(len(places)):
        row, column = places[i, 0] // 2, places[i, 1] // 2
        for y in range(max(row - radius, 0), min(row + radius + 1, image.shape[0])):
            for x in range(max(column - radius, 0), min(column + radius + 1, image.shape[1])):
                image[y, x] += amounts[i] * table[abs(2 * y - places[i, 0]), abs(2 * x - places[i, 1])]


@_kernel
def mix_modes(modes: np.ndarray, pixels: np.ndarray, mixes: np.ndarray, corner: np.ndarray, step: int) -> np.ndarray:
    """At each (y, x) pixel, the (h, w, k) modes times a mix that is interpolated between the nodes of a grid."""
    mixed = np.empty(len(pixels), np.float32)
    for i in range(len(pixels)):
        y, x = pixels[i, 0], pixels[i, 1]
        row, column = (y - corner[0]) // step, (x - corner[1]) // step
        down, right = np.float32((y - corner[0]) % step / step), np.float32((x - corner[1]) % step / step)
        a, b, c, d = mixes[row, column], mixes[row, column + 1], mixes[row + 1, column], mixes[row + 1, column + 1]
        mode, total = modes[y, x], np.float32(0)
        for k in range(len(mode)):
            upper, lower = a[k] + right * (b[k] - a[k]), c[k] + right * (d[k] - c[k])
            total += mode[k] * (upper + down * (lower - upper))
        mixed[i] = total
    return mixed
