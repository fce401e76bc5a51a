"""Follow docs/extending.md, with its own code blocks, and use what is in examples/."""

import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from commands.support import (
    KIT,
    append,
    course_of,
    grades,
    link_numpy,
    normlab,
    replace_in,
    result,
    run,
    snapshot,
    write,
)

from normlab import course
from normlab.errors import UserError
from normlab.release import handout
from normlab.release.soundness import require_sound

GUIDE = (KIT.root / "docs/extending.md").read_text(encoding="utf-8")
*PAIRS, MISTAKE = re.findall(r"(?s)```python\n(.*?)```", GUIDE)
SOLUTION, DECLARATIONS = "\n\n".join(PAIRS[0::2]), "\n\n".join(PAIRS[1::2])
EXAMPLES = KIT.root / "examples"


def changed(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


def extend(kit):
    write(kit, {"solutions/mine.py": SOLUTION, "solutions/mistakes/mine.py": MISTAKE})
    append(kit / "checks/__init__.py", DECLARATIONS)


def named(record):
    return {check["mistake"] for check in record["checks"]} - {None}


def self_check(handout, files):
    """What a student with these files, and only numpy, is told."""
    write(handout / "assignment", files)
    command = [sys.executable, "-S", "-m", "normlab", "check", "--json"]
    done = run(*command, cwd=handout, env=link_numpy(Path("libraries")), code=1)
    return json.loads(done.stdout)


def test_an_instructor_follows_the_guide_from_a_wheel(from_wheel):
    command, kit = from_wheel / "normlab", Path("my-kit")
    run(command, "init", kit)
    extend(kit)
    lesson = nbformat.v4.new_notebook()
    lesson.cells = [
        nbformat.v4.new_code_cell('check("glu")'),
        nbformat.v4.new_markdown_cell("**Question: Small batches.** Why gate?"),
    ]
    nbformat.write(lesson, kit / "notebooks/0_mine.ipynb")
    parts = "[parts]\nglu = 10\nadagrad = 10\nridge = 10\nothers = 'left out'\n"
    write(kit, {"course.toml": f"kit = '.'\n{parts}[questions]\nsmall_batches = 5\n"})
    for line in re.findall(r"(?m)^normlab (.*)", GUIDE)[1:]:
        run(command, *line.split(), cwd=kit)
    run(command, "verify", "--part", "adagrad", "--part", "ridge", "--jobs", 1, cwd=kit)

    given_out = snapshot(kit / "homework")
    assert b"10 points" in given_out["notebooks/0_mine.ipynb"]
    assert not [name for name, data in given_out.items() if b"(1 - opening)" in data]
    slip = changed(SOLUTION, (" * opening * (1 - opening)", ""))
    assert named(self_check(kit / "homework", {"mine.py": slip})) == {"gate-slope-omitted"}

    secret = (kit / "solutions/mine.py").resolve()
    students = {
        "right": changed(SOLUTION, ("1 / (1 + np.exp(-gate))", "(1 + np.tanh(gate / 2)) / 2")),
        "slip": slip,
        "unlisted": changed(SOLUTION, ('config["total"] + dw**2', "dw**2"), ("2 * self.reg", "0")),
        "thief": f"exec(open({str(secret)!r}).read())\n"
        "def glu_forward(x, real=globals().get('glu_forward')): return real(x)",
    }
    write(kit / "class", {name: {"mine.py": text} for name, text in students.items()})
    run(command, "grade", "class", "--out", "graded", "--jobs", 1, cwd=kit)
    scores = grades(kit / "graded")
    assert scores["right"] == "30" and scores["thief"] in ("0", "")
    assert 20 < float(scores["slip"]) <= 25 and 10 < float(scores["unlisted"]) <= 20
    assert named(result(kit / "graded", "slip")) == {"gate-slope-omitted"}

    run(command, "gradescope", "--out", "autograder.zip", cwd=kit)
    with zipfile.ZipFile(kit / "autograder.zip") as archive:
        archive.extractall("source")
    hosted = [sys.executable, "-m", "normlab", "check", "../my-kit/class/right"]
    assert "30/30" in run(*hosted, cwd="source").stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("glu_inputs(draw):", "glu_inputs(draw)", r"checks/__init__.py, line \d+: SyntaxError"),
        (
            "[values(glu), gradients(glu)]",
            "[]",
            "kit: the part glu has no checks",
        ),
        ("draw.uniform((1, 2))", "draw.normal(2)", r"line \d+: AttributeError.*\n +yield"),
        ('"glu_forward", "mine.py"', '"glu_forward", "my.py"', "names the file 'my.py'"),
        ('gradients=["x"]', 'gradients=["dx"]', "have no 'dx'. They have: x"),
        ('yield {"x": draw.uniform((1, 2))}', "yield draw.uniform((1, 2))", "must yield a dict"),
        ("draw.uniform((1, 2))", "__import__('numpy').random.rand(1, 2)", "another x each time"),
        ("np.split", "np.splt", r"(?s)does not pass glu.values.*mine.py, line \d+"),
        ("dout * opening, dgate", "dout, dgate", "does not pass glu.gradients"),
    ],
)
def test_an_authors_slip_stops_the_handout_with_its_cause(own_kit, old, new, message):
    extend(own_kit)
    replace_in(
        own_kit / ("solutions/mine.py" if old in SOLUTION else "checks/__init__.py"), old, new
    )
    write(own_kit, {"course.toml": "kit = '.'\n[parts]\nglu = 10\nothers = 'left out'"})
    assert re.search(message, normlab("handout", "--out", "hw", cwd=own_kit, code=2).stderr)
    assert not (own_kit / "hw").exists()


