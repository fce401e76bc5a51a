import json
import re

import pytest
from commands.support import RIGHT, normlab, write

from normlab import course, kit
from normlab.course import Course, Limits
from normlab.errors import UserError

CLEAN = """\
[parts]
batchnorm_forward = 7.5
layernorm = 20

[questions]
hidden_bias = 5

[limits]
seconds = 10
"""
MEANT = Course({"batchnorm_forward": 7.5, "layernorm": 20}, {"hidden_bias": 5}, Limits(seconds=10))


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "course.toml").write_bytes(text.encode(encoding))
        return course.load(tmp_path / "course.toml")

    return load


def test_without_a_file_the_core_parts_make_100(load):
    assert list(course.load(None).parts.values()) == [15, 10, 10, 25, 10, 10, 20]
    assert load("# nothing chosen\n") == course.load(None)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \t\n  ").rstrip(),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("= 20", "= 20.0  # Schichtnormierung, schön"),
    ],
)
def test_the_file_reads_the_same_however_it_was_saved(load, text):
    assert load(text) == MEANT


def test_parts_come_in_the_order_of_the_lessons(load):
    chosen = load("[parts]\nfc_net = 1\nbatchnorm_test = 2")
    assert list(chosen.parts) == ["batchnorm_test", "fc_net"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[parts]\nbatchnorm_foward = 1", "'batchnorm_foward'. The nearest is 'batchnorm_forward'"),
        ("[Parts]\nfc_net = 1", "'Parts'. The nearest is 'parts'"),
        ("[limits]\nmemory = 100", "'memory'. The nearest is 'memory_mb'"),
        ("[questions]\nhiden_bias = 1", "'hiden_bias'. The nearest is 'hidden_bias'"),
        ("parts = ['fc_net']", "write [parts] as a heading"),
        ("fc_net = 10", "fc_net belongs under [parts]"),
        ("[limits]\nfc_net = 10", "fc_net belongs under [parts]"),
        ("[parts]\nfc_net = 1\nseconds = 10", "seconds belongs under [limits]"),
        ("[parts]\nfc_net = '10'", "fc_net must be a number of 0 or more, without quotes"),
        ("[parts]\nfc_net = true", "fc_net must be a number"),
        ("[parts]\nfc_net = -1", "fc_net must be a number"),
        ("[parts]\nfc_net = nan", "fc_net must be a number"),
        ("[parts]\nfc_net = 1.005", "fc_net has more than two decimals"),
        ("[parts]\nfc_net = 0", "gives no points"),
        ("[parts]\nfc_net = 7,5", "fc_net = 7,5"),
        ("[parts]\nfc_net = 1\nfc_net = 2", "fc_net = 2"),
        ("[limits]\nseconds = 0.1", "seconds must be a number from 2 to 600"),
    ],
)
def test_a_slip_is_refused_with_its_cause(load, text, message):
    with pytest.raises(UserError, match=f"(?s)course.toml.*{re.escape(message)}"):
        load(text)


def test_another_encoding_is_named(load):
    with pytest.raises(UserError, match="Save it again as UTF-8"):
        load(CLEAN, "utf-16")


def test_part_keeps_the_points_of_the_course():
    assert MEANT.only(["dropout", "layernorm"]).parts == {"layernorm": 20, "dropout": 10}
    assert len(MEANT.only(["all"]).parts) == 17
    assert MEANT.only([]) == MEANT


def test_a_released_course_reads_back():
    assert Course.loads(MEANT.dumps()) == MEANT


def test_the_file_in_the_current_folder_is_followed(tmp_path):
    write(tmp_path, {"course.toml": CLEAN, "work": RIGHT})
    record = json.loads(normlab("check", "work", "--json").stdout)
    assert (record["score"], record["max_score"]) == (27.5, 27.5)


def test_a_course_file_that_is_missing_is_not_passed_over(tmp_path):
    write(tmp_path, RIGHT)
    assert "cours.toml: No such file" in normlab("check", "--course", "cours.toml", code=2).stderr


@pytest.mark.parametrize("page", ["instructor.md", "reference.md"])
def test_the_examples_in_the_docs_are_valid(load, page):
    text = (kit.ROOT / "docs" / page).read_text(encoding="utf-8")
    (example,) = re.findall(r"```toml\n(.*?)```", text, re.DOTALL)
    assert load(example).questions
