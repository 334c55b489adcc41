"""VRPCA on 12,000×101 against pyrpca, tensorly and the paper's exact ALM."""

from collections.abc import Iterator

import numpy as np
from pyrpca import rpca_pcp_ialm
from tensorly.decomposition import robust_pca

import facerec
from benchmarks.common import Row, crops, demo_faces, timed
from facerec.alignment.frame import Frame

TRAINING, BATCH = 100, 20


def measure() -> Iterator[Row]:
    images, eyes, _, _ = demo_faces()
    faces = crops(images, eyes, Frame(100, 120, 42, 44)).astype(float)
    training, targets = faces[:300:3], faces[300::4][:BATCH].copy()
    mask = np.zeros((120, 100), bool)
    mask[36:85, 26:75] = True
    targets[:, mask] = 0
    data = np.column_stack([training.reshape(TRAINING, -1).T, targets[0].ravel()])
    weights = np.ones_like(data)
    weights[:, -1] = np.where(mask.ravel(), 1e-4, 10)
    sparsity = 1 / np.sqrt(len(data))

    def error(fill: np.ndarray, reference: np.ndarray) -> tuple[str, bool]:
        rms = np.sqrt(np.mean((fill.reshape(mask.shape) - reference.reshape(mask.shape))[mask] ** 2))
        return f"fill within {rms:.2f} grey levels RMS", bool(rms < 1)

    pyrpca, _ = timed(lambda: rpca_pcp_ialm(data, sparsity, verbose=False))
    exact_time, exact = timed(lambda: facerec.vrpca(data, weights, solver="exact").low_rank[:, -1])
    tensorly, theirs = timed(lambda: robust_pca(data, mask=weights, reg_E=2 * sparsity, n_iter_max=300, verbose=0)[0])
    problems = (np.column_stack([data[:, :-1], target.ravel()]) for target in targets)
    times, alone = zip(
        *(timed(lambda d=d: facerec.vrpca(d, weights).low_rank[:, -1].copy(), 2) for d in problems), strict=True
    )
    yield Row(f"vrpca(D, W), mean of {BATCH} problems", np.mean(times), "pyrpca", pyrpca, 40, *error(alone[0], exact))

    each, fills = timed(lambda: facerec.deocclude(targets, mask, training, method="vrpca"), repeats=3)
    work = f"VRPCA, a face of {BATCH}, fit included"
    yield Row(work, each / BATCH, "pyrpca", pyrpca, 100, *error(fills[0], exact.clip(0, 255)))
    yield Row(work, each / BATCH, "tensorly", tensorly, None, *error(fills[0], theirs[:, -1].clip(0, 255)))
    yield Row(work, each / BATCH, "exact ALM", exact_time, None, *error(fills[0], exact.clip(0, 255)))

    each, fills = timed(lambda: facerec.deocclude(targets, mask, training, method="vrpca2"), repeats=3)
    completed = facerec.deocclude(targets[0], mask, training, method="vrpca2", solver="exact")
    yield Row(work.replace("VRPCA", "VRPCA2"), each / BATCH, "pyrpca", pyrpca, 500, *error(fills[0], completed))
