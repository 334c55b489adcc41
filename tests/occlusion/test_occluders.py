import cv2
import numpy as np
import pytest

from facerec.alignment.frame import STANDARD, apply, invert, resizing
from facerec.errors import InputError
from facerec.occlusion.occluders import NAMED, PATTERNS, PLACES, Occluder, as_occluder, paint
from facerec.occlusion.regions import region_mask

TILTED = STANDARD.to_image(np.array([[120.3, 110.0], [200.0, 122.6]]))
CROP = STANDARD.to_image(np.array([[28.0, 42.0], [71.0, 42.0]]))
SIZED = ["block", "vertical-bar", "horizontal-bar", "ellipse"]


def painted(occluder, image=None, *, face=TILTED, seed=0, whole=False):
    image = np.full((320, 320), 77, np.uint8) if image is None else image
    return paint(image, occluder, np.random.default_rng(seed), face=face, whole=whole)


def crop_mask(occluder, seed=0):
    return painted(occluder, np.zeros((120, 100), np.uint8), face=CROP, seed=seed, whole=True)[1]


def bounds(mask):
    return cv2.boundingRect(mask.astype(np.uint8))


def test_the_eye_band_blackens_frame_rows_8_to_23_across_the_whole_image():
    y = apply(invert(TILTED), np.stack(np.meshgrid(np.arange(320), np.arange(320)), axis=-1))[..., 1]
    image, mask = painted(NAMED["eye-band"])
    assert np.array_equal(mask, (y > 7.5) & (y < 23.5))
    assert np.array_equal(image, np.where(mask, 0, 77))


@pytest.mark.parametrize("name", ["eye-band", "lower-face", "scarf"])
def test_an_occluder_covers_the_region_of_its_name(name):
    assert np.array_equal(painted(NAMED[name])[1], region_mask(name, (320, 320), TILTED))
    face = resizing((64, 64), (192, 168))
    mask = painted(NAMED[name], np.zeros((192, 168), np.uint8), face=face, whole=True)[1]
    assert np.array_equal(mask, region_mask(name, (192, 168), face))


@pytest.mark.parametrize(
    ("name", "hidden", "seen"), [("sunglasses", "left-eye", "mouth"), ("face-mask", "mouth", "eyes")]
)
def test_worn_things_hide_what_they_should_and_keep_to_their_region(name, hidden, seen):
    mask = painted(NAMED[name])[1]
    assert mask[painted(Occluder(size=0.01, place=hidden))[1]].all()
    assert not mask[painted(Occluder(size=0.01, place=seen))[1]].any()
    assert region_mask(name, mask.shape, TILTED)[mask].all()


@pytest.mark.parametrize("shape", SIZED)
@pytest.mark.parametrize("size", [0.05, 0.2, 0.4, 0.75])
def test_size_is_the_share_of_the_area_at_every_place(shape, size):
    frame = region_mask([0.001, 0.001, 62.999, 62.999], (320, 320), TILTED)
    for place in (*PLACES, (0, 63)):
        assert crop_mask(Occluder(shape, size, place)).mean() == pytest.approx(size, abs=0.005)
        mask = painted(Occluder(shape, size, place))[1]
        assert (mask & frame).sum() / frame.sum() == pytest.approx(size, abs=0.002)
        assert (mask & ~frame).sum() < 5


def test_shapes_and_places_in_a_crop():
    assert bounds(crop_mask(Occluder(size=0.3))) == (20, 30, 60, 60)
    assert bounds(crop_mask(Occluder("vertical-bar", 0.2))) == (40, 0, 20, 120)
    assert bounds(crop_mask(Occluder("horizontal-bar", 0.2))) == (0, 48, 100, 24)
    assert bounds(crop_mask(Occluder(size=121 / 12000, place="right-eye"))) == (66, 37, 11, 11)
    assert crop_mask(Occluder(size=1)).all()


@pytest.mark.parametrize("shape", [*SIZED, "band"])
def test_size_zero_paints_nothing(shape):
    occluder = Occluder(shape, 0, (0, 0), "texture", jitter=0.3)
    assert not crop_mask(occluder).any()
    assert not painted(occluder)[1].any()


def test_random_places_reach_every_border():
    corners = np.array([bounds(crop_mask(Occluder(size=0.3, place="random"), seed))[:2] for seed in range(400)])
    assert corners.min(axis=0).tolist() == [0, 0]
    assert corners.max(axis=0).tolist() == [40, 60]


