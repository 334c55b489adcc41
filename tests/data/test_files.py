import sys
import unicodedata

import pytest

from facerec.data import files
from facerec.data.files import DiskNames, list_files, natural_key, read_text, write_atomically
from facerec.errors import InputError


def test_a_file_appears_only_when_it_is_whole(tmp_path):
    with write_atomically(tmp_path / "a.csv") as temporary:
        assert (temporary.parent, temporary.suffix) == (tmp_path, ".csv")
        assert temporary.name.startswith(".facerec-tmp-")
        temporary.write_bytes(b"new")
        assert not (tmp_path / "a.csv").exists()
    assert (tmp_path / "a.csv").read_bytes() == b"new"


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    def write():
        with write_atomically(tmp_path / "a.csv") as temporary:
            temporary.write_bytes(b"half")
            raise failure

    (tmp_path / "a.csv").write_bytes(b"old")
    with pytest.raises(failure):
        write()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_natural_order():
    names = ["1/b", "a/2", "a/10", "a b/1", "B", "s2", "s10"]
    assert sorted(set(names), key=natural_key) == names


def test_text_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 3)
    (tmp_path / "a").write_bytes(b"abcd")
    with pytest.raises(InputError, match="limit"):
        read_text(tmp_path / "a")


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_links_are_followed_but_not_in_circles(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/1").touch()
    (tmp_path / "a/up").symlink_to(tmp_path)
    (tmp_path / "b").symlink_to(tmp_path / "a")
    (tmp_path / "knot").symlink_to(tmp_path / "knot")
    assert list_files(tmp_path) == ["a/1", "b/1", "knot"]


def test_names_are_spelt_as_on_disk(tmp_path):
    folder = unicodedata.normalize("NFD", "José")
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "1.JPG").touch()
    disk = DiskNames(tmp_path)
    assert disk.find("josé/1.jpg") == f"{folder}/1.JPG"
    assert disk.find(f"{tmp_path.as_posix()}/José/1.jpg") == f"{tmp_path.as_posix()}/{folder}/1.JPG"
    assert disk.find("José/2.jpg") is None
