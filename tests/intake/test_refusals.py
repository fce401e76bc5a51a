"""What cannot be graded is refused with its cause, and what is not needed is never read."""

import os
import random
import stat
import tarfile
import zipfile

import pytest
from intake.samples import LAYERS, NET, WORK, layers, load, tarred, write_folder, write_zip, zipped

from normlab.errors import UserError
from normlab.intake import handin, zips
from normlab.intake.tree import MB


def nested(files, depth):
    return files if not depth else nested({"in.zip": zipped(files)}, depth - 1)


CAUSES = {
    "is empty": {},
    "There is no layers.py.* only .*report.pdf": {"report.pdf": b"%PDF"},
    "hw.zip cannot be unpacked": {"hw.zip": zipped(WORK)[:-40]},
    "net.zip cannot be unpacked": {"layers.py": LAYERS, "net.zip": b"PK"},
    "Coco/net.zip cannot be unpacked": {"Coco/layers.py": LAYERS, "Coco/net.zip": b"PK"},
    "final.zip cannot be unpacked": WORK | {"final.zip": zipped(WORK)[:-40]},
    "final.rar is an archive": WORK | {"final.rar": b"Rar!"},
    "hw.tgz cannot be unpacked": {"hw.tgz": tarred(WORK)[:-9]},
    "hw.tar cannot be unpacked": {"hw.tar": tarred({"layers.py": "#", "x.py": "#"}, "")[:1100]},
    "hw.rar is an archive, but not a zip": {"hw.rar": b"Rar!"},
    "Google Docs shortcut": {"layers.py.gdoc": "{}", "fc_net.py": NET},
    "layers.py is not UTF-8": {"layers.py": LAYERS.encode("utf-16")},
    "not Deflate": {"hw.zip": zipped(WORK, zipfile.ZIP_BZIP2)},
    "layers.py is past the limit of 1 MB": {"layers.py": "#" * (MB + 1)},
    "4 deep": nested(WORK, 5),
    "limit of 20 archives": {f"{n}.zip": zipped({}) for n in range(21)},
    "over 20 copies": {f"{n}/layers.py": layers(1) for n in range(21)},
    "40 folders deep": {"a/" * 41 + "layers.py": LAYERS},
    "too much Python": WORK | {f"m{n}.py": "#" * MB for n in range(17)},
    "Keep only one utils.py": WORK | {"utils-1.py": "A = 1", "utils-2.py": "A = 2"},
}


@pytest.mark.parametrize("cause", CAUSES)
def test_the_cause_is_named(put, cause):
    with pytest.raises(UserError, match=cause):
        load(put(CAUSES[cause]))


@pytest.mark.parametrize("name", ["../x.py", "a/../../x.py", "/tmp/x.py", r"..\x.py", r"C:\x.py"])
def test_a_path_that_escapes_spoils_the_submission(tmp_path, name):
    path = write_zip(tmp_path / "hw", WORK | {name: ""})
    with pytest.raises(UserError, match="points outside"):
        load(path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "target"), [("layers.py", "bob/layers.py"), ("cs231n", "bob")])
def test_a_link_to_a_classmates_work_is_not_followed(tmp_path, name, target):
    write_folder(tmp_path / "bob", WORK)
    (write_folder(tmp_path / "ada", {}) / name).symlink_to(tmp_path / target)
    with pytest.raises(UserError, match=f"{name} is a link"):
        load(tmp_path / "ada")


