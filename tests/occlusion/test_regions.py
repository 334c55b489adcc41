import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facerec.alignment.frame import STANDARD, apply, invert, resizing
from facerec.errors import InputError
from facerec.occlusion.regions import region_mask


def test_sunglasses_are_rows_4_to_31_of_the_frame():
    expected = np.zeros((64, 64), bool)
    expected[4:32] = True
    assert np.array_equal(region_mask("sunglasses", (64, 64), np.eye(2, 3)), expected)


def test_a_box_holds_its_last_row_and_column_at_any_scale():
    expected = np.zeros((192, 128), bool)
    expected[30:63, 10:42] = True
    assert np.array_equal(region_mask([5, 10, 20, 20], (192, 128, 3), resizing((64, 64), (192, 128))), expected)


def test_edges_on_the_border_of_the_frame_run_on_to_that_of_the_image():
    face = np.array([[1.0, 0, 50], [0, 1, 20]])
    expected = np.zeros((150, 200), bool)
    expected[56:] = True
    assert np.array_equal(region_mask("scarf", (150, 200), face), expected)


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.integers(0, 10_000))
def test_a_pixel_is_covered_if_its_centre_lies_inside(seed):
    rng = np.random.default_rng(seed)
    face = STANDARD.to_image(np.array([[30, 40], [70, 40]]) + rng.normal(0, 6, (2, 2)))
    x0, y0 = rng.uniform(1, 30, 2)
    x1, y1 = rng.uniform(31, 62, 2)
    x, y = apply(invert(face), np.stack(np.meshgrid(np.arange(100), np.arange(120)), axis=-1)).transpose(2, 0, 1)
    expected = (x > x0 - 0.5) & (x < x1 + 0.5) & (y > y0 - 0.5) & (y < y1 + 0.5)
    assert np.array_equal(region_mask([x0, y0, x1, y1], (120, 100), face), expected)


@pytest.mark.parametrize(
    ("region", "message"),
    [
        ("sunglases", "Did you mean 'sunglasses'"),
        ([0, 4, 63], "A box is"),
        ([0, 4, 63, float("nan")], "A box is"),
        ([100, 200, 400, 300], "64×64"),
        ([40, 4, 10, 31], "covers none"),
        ([0, 0.1, 1, 0.5], "fractions"),
    ],
)
def test_bad_regions_are_refused(region, message):
    with pytest.raises(InputError, match=message):
        region_mask(region, (64, 64), np.eye(2, 3))