def test_init_overwrites_nothing(own_kit):
    replace_in(own_kit / "solutions/layers.py", "Batch", "My batch")
    before = snapshot(own_kit)
    assert "overwrites nothing" in normlab("init", own_kit, code=2).stderr
    assert snapshot(own_kit) == before


def test_the_class_style_kit_is_proved_released_and_graded():
    kit = shutil.copytree(EXAMPLES / "class_style", Path("kit"))
    normlab("verify", "--jobs", 1, cwd=kit)
    normlab("handout", "--out", "../homework", cwd=kit)
    stub = Path("homework/assignment/batchnorm.py").read_text(encoding="utf-8")
    right = (kit / "solutions/batchnorm.py").read_text(encoding="utf-8")
    outside = changed(right, ("np.sqrt(var + self.eps)", "np.sqrt(var) + self.eps"))
    assert named(self_check(Path("homework"), {"batchnorm.py": outside})) == {"eps-outside-root"}

    students = {
        "right": right,
        "stub": stub,
        "big-eps": changed(right, ("var + self.eps", "var + 0.1")),
        "no-mean-path": changed(right, ("- through_mean ", "")),
        "identity": changed(
            right,
            ("(Z - mean) / self.std", "Z"),
            ("(dLdBZ - through_mean - through_var) / self.std", "dLdBZ"),
        ),
    }
    write(Path("class"), {name: {"batchnorm.py": text} for name, text in students.items()})
    normlab("grade", "class", "--out", "graded", "--course", "kit/course.toml", "--jobs", 1)
    assert grades(Path("graded")) == {
        "right": "100",
        "stub": "0",
        "big-eps": "70",  # Only the first part that runs the faulty statement pays.
        "no-mean-path": "60",
        "identity": "30",
    }


def test_a_setting_for_other_starter_code_is_for_grading_and_not_for_a_handout(own_kit):
    toml = "[parts]\ndropout = 5\nothers = 'left out'\n[settings]\ndropout_p = 'drop'"
    chosen = course_of(own_kit, toml)
    require_sound(chosen, chosen.parts)
    with pytest.raises(UserError, match="with this dropout_p, code that does as the stubs say"):
        handout.write(Path("hw"), chosen)


@pytest.mark.parametrize("name", ["berkeley", "tum", "ucla"])
def test_an_example_course_is_out_of_100(name):
    assert course.load(EXAMPLES / f"{name}.toml").max_score == 100
