import json
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from commands.support import (
    KIT,
    RIGHT,
    SWAPPED,
    append,
    course_of,
    link_numpy,
    normlab,
    run,
    snapshot,
    write,
)

from normlab import catalogue
from normlab.course import Course
from normlab.errors import UserError
from normlab.release import handout as handouts

REGION = re.compile(r"# BEGIN SOLUTION\n.*?# END SOLUTION\n", re.DOTALL)


@pytest.fixture
def student(handout, tmp_path):
    """Run the command in a copy of the handout, with numpy and no other installed package."""
    shutil.copytree(handout, tmp_path / "hw2")
    env = link_numpy(tmp_path / "libraries")

    def command(*words, **options):
        return run(sys.executable, "-S", "-m", "normlab", *words, cwd="hw2", env=env, **options)

    return command


@pytest.fixture(scope="module")
def everything(handout):
    """All that a student can read in the zip and in the key, with its white space taken out."""
    with zipfile.ZipFile(handout.with_suffix(".zip")) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(handout / "normlab" / "key.zip") as key:
        files |= {name: key.read(name) for name in key.namelist()}
    texts = [data.decode(errors="replace") for data in files.values()]
    for path in handout.glob("notebooks/*.ipynb"):
        texts += [cell.source for cell in nbformat.read(path, 4).cells]
    return squeezed("".join(texts))


def squeezed(text):
    return "".join(text.split())


def test_the_zip_holds_the_folder(new_handout):
    with zipfile.ZipFile(new_handout.with_suffix(".zip")) as archive:
        zipped = {name.removeprefix("hw2/"): archive.read(name) for name in archive.namelist()}
    assert zipped == snapshot(new_handout)
    assert set(os.listdir(new_handout)) == {"README.md", "normlab", *handouts.CARRIED}
    assert not [name for name in zipped if re.search("solution|mistakes|release|pyc|secret", name)]


def test_no_two_lines_of_the_reference_go_out(everything):
    """Nor one with arithmetic in it. A lone `eps = bn_param.get(...)` gives nothing away."""
    given = {file for name in Course().given for file in KIT.parts[name].definitions.values()}
    regions = [found for name in RIGHT.keys() - given for found in REGION.findall(RIGHT[name])]
    assert len(regions) > 20
    for region in regions:
        code = re.sub(r'(?s)""".*?"""', "", region)
        lines = [line for line in map(squeezed, code.splitlines()) if line[:1] not in "#"]
        formulas = [line for line in lines if len(re.findall("[-+*/]", line)) > 2]
        pairs = [first + second for first, second in zip(lines, lines[1:], strict=False)]
        assert not [text for text in formulas + pairs if len(text) > 40 and text in everything]


def test_no_code_of_the_catalogue_goes_out(everything):
    edits = [form.edit for form in catalogue.load(KIT.root).forms.values()]
    changed = {squeezed(op.code) for e in edits for op in e.operations if isinstance(op.code, str)}
    formulas = [text for text in changed if len(text) > 30]
    assert len(formulas) > 100
    taught = ["(x**2).mean(axis=0)-x.mean(axis=0)**2"]  # A lesson shows why this one fails.
    assert [text for text in formulas if text in everything] == taught


def test_no_model_answer_goes_out(everything):
    answers = (KIT.solutions / "answers.md").read_text(encoding="utf-8")
    sentences = [text for text in map(squeezed, re.split(r"\. |\n", answers)) if len(text) > 50]
    assert len(sentences) > 20
    assert not [text for text in sentences if text in everything]


def test_the_readme_and_the_notebooks_follow_the_course(handout):
    readme = (handout / "README.md").read_text(encoding="utf-8")
    assert "`batchnorm_forward`|30|" in readme and "`hidden_bias`|10|" in readme
    assert readme.startswith("# Homework 2\n")
    assert "Due Friday 1 February 2030, 23:59 UTC-08:00." in readme
    assert "within 8 seconds" in readme and "`fc_net`" not in readme
    cells = [
        cell.source for cell in nbformat.read(handout / "notebooks/1_batchnorm.ipynb", 4).cells
    ]
    assert 'check("batchnorm_forward")  # 30 points' in cells
    assert 'check("fc_net")  # practice' in cells
    assert any(cell.startswith("**Question") and cell.endswith("(10 points)") for cell in cells)


def test_the_self_check_needs_only_numpy_and_names_mistakes(student):
    assert "Score: 0/90" in student("check", code=1).stdout
    write(Path("hw2/assignment"), SWAPPED)
    own = json.loads(student("check", "--json", code=1).stdout)
    assert "momentum-swapped" in {check["mistake"] for check in own["checks"]}
    write(Path("hw2/assignment"), RIGHT)
    assert "Score: 90/90" in student("check").stdout
    assert "FAIL" not in student("check", "--part", "all").stdout
    assert "no part called 'lrn'" in student("check", "--part", "lrn", code=2).stderr


