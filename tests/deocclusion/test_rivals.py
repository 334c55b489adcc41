import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.linear_model import LassoLars

from facerec.deocclusion.block_pca import BlockPca
from facerec.deocclusion.masked_pca import MaskedPca
from facerec.deocclusion.rsc import Rsc, lasso


def library_lasso(X, y, penalty):
    return LassoLars(alpha=penalty / (2 * len(y)), fit_intercept=False).fit(X, y).coef_


@pytest.mark.parametrize("inverted", [False, True])
def test_masked_pca_is_least_squares_on_the_visible_pixels(training, faces, mask, inverted):
    mask = mask ^ inverted
    pca, visible = PCA(0.8).fit(training.reshape(30, -1).astype(float)), ~mask.ravel()
    scores = np.linalg.lstsq(pca.components_.T[visible], (faces[0].ravel() - pca.mean_)[visible])[0]
    restored = MaskedPca(variance=0.8).fit(training).restore(faces[0], mask)
    np.testing.assert_allclose(restored.ravel(), (pca.mean_ + scores @ pca.components_).clip(0, 255), atol=0.5)


@settings(derandomize=True, database=None, deadline=None, max_examples=20)
@given(seed=st.integers(0, 999), penalty=st.floats(0.01, 30))
def test_lasso_agrees_with_scikit_learn_from_any_start(seed, penalty):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(40, 12)) + 2, rng.normal(size=40)
    code = lasso(X.T @ X, X.T @ y, penalty, rng.normal(size=12))
    np.testing.assert_allclose(code, library_lasso(X, y, penalty), atol=1e-5)


def test_rsc_agrees_with_a_plain_version(training, faces, mask):
    T, y = training.reshape(30, -1).T.astype(float), np.where(mask, 0, faces[0]).ravel().astype(float)
    atoms, coded = T / np.linalg.norm(T, axis=0), T.mean(axis=1)
    for _ in range(3):
        squares = (y - coded) ** 2
        delta = np.sort(squares)[int(0.7 * len(y))]
        roots = np.sqrt(1 / (1 + np.exp(np.minimum(8 / delta * (squares - delta), 500))))
        coded = atoms @ library_lasso(atoms * roots[:, None], roots * y / np.linalg.norm(y), 0.001) * np.linalg.norm(y)
    restored = Rsc(iterations=3).fit(training).restore(y.reshape(mask.shape))
    np.testing.assert_allclose(restored.ravel(), coded.clip(0, 255), atol=0.5)


def test_rsc_finds_a_training_face_behind_a_block(training, mask, rms):
    assert rms(Rsc().fit(training).restore(np.where(mask, 255, training[4])) - training[4]) < 1


def test_block_pca_predicts_a_block_from_the_one_that_it_follows():
    rng = np.random.default_rng(0)
    faces = 128 + np.kron(rng.normal(0, 15, (41, 3, 3)), rng.normal(size=(4, 4))).astype(np.float32)
    faces[:, :4, :4] = 200 - faces[:, 8:, 4:8].mT / 2
    mask = np.zeros((12, 12), bool)
    mask[:4, :4] = True
    restored = BlockPca(block=4, seam=0).fit(faces[1:]).restore(faces[0], mask)
    np.testing.assert_allclose(restored, faces[0], atol=0.05)


def test_block_pca_learns_from_the_nearest_faces_alone(training, faces, mask):
    alone = BlockPca(neighbours=30).fit(training).restore(faces[0], mask)
    among_others = BlockPca(neighbours=30).fit(np.concatenate([training[:5] * 0, training])).restore(faces[0], mask)
    assert np.array_equal(alone, among_others)


def test_block_pca_blends_only_the_seam(training, faces, mask):
    changed = BlockPca(block=4, seam=2).fit(training).restore(faces[0], mask) != faces[0]
    assert [(axis.min(), axis.max()) for axis in np.nonzero(changed)] == [(8, 20), (3, 18)]
