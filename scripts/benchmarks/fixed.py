"""`dct` with fixed eyes against OpenCV's LBPH: fit and predict, 1,200 × 1,200 aligned faces."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import facerec
from benchmarks.common import Row, crops, demo_faces, timed
from benchmarks.search import Baseline
from facerec.alignment.frame import STANDARD

COUNT = 1200


def measure() -> Iterator[Row]:
    images, eyes, names, shots = demo_faces()
    subjects, rng = np.unique(names, return_inverse=True)[1], np.random.default_rng(0)

    def side(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """There are 398 faces, so each is cut several times, a little differently."""
        index = np.resize(np.flatnonzero(chosen), COUNT)
        return crops([images[i] for i in index], eyes[index] + rng.normal(0, 0.7, (COUNT, 2, 2)), STANDARD), subjects[
            index
        ]

    (gallery, enrolled), (probes, truth) = side(shots <= 5), side(shots > 5)
    model = facerec.Recognizer(alignment="fixed", aligned=True, n_jobs=1)
    ours, predicted = timed(lambda: model.fit(gallery, enrolled).predict(probes), repeats=5)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "faces.npz"), gallery=gallery, enrolled=enrolled, probes=probes)
        script = Path(__file__).with_name("opencv_lbph.py")
        command = ["uv", "run", "--quiet", "--isolated", "--only-group", "benchmark-lbph", str(script), str(file)]
        theirs, answers = json.loads(subprocess.check_output(command, cwd=script.parent))
    rate, their_rate = np.mean(predicted == truth), np.mean(answers == truth)
    same = np.mean(predicted == enrolled[plain_nearest(gallery, probes)])
    agreement = f"as the plain DCT for {same:.1%}; rank-1 {rate:.0%}, LBPH's {their_rate:.0%}"
    yield Row("dct, fixed, 1,200 × 1,200", ours, "OpenCV LBPH", theirs, 100, agreement, same > 0.998)


def plain_nearest(gallery: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """LBPH is another method, so our answers are checked against the baseline's DCT instead."""
    eyes = np.tile(STANDARD.eyes, (COUNT, 1, 1))
    plain = Baseline(list(gallery), eyes)
    features = plain.features(plain.unmoved(list(probes), eyes))
    return cdist(features, plain.gallery, "cityblock").argmin(axis=1)
