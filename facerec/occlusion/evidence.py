"""How unlike the training faces each part of an aligned view is."""

import cv2
import numpy as np

from facerec.occlusion.structure import Structure
from facerec.occlusion.view import CELLS, FACE, WINDOW, View, halve, pooled, to_cells, to_pixels

_CUES = {
    # name: (where it starts to count, where it counts in full, the log-odds that it then adds)
    "unlike": (6.7, -2.6, 3.5),
    "less alike": (1.1, -7.3, 4.3),
    "darker": (0.7, 2.5, 2.8),
    "darker than any": (0.2, 3.0, 1.7),
    "brighter": (-0.16, 0.44, 1.81),
    "colour": (0.14, 0.33, 3.78),
    "flatter": (0.1, 2.9, 4.4),
    "smoother": (2.1, 4.4, 2.0),
    "rougher": (0.5, 3.9, 2.1),
    "busy": (-0.7, 0.3, 3.1),
    "blank": (-5.3, -6.9, 1.9),
}
_PRIOR_ODDS = -7.7
_LEAST_SPREADS = np.array([0.08, 0.15, 0.15], np.float32)  # of shade, relief and grain; few faces show too little

_ACROSS = np.tile(np.arange(CELLS, dtype=np.float32) * 2 - (CELLS - 1), CELLS)
_LIGHTS = np.array([np.ones_like(_ACROSS), _ACROSS / 24, np.tanh(_ACROSS / 5)])
"""What light adds to the shade: exposure, a slope across the face, and a step at the nose."""


class Appearance:
    """What unoccluded faces look like at each place."""

    def __init__(self, views: list[View]) -> None:
        self.structure = Structure([view.shade for view in views])
        measures = np.array([_measures(view) for view in views])
        measures -= np.average(measures, axis=1, weights=FACE.ravel(), keepdims=True)
        self.mean = pooled(measures.mean(axis=0))
        self.spread = np.sqrt(pooled(np.square(measures).mean(axis=0)) - self.mean**2 + _LEAST_SPREADS**2)
        self.slope = np.mean([view.slope for view in views], axis=0)
        """How steep faces are at each pixel, so that an edge there is no news."""

    def cues(self, view: View) -> dict[str, np.ndarray]:
        """The signs of an occluder at each cell. The face's own level of each is read where it looks most like one."""
        likeness = self.structure.likeness(view.shade).ravel()
        trust = FACE.ravel() * np.clip(likeness, 0.05, 4) ** 2
        measures = _measures(view)
        shade, relief, grain = map(_centred, (measures - self.mean).T, trust / self.spread.T**2)
        shade = _evenly_lit(shade, self.spread[:, 0], trust)
        hues = [_centred(to_cells(hue).ravel(), trust) for hue in view.hues]
        return {
            "unlike": _blurred(likeness * FACE.ravel()) / _blurred(FACE.ravel() + 1e-4),
            "less alike": likeness - np.percentile(likeness[FACE.ravel() > 0.5], 75),
            "darker than any": -shade / self.spread[:, 0],
            "busy": np.log(cv2.medianBlur(halve(view.slope), 5)[WINDOW, WINDOW].ravel() + 0.02),
            "darker": -shade,
            "brighter": shade,
            "colour": np.hypot(*hues) if hues else np.zeros_like(shade),
            "flatter": -relief / self.spread[:, 1],
            "smoother": -grain / self.spread[:, 2],
            "rougher": grain / self.spread[:, 2],
            "blank": measures[:, 2],
        }


def log_odds(cues: dict[str, np.ndarray]) -> np.ndarray:
    """The log-odds that each pixel of the view is occluded. No cue counts without limit."""
    odds = np.full(CELLS * CELLS, _PRIOR_ODDS, np.float32)
    for name, (start, full, weight) in _CUES.items():
        odds += weight * np.clip((cues[name] - start) / (full - start), 0, 1)
    return to_pixels(odds.reshape(CELLS, CELLS))


def _measures(view: View) -> np.ndarray:
    return np.column_stack([to_cells(measure).ravel() for measure in (view.shade, view.relief, view.grain)])


def _centred(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The values less their weighted median."""
    order = np.argsort(values)
    total = np.cumsum(weights[order])
    return values - values[order[np.searchsorted(total, total[-1] / 2)]]


def _evenly_lit(shade: np.ndarray, spread: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """What is left of the shade after a robust fit of light from the side."""
    left = shade
    for tolerance in (4, 2, 2):
        weights = trust / spread**2 / (1 + (left / (tolerance * spread)) ** 2) ** 2
        weighted = _LIGHTS * (weights / weights.sum())
        left = shade - np.linalg.solve(weighted @ _LIGHTS.T + np.diag([0, 0.02, 0.02]), weighted @ shade) @ _LIGHTS
    return left.astype(np.float32)


def _blurred(cells: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(cells.reshape(CELLS, CELLS), (0, 0), 2.5).ravel()
