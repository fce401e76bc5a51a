"""Names are made up as each system makes them, and must be read back as they were meant."""

import re
import tempfile
from pathlib import Path, PureWindowsPath

from hypothesis import given, settings
from hypothesis import strategies as st
from intake.samples import layers, scan, write_zip

from normlab.intake import names, tree
from normlab.systems import same_student

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

words = st.text("abcxyzéßłж王", min_size=1, max_size=6)
numbers = st.integers(1000, 10**9).map(str)
lateness = st.sampled_from(["", "_LATE"])
uploads = st.sampled_from(["", "2026_03_", "hw 2 ", "LATE_7_8_", "a_attempt_"]).map(
    lambda prefix: f"{prefix}layers.py"
)
repeats = st.one_of(
    st.integers(1, 99).flatmap(lambda n: st.sampled_from([f" ({n})", f"({n})", f"-{n}", f" {n}"])),
    st.uuids().map(lambda uuid: f"-{uuid}"),
)
PIECES = ["/", "\\", "..", ".", "_", " ", "1", "a", "A", "é", "e\u0301", ":", "\n", "CON", ".zip"]
PIECES += ["layers.py", "_LATE", "_41_7_", "_assignsubmission_file", "_attempt_2026-03-01-09-15-00"]
odd_names = st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join)


def scanned(files, read=lambda entry: entry.receive().submission.sources["layers.py"]):
    with tempfile.TemporaryDirectory() as folder:
        return [(e, read(e)) for e in scan(write_zip(Path(folder, "class"), files))]


def classes(*details):
    return st.dictionaries(numbers, st.tuples(*details), min_size=1, max_size=5)


@seeded
@given(st.lists(repeats, max_size=3), st.sampled_from([".py", ".PY", ".py.txt", ".py.py"]))
def test_any_run_of_suffixes_leaves_the_module(suffixes, extension):
    assert names.module(f"hw/fc_net{''.join(suffixes)}{extension}") == "fc_net"


@seeded
@given(classes(st.lists(words, max_size=2).map("_".join), lateness, numbers, uploads))
def test_canvas_names(people):
    files = {
        f"{name}{late}_{id}_{attachment}_{file}": layers(id)
        for id, (name, late, attachment, file) in people.items()
    }
    found = {e.identity.id: (e.identity.name, e.identity.late, text) for e, text in scanned(files)}
    assert found == {id: (name, bool(late), layers(id)) for id, (name, late, *_) in people.items()}


@seeded
@given(
    classes(st.lists(words | numbers, min_size=1, max_size=3).map(" ".join), uploads),
    st.sampled_from(["/", "_/", "_"]),
)
def test_moodle_names(people, joint):
    files = {
        f"{name}_{id}_assignsubmission_file{joint}{file}": layers(id)
        for id, (name, file) in people.items()
    }
    found = {entry.identity.id: (entry.identity.name, text) for entry, text in scanned(files)}
    assert found == {id: (name, layers(id)) for id, (name, _) in people.items()}


@seeded
@given(st.lists(words | numbers, min_size=1, max_size=4).map("_".join), classes(uploads))
def test_blackboard_names(title, people):
    files = {
        f"{title}_s{id}_attempt_2026-03-01-09-15-00_{file}": layers(id)
        for id, (file,) in people.items()
    }
    found = {entry.student: text for entry, text in scanned(files)}
    assert found == {f"s{id}": layers(id) for id in people}


@seeded
@given(st.lists(odd_names | st.text(max_size=200), max_size=8))
def test_ids_are_distinct_folder_names_on_every_system(wanted):
    asked = dict(zip("abcdefghijklmnop", wanted + [name.upper() for name in wanted], strict=False))
    ids = same_student.unique_ids(asked)
    assert len({id.casefold() for id in ids.values()}) == len(asked)
    assert same_student.unique_ids(dict(reversed(asked.items()))) == ids
    for id in ids.values():
        assert PureWindowsPath(id).parts == (id,)
        assert id == id.strip(". ")
        assert id.partition(".")[0].upper() != "CON"
        assert 0 < len(id.encode()) <= 255


@seeded
@given(st.lists(odd_names, max_size=6))
def test_no_path_that_escapes_can_be_opened(paths):
    for path, file in tree.walk(tree.build((path, tree.OnDisk(path)) for path in paths)):
        if not isinstance(file, tree.Refused):
            assert ".." not in path.split("/")
            assert not path.startswith("/")


@settings(seeded, max_examples=150)
@given(st.lists(odd_names, max_size=4))
def test_whatever_one_student_uploads_the_others_keep_their_work(uploads):
    def read(entry):
        return entry.receive().submission.sources.get("layers.py")

    others = {f"s_{id}_70{id}_layers.py": layers(id) for id in (4100, 4200)}
    as_canvas_writes = [re.sub(r"[/\\:]+", "_", name) for name in uploads]
    files = {f"s_4300_{n}_{name}": layers(0) for n, name in enumerate(as_canvas_writes)}
    found = {entry.student: text for entry, text in scanned(others | files, read)}
    assert (found["s_4100"], found["s_4200"]) == (layers(4100), layers(4200))