def test_a_link_in_a_zip(tmp_path):
    link = zipfile.ZipInfo("layers.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(UserError, match="layers.py is a link"):
        load(write_zip(tmp_path / "hw", {link: "../bob/layers.py"}))


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_a_link_in_a_tar(put, kind):
    link = tarfile.TarInfo("layers.py")
    link.type, link.linkname = kind, "../bob/layers.py"
    with pytest.raises(UserError, match="layers.py is a link"):
        load(put({"hw.tgz": tarred({link: ""})}))


def test_a_tar_that_names_a_file_twice_is_read_as_it_would_be_unpacked(put):
    again = tarfile.TarInfo("./fc_net.py")
    again.type, again.linkname = tarfile.LNKTYPE, "fc_net.py"
    files = {"./layers.py": layers(1)} | WORK | {again: ""}
    assert load(put({"hw.tgz": tarred(files)})).sources == WORK


def test_every_conflicting_file_is_named_at_once(put):
    files = {f"layers-{n}.py": layers(n) for n in (1, 2, 3)}
    files |= {"fc_net-1.py": NET, "fc_net-2.py": NET.replace("return ", "return 2 * ")}
    files |= {"utils-1.py": "A = 1", "utils-2.py": "A = 2"}
    with pytest.raises(UserError) as error:
        load(put(files))
    assert [name for name in files if name not in str(error.value)] == []


def test_a_path_that_escapes_from_a_tar(put):
    with pytest.raises(UserError, match="points outside"):
        load(put({"hw.tgz": tarred(WORK | {"../x.py": ""})}))


@pytest.mark.parametrize(
    ("limit", "files", "cause"),
    [
        ("MAX_TARS", WORK | {"zeros": bytes(3 * MB)}, "past the limit of 2 MB for tars"),
        ("MAX_TAR_FILES", WORK | {"a": "", "b": ""}, "lists too many files"),
    ],
)
def test_a_tar_past_a_limit(tmp_path, monkeypatch, limit, files, cause):
    monkeypatch.setattr(handin, limit, {"MAX_TARS": 2 * MB, "MAX_TAR_FILES": 3}[limit])
    with pytest.raises(UserError, match=cause):
        load(write_folder(tmp_path, {"hw.tgz": tarred(files)}))


def test_a_pipe_is_not_waited_on(tmp_path):
    os.mkfifo(tmp_path / "layers.py")
    with pytest.raises(UserError, match="not an ordinary file"):
        load(tmp_path)


def patched(tmp_path, files, offset, value):
    """A zip with some bytes of its first directory record replaced."""
    data = bytearray(zipped(files))
    start = data.index(b"PK\1\2") + offset
    data[start : start + len(value)] = value
    return write_folder(tmp_path, {"hw.zip": data}) / "hw.zip"


def test_a_password(tmp_path):
    with pytest.raises(UserError, match="password"):
        load(patched(tmp_path, WORK, 8, b"\1"))


def test_a_file_that_is_longer_than_its_zip_says(tmp_path):
    with pytest.raises(UserError, match="corrupt"):
        load(patched(tmp_path, {"layers.py": "#" * 2 * MB}, 24, (100).to_bytes(4, "little")))


def test_one_name_with_two_contents(tmp_path):
    data = zipped({"layers.py": layers(1), "layerX.py": layers(2)}).replace(b"layerX", b"layers")
    with pytest.raises(UserError, match="twice"):
        load(write_folder(tmp_path, {"hw.zip": data}))


def test_a_long_list_of_files_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(handin, "MAX_ZIP_DIRECTORY", 1000)
    with pytest.raises(UserError, match="lists too many files"):
        load(write_zip(tmp_path / "hw", WORK | {f"{n}.png": "" for n in range(50)}))


def test_a_data_set_is_never_unpacked(tmp_path):
    path = patched(tmp_path, {"cifar.bin": ""} | WORK, 24, (200 * MB).to_bytes(4, "little"))
    assert load(path).sources == WORK


def test_a_large_zip_in_a_zip(tmp_path):
    inner = zipped({"cifar.bin": bytes(zips.IN_MEMORY)} | WORK, zipfile.ZIP_STORED)
    assert load(write_zip(tmp_path / "hw", {"inner.zip": inner})).sources == WORK


def test_a_missing_path(tmp_path):
    with pytest.raises(UserError, match="Cannot read .*nowhere"):
        load(tmp_path / "nowhere")


@pytest.mark.parametrize(("name", "pack"), [("hw.zip", zipped), ("hw.tgz", tarred)])
def test_a_damaged_archive_never_gives_other_code_or_a_traceback(tmp_path, name, pack):
    whole, rng, refused = pack({"layers.py": layers(1)}), random.Random(0), 0
    for _ in range(500):
        data = bytearray(whole)
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            assert load(write_folder(tmp_path, {name: data})).sources["layers.py"] == layers(1)
        except UserError:
            refused += 1
    assert 0 < refused < 500
