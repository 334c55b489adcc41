"""What every registered deoccluder must do."""

import dataclasses
import pickle

import numpy as np
import pytest

from facerec.deocclusion import BEST, DEOCCLUDERS, Deoccluder
from facerec.errors import InputError


@pytest.fixture(scope="module", params=list(DEOCCLUDERS))
def method(request):
    return DEOCCLUDERS[request.param]


@pytest.fixture
def fitted(method, training):
    return method().fit(training)


def test_gives_grey_levels_and_leaves_its_input_alone(method, training, faces, mask):
    inputs = [training.copy(), faces[0].copy(), mask.copy()]
    for array in inputs:
        array.flags.writeable = False
    restored = method().fit(inputs[0]).restore(*inputs[1:])
    assert (restored.shape, restored.dtype) == (mask.shape, np.float32)
    assert 0 <= restored.min() < restored.max() <= 255


def test_removes_most_of_a_black_block(fitted, faces, mask, rms):
    occluded = np.where(mask, 0, faces)
    restored = fitted.restore_all(occluded, mask)
    assert rms((restored - faces)[:, mask]) < 0.5 * rms((occluded - faces)[:, mask])


def test_follows_the_visible_part(fitted, faces, mask):
    bright, dark = (fitted.restore(faces[0] * gain, mask)[mask].mean() for gain in (1, 0.6))
    assert dark < bright - 10


def test_changes_the_visible_part_only_if_it_says_so(fitted, faces, mask):
    unchanged = np.array_equal(fitted.restore_all(faces, mask)[:, ~mask], faces[:, ~mask])
    assert unchanged == fitted.preserves_visible


def test_sees_either_the_mask_or_what_is_under_it(fitted, faces, mask):
    black, white, unknown = (fitted.restore(np.where(mask, level, faces[0]), mask) for level in (0, 255, np.nan))
    assert np.array_equal(black, unknown)
    assert np.array_equal(black, white) == fitted.uses_mask
    if not fitted.uses_mask:
        assert np.array_equal(white, fitted.restore(np.where(mask, 255, faces[0])))


def test_a_result_depends_on_no_other_face(method, fitted, training, faces, mask):
    masks = np.array([np.roll(mask, 2 * shift, axis=0) for shift in range(len(faces))])
    together = fitted.restore_all(faces, masks)
    assert np.array_equal(fitted.restore_all(faces[::-1], masks[::-1])[::-1], together)
    assert np.array_equal(method().fit(training).restore(faces[2], masks[2]), together[2])


def test_survives_pickling(fitted, faces, mask):
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).restore(faces[0], mask), fitted.restore(faces[0], mask))


def test_restores_each_colour_on_its_own(method, fitted, training, faces, mask):
    def tinted(grey):
        return np.stack([grey / 2, grey, 255 - grey], axis=-1)

    restored = method().fit(tinted(training)).restore(tinted(faces[0]), mask)
    assert np.array_equal(restored[..., 1], fitted.restore(faces[0], mask))
    assert restored[..., 0][mask].mean() == pytest.approx(restored[..., 1][mask].mean() / 2, rel=0.03)


@pytest.mark.parametrize("kind", ["one pixel", "all but one pixel", "speckle", "border"])
def test_takes_any_shape_of_mask(fitted, faces, kind):
    one, border = np.zeros(faces.shape[1:], bool), np.ones(faces.shape[1:], bool)
    one[-1, -1], border[3:-3, 3:-3] = True, False
    speckle = np.random.default_rng(0).random(one.shape) < 0.4
    mask = {"one pixel": one, "all but one pixel": ~one, "speckle": speckle, "border": border}[kind]
    assert np.isfinite(fitted.restore(faces[0], mask)).all()


# With black training faces robust PCA has a whole segment of minima, and may say that it did not settle on one.
BLACK = pytest.param("black", marks=pytest.mark.filterwarnings("ignore:VRPCA ran out of iterations"))


@pytest.mark.parametrize("kind", ["two", "repeated", "flat", BLACK, "more faces than pixels"])
def test_takes_degenerate_training_faces(method, training, faces, mask, kind):
    crop = np.s_[..., 8:12, 3:8] if kind == "more faces than pixels" else np.s_[...]
    flat = np.full_like(training, 90)
    chosen = {"two": training[:2], "repeated": training[[0] * 80], "flat": flat, "black": 0 * flat}.get(kind, training)
    fitted = method().fit(chosen[crop])
    for face in (faces[0], chosen[0], 0 * faces[0]):
        assert np.isfinite(fitted.restore(face[crop], mask[crop])).all()


def test_an_empty_mask_leaves_nothing_to_do(fitted, faces, mask):
    assert np.array_equal(fitted.restore(faces[0], mask & False), faces[0]) == fitted.uses_mask


@pytest.mark.parametrize("value", [-1, np.nan, "3", None])
def test_checks_every_setting(method, value):
    for field in dataclasses.fields(method):
        with pytest.raises(InputError, match=field.name):
            method(**{field.name: value})


def test_the_best_is_the_best(att_faces, rms):
    training, faces = att_faces[0][:60], att_faces[1]
    mask = np.zeros(faces.shape[1:], bool)
    mask[18:32, 4:24] = True
    occluded = np.where(mask, 0, faces)
    errors = {
        name: rms((DEOCCLUDERS[name]().fit(training).restore_all(occluded, mask) - faces)[:, mask])
        for name in DEOCCLUDERS
    }
    assert min(errors, key=errors.get) == BEST


@dataclasses.dataclass
class MeanFace(Deoccluder):
    def learn(self, training):
        return training.mean(axis=0)

    def fill(self, model, face, mask):
        return model


def test_a_plug_in_needs_two_methods(training, faces, mask):
    restored = MeanFace().fit(training).restore(faces[0], mask)
    assert np.array_equal(restored, np.where(mask, training.mean(axis=0), faces[0]))


@pytest.mark.parametrize(("fill", "message"), [(lambda model: model * np.nan, "NaN"), (lambda model: model.T, "shape")])
def test_a_faulty_plug_in_is_named(training, faces, mask, fill, message):
    class Faulty(MeanFace):
        def fill(self, model, face, mask):
            return fill(model)

    with pytest.raises(InputError, match=f"Faulty.*{message}"):
        Faulty().fit(training).restore(faces[0], mask)


def test_must_be_fitted_first(faces, mask):
    with pytest.raises(InputError, match="fit first"):
        MeanFace().restore(faces[0], mask)
