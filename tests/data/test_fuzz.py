"""However a file is damaged, its reader gives a valid result or an InputError."""

import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from facerec.data.columns import EYE_COLUMNS
from facerec.data.images import read_image, read_mask
from facerec.data.landmarks import read_points
from facerec.data.layouts import read_samples
from facerec.errors import InputError

quickly = settings(derandomize=True, database=None, deadline=None, max_examples=60)
PIECES = [
    *(bytes([byte]) for byte in b"\0\r\n\t \"',;.-/\\#{}<>&09e\xff"),
    b"",
    b"inf",
    b"nan",
    b"9" * 400,
    b"..",
    b"path",
]
TABLE = b"path,subject,mask,left_eye_x,left_eye_y,right_eye_x,right_eye_y\na/1.png,s,,1.5,2,30,4\nb/1.png,t,m,,,,\n"
SIGNATURES = (
    b'<?xml version="1.0" encoding="UTF-8"?><s><biometric-signature name="a">'
    b'<presentation name="r" file-name="nd1/Fall2003/02463d1.jpg"/></biometric-signature></s>'
)
METADATA = b'<c><Recording recording_id="r"><LeftEyeCenter x="50" y="9"/><RightEyeCenter x="9" y="9"/></Recording></c>'


@st.composite
def damaged(draw, data):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.sampled_from(range(len(data) + 1)))
        data = data[:start] + draw(st.sampled_from(PIECES)) + data[start + draw(st.sampled_from([0, 1, 1, 4, 999])) :]
    return data


def encoded(kind):
    file = io.BytesIO()
    Image.radial_gradient("L").resize((6, 5)).convert("RGB").save(file, kind)
    return file.getvalue()


def assert_valid(samples):
    eyes = samples[EYE_COLUMNS].dropna(how="all").to_numpy()
    assert np.isfinite(eyes).all()
    assert (eyes[:, 0] <= eyes[:, 2]).all()
    assert samples["path"].is_unique
    assert (samples[["path", "subject"]] != "").all(axis=None)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    for name in "ab":
        (folder / name).mkdir()
        (folder / name / "1.png").touch()
    return folder


@pytest.mark.parametrize("layout", ["table", "folders"])
@quickly
@given(damaged(TABLE))
def test_tables(folder, layout, data):
    (folder / "samples.csv").write_bytes(data)
    with suppress(InputError):
        assert_valid(read_samples(folder, layout))


@pytest.mark.parametrize("original", [b"P2 2 2 9\n1 2\n3 4\n", *map(encoded, ["PPM", "PNG", "JPEG", "BMP"])], ids=len)
@quickly
@given(st.data())
def test_images(folder, original, data):
    (folder / ".image").write_bytes(data.draw(damaged(original)))
    with suppress(InputError):
        pixels = read_image(folder / ".image")
        assert pixels.dtype == np.uint8
        assert read_mask(folder / ".image").shape == pixels.shape[:2]


@quickly
@given(damaged(b"version: 1\nn_points: 2\n{\n1 2\n3.5 4\n}"), damaged(b"1 2 3.5 4"))
def test_points(folder, pts, pos):
    for name, data in {"a.pts": pts, "a.pos": pos}.items():
        (folder / name).write_bytes(data)
        with suppress(InputError):
            assert np.isfinite(read_points(folder / name)).all()


@quickly
@given(st.tuples(damaged(SIGNATURES), st.just(METADATA)) | st.tuples(st.just(SIGNATURES), damaged(METADATA)))
def test_frgc_lists(folder, files):
    (folder / "frgc").mkdir(exist_ok=True)
    for name, data in zip(["FRGC_Exp_2.0.4_Target.xml", "FRGC_2.0_Metadata.xml"], files, strict=True):
        (folder / "frgc" / name).write_bytes(data)
    with suppress(InputError):
        assert_valid(read_samples(folder / "frgc", "frgc"))
