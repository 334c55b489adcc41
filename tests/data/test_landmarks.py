import numpy as np
import pytest

from facerec.data.columns import EYE_COLUMNS
from facerec.data.landmarks import read_points
from facerec.data.layouts import read_samples
from facerec.errors import InputError

PTS = "version: 1\r\nn_points:  2\r\n{\r\n1.5 2\r\n30 4e1\r\n}\r\n"


@pytest.mark.parametrize(
    ("name", "text"), [("a.pts", PTS), ("a.pts", "\ufeff" + PTS.replace(".", ",")), ("a.POS", "1.5 2\t30 40\n")]
)
def test_points_are_read_as_given(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_points(tmp_path / name).tolist() == [[1.5, 2], [30, 40]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PTS[:-8], "not a whole"),
        (PTS.replace(":  2", ": 3"), "4 coordinates"),
        (PTS.replace("30", "x"), "not numbers"),
        (PTS.replace("30", "nan"), "not finite"),
    ],
)
def test_damaged_points_are_refused(tmp_path, text, cause):
    (tmp_path / "a.pts").write_bytes(text.encode())
    with pytest.raises(InputError, match=cause):
        read_points(tmp_path / "a.pts")


def test_londons_points_start_with_its_labelled_pupils(shared):
    root = shared / "faces/london"
    sample = read_samples(root, "table").iloc[0]
    points = read_points(root / sample["landmarks"])
    assert points.shape == (189, 2)
    np.testing.assert_allclose(points[:2].ravel(), sample[EYE_COLUMNS].astype(float), atol=0.1)
