"""The code that students get, under each choice of a course."""

import ast
import random
import re

import pytest
from commands.support import KIT, append, course_of, replace_in, write

from normlab import course
from normlab.course import Course
from normlab.errors import UserError
from normlab.judge import Judge
from normlab.stubs import graded_stubs, solution_texts, stubs
from normlab.submission import Submission


def with_parts(folder, lines):
    return course.load(write(folder, {"course.toml": f"[parts]\n{lines}"}) / "course.toml")


def unwritten(files):
    return set(re.findall(r'NotImplementedError\("write (\w+)', "".join(files.values())))


def test_every_part_can_be_left_unwritten():
    assert unwritten(graded_stubs(KIT)) == set().union(*KIT.files.values())


def test_a_given_part_works_and_brings_only_its_own_helpers(tmp_path):
    chosen = with_parts(tmp_path, "instancenorm = 'given'\nlrn = 'Given'")
    files = stubs(chosen)
    assert "def standardise(" in files["layers.py"] and "def window_sum(" in files["variants.py"]
    assert "pixels_to_rows" not in "".join(files.values())
    with Judge(chosen.only(["instancenorm", "lrn", "batchnorm_forward"])) as judge:
        assert judge.grade(Submission(files), "").score == 20


def test_a_helper_that_solves_a_graded_part_is_not_given(tmp_path):
    chosen = with_parts(tmp_path, "groupnorm = 10\nlayernorm = 'given'")
    with pytest.raises(UserError, match="layernorm cannot be given while groupnorm.*standardise"):
        stubs(chosen)


def test_a_part_that_is_left_out_leaves_no_code(tmp_path):
    files = stubs(with_parts(tmp_path, "others = 'left-out'"))
    assert unwritten(files) == {name for p in Course().parts for name in KIT.parts[p].definitions}
    assert not re.search(r"(layernorm|dropout|lrn)_(forward|backward)", "".join(files.values()))
    assert "def affine_forward" in files["blocks.py"]
    assert not {"variants.py", "cnn.py"} & set(files)


def test_any_choice_of_roles_is_refused_or_leaks_nothing(tmp_path):
    rng, accepted = random.Random(1), 0
    always = set(re.findall(r"(?m)^def (\w+)", "".join(graded_stubs(KIT).values())))
    for _ in range(80):
        roles = ["5", "'practice'", "'given'", "'left out'"]
        lines = [f"{name} = {rng.choice(roles)}" for name in rng.sample(list(KIT.parts), 5)]
        try:
            chosen = with_parts(tmp_path, "\n".join(lines))
            files = stubs(chosen)
        except UserError:
            continue
        accepted += 1
        graded = {name for part in chosen.parts for name in KIT.parts[part].definitions}
        assert graded <= unwritten(files)
        text = "".join(files.values())
        helpers = set(re.findall(r"(?m)^def (\w+)", text)) - set().union(*KIT.files.values())
        solution = "".join(region for name in graded for region in solution_texts(KIT, name))
        assert not [name for name in helpers - always if f"{name}(" in solution]
        ast.parse(text)
    assert accepted > 25


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    # END SOLUTION\n", "", r"line \d+: `# BEGIN SOLUTION` has no partner"),
        ("    # BEGIN SOLUTION\n", "", r"line \d+: `# END SOLUTION` has no partner"),
        ("def batchnorm_forward(", "def batch_norm_forward(", "has no batchnorm_forward, which"),
        ("def batchnorm_forward(", "def batchnorm_forward((", r"solutions/layers.py, line \d+"),
        ("import numpy", "from .private import secret\nimport numpy", "would import solutions/pri"),
    ],
)
def test_a_slip_in_a_solution_is_named(own_kit, old, new, message):
    write(own_kit, {"solutions/private.py": "secret = 1"})
    replace_in(own_kit / "solutions/layers.py", old, new)
    with pytest.raises(UserError, match=message):
        stubs(course_of(own_kit))


def test_a_solution_without_markers_does_not_go_out(own_kit):
    append(
        own_kit / "solutions/layers.py", "\n\ndef dropout_backward(dout, cache):\n    return 1\n"
    )
    with pytest.raises(UserError, match="put `# BEGIN SOLUTION` and .* inside dropout_backward"):
        stubs(course_of(own_kit))


def test_markers_are_found_however_they_were_typed(own_kit):
    path = own_kit / "solutions/layers.py"
    text = path.read_text(encoding="utf-8").replace("    # BEGIN SOLUTION", "### begin solution ")
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert stubs(course_of(own_kit))["layers.py"] == stubs(Course())["layers.py"]
