"""From the odds that each pixel is occluded to whole occluders, out to their edges."""

import cv2
import numpy as np

from facerec.occlusion.boxes import best_box
from facerec.occlusion.cut import NEIGHBOURS, best_region, net_gain
from facerec.occlusion.view import OVAL, SIDE, View, square

_SUREST = 4.0  # log-odds
_FAINT_EDGE = 0.13
_USUAL_EDGE = 0.22
_HUE_EDGE = 4.1

_SEED_GAIN = 0.15
_SEED_OFF_FACE = 0.038
_SEED_LENGTH = 0.069
_SEED_WORTH = 17.0
_SEED_SHARE = 0.39

_BOX_GAIN = 0.019
_BOX_ODDS = 1.2
_BOX_WORTH = 54.0
_BOX_LOOSE = 0.35
_BOX_FIRM = 0.84
_BOX_IN = 0.14
_BOX_OUT = 0.063

_GAIN = 0.047
_LENGTH = 0.17
_OFF_FACE = 0.02
_STRAY = 0.045
_SEED = 0.027
_HULL = 0.017
_LOOKS = 0.09
_LOOKS_CAP = 1.1
_RARE = 0.0005


def outline(view: View, odds: np.ndarray, usual_slope: np.ndarray, threshold: float) -> np.ndarray:
    """The occluded pixels of a view. ``threshold`` scales the evidence that it takes to mark any."""
    costs = _parting_costs(view, usual_slope)
    evidence = OVAL * np.clip(odds, -_SUREST, _SUREST)
    seed = _blobs(evidence, costs, threshold)
    box, worth, sides = best_box(view, _BOX_GAIN * OVAL * np.clip(odds + _BOX_ODDS, -_SUREST, _SUREST), usual_slope)
    gain = _GAIN * evidence
    if worth > threshold * _BOX_WORTH:
        firmness = min(max((sides - _BOX_LOOSE) / _BOX_FIRM, 0), 1)
        gain += firmness * np.where(box, _BOX_IN, -_BOX_OUT)
        costs = [cost * (1 - firmness * (box[a] != box[b])) for cost, (a, b) in zip(costs, NEIGHBOURS, strict=True)]
        seed = seed | box
    if not seed.any():
        return seed
    gain += _SEED * seed - (_OFF_FACE + _STRAY * _straying(seed)) * (1 - OVAL)
    return _filled(_grown(seed, gain, [_LENGTH + cost for cost in costs], _looks(view)))


def _parting_costs(view: View, usual_slope: np.ndarray) -> list[np.ndarray]:
    """What it costs to part neighbouring pixels: 1 if they are alike, little across an edge that faces do not have."""
    scale = (_FAINT_EDGE + _USUAL_EDGE * usual_slope) ** -2
    costs = []
    for a, b in NEIGHBOURS:
        step = (view.shade[a] - view.shade[b]) ** 2 + _HUE_EDGE * sum((hue[a] - hue[b]) ** 2 for hue in view.hues)
        costs.append(1 / (1 + step * scale[a]))
    return costs


def _blobs(evidence: np.ndarray, costs: list[np.ndarray], threshold: float) -> np.ndarray:
    """The regions of any shape whose evidence outweighs their outlines by enough."""
    gain, costs = _SEED_GAIN * evidence - _SEED_OFF_FACE * (1 - OVAL), [_SEED_LENGTH + cost for cost in costs]
    region = best_region(gain, costs, gain > 0)
    count, labels = _pieces(region)
    worths = np.bincount(labels[region], net_gain(region, gain, costs)[region], count) / (threshold * _SEED_WORTH)
    return (worths > _SEED_SHARE)[labels] & (worths.sum() > 1)


def _straying(seed: np.ndarray) -> np.ndarray:
    """How far, from 0 to 1, each pixel is from where the seed would lead if it ran straight on off the face.

    This keeps dark glasses from spreading through dark hair.
    """
    core = seed & (OVAL > 0.9)
    lanes = np.repeat(core.any(axis=1)[:, None], SIDE, axis=1)
    lanes[:25] |= core[:25].any(axis=0)
    lanes[65:] |= core[65:].any(axis=0)
    return np.minimum(cv2.distanceTransform((~lanes).view(np.uint8), cv2.DIST_L1, 3), 12) / 12


def _grown(seed: np.ndarray, gain: np.ndarray, costs: list[np.ndarray], looks: list[np.ndarray]) -> np.ndarray:
    """Learn what the region looks like and cut again, twice, as GrabCut does (Rother et al., SIGGRAPH 2004)."""
    region = seed
    for _ in range(2):
        region = best_region(gain + _LOOKS * _resemblance(looks, region) + _HULL * _hulls(region), costs, region)
        count, labels = _pieces(region)
        region &= (np.bincount(labels[seed], minlength=count) > 0)[labels]
    return region


_BINS = 48


def _looks(view: View) -> list[np.ndarray]:
    """Each pixel's bin in a histogram of grey level and relief, and in one of hue."""

    def binned(values: np.ndarray, width: float) -> np.ndarray:
        return np.minimum((values - values.min()) / width, _BINS - 1).astype(np.intp)

    pairs = [(binned(np.sqrt(view.grey), 0.5), binned(view.relief, 0.6))]
    if view.hues:
        pairs.append((binned(view.hues[0], 0.05), binned(view.hues[1], 0.05)))
    return [first * _BINS + second for first, second in pairs]


def _resemblance(looks: list[np.ndarray], region: np.ndarray) -> np.ndarray:
    """The log ratio of how common each pixel's look is inside the region and outside it."""

    def shares(bins: np.ndarray, part: np.ndarray) -> np.ndarray:
        counts = np.bincount(bins[part], OVAL[part] + 0.15, _BINS**2).reshape(_BINS, _BINS).astype(np.float32)
        return cv2.GaussianBlur(counts, (3, 3), 0.5).ravel() / (counts.sum() + 1) + _RARE

    ratios = [np.log(shares(bins, region) / shares(bins, ~region))[bins] for bins in looks]
    return np.clip(np.sum(ratios, axis=0), -_LOOKS_CAP, _LOOKS_CAP)


def _hulls(region: np.ndarray) -> np.ndarray:
    hulls = np.zeros(region.shape, np.uint8)
    for contour in _contours(region & (OVAL > 0)):
        cv2.fillConvexPoly(hulls, cv2.convexHull(contour), 1)
    return hulls


def _filled(region: np.ndarray) -> np.ndarray:
    """The region without its cracks and holes, such as the glints on a lens."""
    closed = cv2.morphologyEx(region.view(np.uint8), cv2.MORPH_CLOSE, square(3))
    return cv2.drawContours(closed, _contours(closed), -1, 1, cv2.FILLED) > 0


def _contours(region: np.ndarray) -> list[np.ndarray]:
    return list(cv2.findContours(region.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])


def _pieces(region: np.ndarray) -> tuple[int, np.ndarray]:
    return cv2.connectedComponents(region.view(np.uint8), connectivity=4)