def test_jitter_moves_and_stretches_within_its_bounds_and_a_band_still_crosses_the_image():
    face = np.array([[4.0, 0, 30], [0, 4, 30]])
    occluder = as_occluder({"name": "eye-band", "jitter": 0.1})
    _, top, width, height = np.array([bounds(painted(occluder, face=face, seed=seed)[1]) for seed in range(200)]).T
    assert set(width) == {320}
    assert np.ptp(top + height / 2) == pytest.approx(2 * 0.1 * 27 * 4, abs=1.5)
    assert (height.min(), height.max()) == pytest.approx((64 * 0.9, 64 * 1.1), abs=1.1)


@pytest.mark.parametrize("fill", [200, (10, 20, 30), *PATTERNS])
@pytest.mark.parametrize("channels", [(), (3,)])
def test_a_painting_depends_on_the_seed_and_on_nothing_that_it_hides(fill, channels):
    image = np.random.default_rng(1).integers(0, 256, (320, 320, *channels), np.uint8)
    image.flags.writeable = False
    occluder = Occluder("ellipse", 0.4, "random", fill, jitter=0.1)
    result, mask = painted(occluder, image)
    assert np.array_equal(mask, painted(Occluder("ellipse", 0.4, "random", jitter=0.1))[1])
    assert np.array_equal(result[~mask], image[~mask])
    other = image.copy()
    other[mask] = 255
    assert np.array_equal(painted(occluder, other)[0], result)
    assert not np.array_equal(painted(occluder, image, seed=1)[0], result)


def test_a_colour_is_painted_as_it_is_or_as_its_grey():
    colour, mask = painted(Occluder(fill=(200, 100, 0)), np.zeros((320, 320, 3), np.uint8))
    assert (colour[mask] == (200, 100, 0)).all()
    assert np.array_equal(painted(Occluder(fill=(200, 100, 10)))[0][mask], np.full(mask.sum(), 120))


def test_skin_takes_the_colour_of_the_face_and_not_of_the_background():
    image = np.zeros((320, 320, 3), np.uint8)
    image[region_mask([8, -3, 55, 60], image.shape, TILTED)] = (150, 100, 80)
    result, mask = painted(as_occluder({"name": "lower-face", "fill": "skin"}), image)
    assert result[mask].mean(axis=0) == pytest.approx((150, 100, 80), rel=0.06)
    assert 1 < result[mask][:, 0].std() < 12


@pytest.mark.parametrize("fill", ["texture", "stripes", "noise"])
def test_patterns_have_the_scale_of_the_face(fill):
    occluder = Occluder(size=1, fill=fill)
    small = painted(occluder, np.zeros((64, 64), np.uint8), face=np.eye(2, 3))[0]
    large = painted(occluder, np.zeros((320, 320), np.uint8), face=resizing((64, 64), (320, 320)))[0]
    assert small.std() > 30
    assert np.array_equal(large[2::5, 2::5], small)


def test_the_texture_has_the_power_spectrum_of_a_photograph():
    blank, occluder = np.zeros((64, 64), np.uint8), Occluder(size=1, fill="texture")
    tiles = [painted(occluder, blank, face=np.eye(2, 3), seed=seed)[0] for seed in range(20)]
    power = np.mean(np.abs(np.fft.fft2(tiles)) ** 2, axis=0)[0, 2:24]
    assert -2.6 < np.polyfit(np.log(np.arange(2, 24)), np.log(power), 1)[0] < -1.6


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("eyeband", "Did you mean 'eye-band'"),
        ({"sise": 0.1}, "Did you mean 'size'"),
        ({"place": "center"}, "Did you mean 'centre'"),
        ({"size": 20}, "share of the area"),
        ({"size": float("nan")}, "share of the area"),
        ({"shape": "ellipse", "size": 0.9}, "0.78"),
        ({"fill": 0.5}, "whole numbers"),
        ({"fill": [0, 0, 256]}, "A fill is"),
        ({"name": "sunglasses", "size": 0.2}, "change the box"),
        ({"shape": "band", "box": [0, 0, 9, 9]}, "not a band"),
        ({"shape": "star", "jitter": -1}, "2 problems"),
        (3, "a name or a table"),
    ],
)
def test_bad_occluders_are_refused(value, message):
    with pytest.raises(InputError, match=message):
        as_occluder(value)
