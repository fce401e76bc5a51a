import os

import pytest

from normlab.errors import UserError
from normlab.files import write_atomic


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "manual.csv").symlink_to("shared.csv")
    write_atomic(tmp_path / "manual.csv", b"marks")
    assert (tmp_path / "manual.csv").is_symlink()
    assert (tmp_path / "shared.csv").read_bytes() == b"marks"


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_only_an_ordinary_file_is_replaced(tmp_path, make):
    make(tmp_path / "taken")
    with pytest.raises(UserError, match="taken is not an ordinary file"):
        write_atomic(tmp_path / "taken", b"")