def test_a_network_waits_for_its_layer_where_there_is_no_reference(student):
    write(Path("hw2/assignment"), {"fc_net.py": RIGHT["fc_net.py"]})
    printed = student("check", "--part", "fc_net_batchnorm", code=1).stdout
    assert "WAIT" in printed and "needs batchnorm_forward" in printed


def test_students_are_offered_only_their_own_commands(student):
    printed = student("--help").stdout
    assert "pack" in printed and "gradebook" not in printed


def test_pack_takes_code_and_notebooks_even_if_unfinished(student):
    extras = {"helper.py": "", ".ipynb_checkpoints": {"layers-checkpoint.py": ""}}
    write(Path("hw2/assignment"), SWAPPED | extras)
    printed = student("pack").stdout
    assert "FAIL" in printed and "Hand in" in printed
    with zipfile.ZipFile("hw2/submission.zip") as archive:
        names = archive.namelist()
        assert archive.read("assignment/layers.py").decode() == SWAPPED["layers.py"]
    assert {"assignment/helper.py", "notebooks/1_batchnorm.ipynb"} <= set(names)
    assert not [name for name in names if re.search("checkpoint|^data|^normlab", name)]


def test_pack_overwrites_no_work(student):
    stub = Path("hw2/assignment/layers.py").read_text(encoding="utf-8")
    assert "must end in .zip" in student("pack", "--out", "assignment/layers.py", code=2).stderr
    assert Path("hw2/assignment/layers.py").read_text(encoding="utf-8") == stub
    assert "has no assignment/" in normlab("pack", code=2).stderr


def test_what_an_instructor_tried_in_the_kit_stays_behind(own_kit):
    course = course_of(own_kit)
    clean = handouts.kit_files(course)
    write(own_kit / "assignment", RIGHT)
    write(own_kit, {"solutions/layers_old.py": RIGHT["layers.py"], "notebooks/mine.html": "mine"})
    path = own_kit / "notebooks/1_batchnorm.ipynb"
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [nbformat.v4.new_output("stream", text="my output")]
        if "answer" in cell.metadata.get("normlab", {}):
            cell.source += " my answer"
    nbformat.write(notebook, path)
    assert handouts.kit_files(course) == clean


RENAMED = RIGHT["layers.py"].partition("def batchnorm_backward(")[0].replace("def batch", "def old")


@pytest.mark.parametrize(
    ("stray", "text", "message"),
    [
        ("assignment/layers_old.py", RIGHT["layers.py"], "defines batchnorm_forward"),
        ("notebooks/scratch.py", RIGHT["layers.py"], "defines batchnorm_forward"),
        ("data/backup/layers.bak", RIGHT["layers.py"], "defines batchnorm_forward"),
        ("checks/mine.py", RENAMED, "has a solution region"),
        ("checks/mine.py", RENAMED.replace("SOLUTION", ""), "holds a copy of the solution"),
        ("data/notes.md", (KIT.solutions / "answers.md").read_text("utf-8"), "is a copy of"),
    ],
    ids=range(6),
)
def test_a_stray_copy_of_a_solution_stops_the_handout(own_kit, stray, text, message):
    write((own_kit / stray).parent, {Path(stray).name: text})
    with pytest.raises(UserError, match=f"{stray} {message}"):
        handouts.kit_files(course_of(own_kit))


def test_so_does_an_unmarked_copy_beside_the_solution(own_kit):
    append(own_kit / "solutions/layers.py", RENAMED.replace("SOLUTION", ""))
    with pytest.raises(UserError, match="solutions/layers.py holds a copy of the solution"):
        handouts.kit_files(course_of(own_kit))


def test_the_key_is_made_again_only_when_it_would_change(own_kit, monkeypatch):
    numbers = iter(b"123")
    monkeypatch.setattr(handouts, "require_sound", lambda course, parts: None)
    monkeypatch.setattr(handouts, "answer_key", lambda course, jobs: bytes([next(numbers)]))

    def key(toml=""):
        handouts.write(Path("hw"), course_of(own_kit, toml))
        return Path("hw", handouts.KEY).read_bytes()

    assert key() == key("title = 'New'\n[parts]\nlrn = 5") == b"1"
    append(own_kit / "solutions/mistakes/alternatives.py", "# changed")
    assert key() == b"2"
    assert key("[parts]\nlrn = 'left out'") == b"3"


def test_a_handout_replaces_only_an_untouched_handout(monkeypatch):
    monkeypatch.setattr(handouts, "answer_key", lambda course, jobs: b"")  # which is slow
    handouts.write(Path("hw"), Course())
    handouts.write(Path("hw"), Course().only(["lrn"]))
    assert "`lrn`" in Path("hw/README.md").read_text(encoding="utf-8")

    write(Path("hw/assignment"), RIGHT)
    write(Path(), {"downloads.zip": "the class"})
    before = snapshot(Path())
    for out, reason in ("hw", "is not from a handout"), ("downloads", "not look like a handout"):
        with pytest.raises(UserError, match=reason):
            handouts.write(Path(out), Course())
    assert snapshot(Path()) == before
