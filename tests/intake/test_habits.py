"""However a student packs their work, the same code is graded."""

import re
import subprocess
import sys

import pytest
from intake.samples import (
    COURSE,
    LAYERS,
    NET,
    STUBS,
    WORK,
    layers,
    load,
    tarred,
    under,
    write_folder,
    zipped,
)

from normlab.course import Course
from normlab.errors import UserError
from normlab.kit import Kit
from normlab.kit.layout import Layout
from normlab.stubs import stubs

UUID = "3f2b8c1e-9a4d-4e7b-b6c0-1d2e3f4a5b6c"
EARLIER = layers("earlier")
HANDOUT = {"normlab/cli.py": "", "checks/layers.py": EARLIER, "data/__init__.py": ""}


def origins(submission):
    return {
        file: re.sub(r"^download[.\w]+/", "", path) for file, path in submission.origins.items()
    }


@pytest.mark.parametrize(
    "path",
    [
        "layers.py",
        "hw2/final/layers.py",
        "Übung 2/作业/layers.py",
        "layers (1).py",
        "layers(2) (1).py",
        "layers-2.py",
        "layers 2.py",
        f"layers-{UUID}.py",
        "Layers.PY",
        "layers.py.txt",
        "layers.py.py",
        "Copy of layers.py",
        "ada_layers.py",
        "homework.py",
    ],
)
def test_layers_are_found_under_any_name_and_the_origin_is_kept(put, path):
    submission = load(put({path: LAYERS}))
    assert submission.sources["layers.py"] == LAYERS
    assert origins(submission) == {"layers.py": path}


@pytest.mark.parametrize(
    "saved",
    [
        LAYERS.encode("utf-8-sig"),
        LAYERS.replace("\n", "\r\n").encode(),
        LAYERS.replace("\n", "\r").encode(),
    ],
    ids=["bom", "crlf", "cr"],
)
def test_an_editors_way_of_saving_changes_nothing(put, saved):
    assert load(put({"layers.py": saved})).sources == {"layers.py": LAYERS}


def test_an_accent_in_another_encoding_leaves_the_code_whole(put):
    text = load(put({"layers.py": f"# Zoë\n{EARLIER}".encode("cp1252")})).sources["layers.py"]
    assert text.partition("\n")[2] == EARLIER


@pytest.mark.parametrize(
    "extra",
    [
        {"__MACOSX/._layers.py": b"\0\5\26\7", "._layers.py": b"\0\5", ".DS_Store": b"\0"},
        {".ipynb_checkpoints/layers-checkpoint.py": EARLIER},
        {"layers-checkpoint.py": EARLIER},
        {"old/layers.py": EARLIER},
        {"layers - Copy.py": EARLIER},
        {"layers (1).py": LAYERS + "# handed in again\n"},
        {"layers (1).py": STUBS["layers.py"]},
        {"venv/lib/python3.11/site-packages/keras/layers.py": EARLIER},
        {"datasets/cifar-10-python.tar.gz": b"\x1f\x8b", "data.zip": b"cut short"},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_what_lies_beside_the_work_is_passed_over(put, extra):
    submission = load(put(WORK | extra))
    assert origins(submission) == {"layers.py": "layers.py", "fc_net.py": "fc_net.py"}
    assert submission.sources["layers.py"] == LAYERS


@pytest.mark.parametrize("name", ["hw.tar-1.gz", "hw.tar (1).gz"])
def test_a_tar_that_was_renamed_as_a_repeat_is_opened(put, name):
    assert load(put({name: tarred(WORK)})).sources["layers.py"] == LAYERS


def test_a_copy_that_only_adds_functions_replaces_the_first(put):
    files = {"layers.py": layers(1, "batchnorm_forward"), "layers-1.py": layers(1)}
    assert origins(load(put(files))) == {"layers.py": "layers-1.py"}


@pytest.mark.parametrize(
    "other",
    [
        "layers (1).py",
        "second/layers.py",
        "layers_final.py",
        "layers_fixed.py",
        "layers_v2.py",
        "new layers.py",
        "bn.py",
        "use this one/zzz.py",
    ],
)
def test_two_versions_of_the_same_functions_are_never_guessed_between(put, other):
    with pytest.raises(UserError, match="either could be") as error:
        load(put({"layers.py": layers(1), other: layers(2)}))
    assert other in str(error.value)


def test_one_mended_function_in_a_file_of_its_own_is_a_second_version(put):
    with pytest.raises(UserError, match="layers.py and .*fix.py differ"):
        load(put({"layers.py": layers(1), "fix.py": layers(2, "batchnorm_backward")}))


@pytest.mark.parametrize(
    "other", ["layers_old.py", "Copy of layers.py", "backup/layers.py", "test_layers.py"]
)
def test_a_version_that_is_passed_over_goes_to_the_judge_as_well(tmp_path, other):
    submission = load(write_folder(tmp_path, {"layers.py": layers(1), other: layers(2)}))
    assert submission.sources["layers.py"] == layers(1)
    assert submission.set_aside == {"layers.py": {other: layers(2)}}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test_batchnorm.py", layers(1)),
        ("layers_test.py", layers(1)),
        ("mine.py", layers(1) + "def test_it():\n    assert batchnorm_forward(1)\n"),
        ("scratch.py", layers(1, "batchnorm_forward")),
    ],
)
@pytest.mark.parametrize("rest", [{}, {"fc_net.py": NET}], ids=["alone", "with a net"])
def test_a_test_or_a_scrap_is_not_graded_as_the_work(put, name, text, rest):
    with pytest.raises(UserError, match=f"{name} defines batchnorm_.* rename it to layers.py"):
        load(put({name: text} | rest))


def test_a_file_that_holds_the_functions_which_layers_lacks_is_no_rival(put):
    course = Course({"spatial_batchnorm": 10})
    spatial = "spatial_batchnorm_forward", "spatial_batchnorm_backward"
    files = {"layers.py": layers(1), "conv_layers.py": layers(1, *spatial)}
    assert load(put(files), course).sources == files
    with pytest.raises(UserError, match="conv_layers.py and .*conv_layers_v2.py differ"):
        load(put(files | {"conv_layers_v2.py": layers(2, *spatial)}), course)


def test_versions_of_a_file_matter_only_if_the_course_grades_it(put):
    lrn = "lrn_forward", "lrn_backward"
    path = put(WORK | {"variants.py": layers(1, *lrn), "variants_v2.py": layers(2, *lrn)})
    assert load(path).sources["layers.py"] == LAYERS
    with pytest.raises(UserError, match="either could be the variants.py"):
        load(path, Course({"lrn": 10}))


@pytest.mark.parametrize(
    "files",
    [
        {"networks.py": "import torch\nclass FullyConnectedNet:\n    x = torch.ones(1)\n"},
        {"library/variants.py": "class Variant:\n    pass\n"},
    ],
    ids=["another framework", "the same file name"],
)
def test_another_courses_work_is_not_scored(put, files):
    with pytest.raises(UserError, match="There is no layers.py"):
        load(put(files), Course({"lrn": 10}))


@pytest.mark.parametrize(
    ("name", "compression"),
    [("a.tar", ""), ("a.TGZ", "gz"), ("a.tar.bz2", "bz2"), ("a.tar.xz", "xz"), ("a.tar.gz", "")],
)
def test_every_kind_of_tar(put, name, compression):
    inner = {"./hw/layers.py": LAYERS, "./hw/net.zip": zipped({"fc_net.py": NET})}
    assert load(put({name: tarred(inner, compression)})).sources == WORK


def test_a_tar_named_like_a_data_set_is_opened_only_where_there_is_no_other_code(put):
    assert load(put({"coco.tar.gz": tarred(WORK)})).sources == WORK
    files = WORK | {"coco.tar.gz": tarred({"layers.py": EARLIER})}
    assert load(put(files)).sources == WORK


def test_a_zip_in_a_zip(put):
    submission = load(put({"outer.zip": zipped({"hw/inner.ZIP": zipped(WORK)})}))
    assert submission.sources == WORK
    assert origins(submission)["layers.py"] == "outer.zip/hw/inner.ZIP/layers.py"


def test_a_folder_counts_before_the_zip_that_was_made_from_it(put):
    files = {"hw/layers.py": layers(2), "hw.zip": zipped({"hw/layers.py": layers(1)})}
    assert origins(load(put(files))) == {"layers.py": "hw/layers.py"}


def test_backslashes_separate_folders(put):
    submission = load(put({r"cs231n\layers.py": LAYERS, r"cs231n\classifiers\fc_net.py": NET}))
    assert submission.sources == {"layers.py": LAYERS, "classifiers/fc_net.py": NET}


def test_utf8_names_that_a_zip_does_not_flag(tmp_path):
    data = zipped({"ZoXX/layers.py": LAYERS}).replace(b"ZoXX", "Zoë".encode())
    (tmp_path / "hw.zip").write_bytes(data)
    assert load(tmp_path / "hw.zip").origins == {"layers.py": "hw.zip/Zoë/layers.py"}


def test_a_single_file(tmp_path):
    assert load(write_folder(tmp_path, WORK) / "layers.py").sources == {"layers.py": LAYERS}


def test_a_whole_cs231n_course_gives_the_second_assignment(put):
    files = {
        "assignment1/cs231n/layers.py": layers(1),
        "assignment1/cs231n/classifiers/fc_net.py": NET.replace("0.5", "0.25"),
        "assignment1/cs231n/layer_utils.py": "FIRST = 1",
        "assignment2/cs231n/layers.py": layers(2, "batchnorm_forward"),
        "assignment2/cs231n/classifiers/fc_net.py": NET,
        "assignment2/cs231n/layer_utils.py": "SECOND = 2",
        "assignment3/cs231n/layers.py": LAYERS,
    }
    assert load(put(files)).sources == {
        "layers.py": layers(2, "batchnorm_forward"),
        "classifiers/fc_net.py": NET,
        "layer_utils.py": "SECOND = 2",
    }


def test_an_earlier_homework_without_batch_norm_is_passed_over(put):
    files = {"hw1/layers.py": layers(1, "affine_forward"), **under("hw2/", WORK)}
    assert load(put(files)).sources == WORK


def test_helpers_come_along_under_their_importable_names(put):
    helpers = {"hw/utils-1.py": "A = 1", "hw/maths/stats.py": "B = 2", "elsewhere/x.py": "C = 3"}
    submission = load(put(under("hw/", WORK) | helpers))
    assert submission.sources == WORK | {"utils.py": "A = 1", "maths/stats.py": "B = 2"}


def test_two_versions_of_a_module_that_layers_imports(put):
    files = {"layers.py": "from bn import *\n", "bn.py": layers(1), "bn_fixed.py": layers(2)}
    with pytest.raises(UserError, match="bn.py and .*bn_fixed.py differ"):
        load(put(files))


def test_a_module_that_layers_imports_is_a_helper_and_no_rival(put):
    files = {"layers.py": "from my_layers import *\n", "my_layers.py": LAYERS}
    assert load(put(files)).sources == files


def test_a_whole_handout_gives_its_assignment_folder(put):
    packed = {"submission.zip": zipped({"assignment/layers.py": EARLIER})}
    assert load(put(under("assignment/", WORK) | HANDOUT | packed)).sources == WORK


@pytest.mark.parametrize("folder", ["solutions/", "my work/"])
@pytest.mark.parametrize("rest", [HANDOUT, {}], ids=["handout", "alone"])
def test_work_beside_untouched_stubs_is_not_scored_as_unwritten(put, folder, rest):
    submission = load(put(under("assignment/", STUBS) | under(folder, WORK) | rest))
    assert origins(submission)["layers.py"] == f"{folder}layers.py"
    assert origins(submission)["fc_net.py"] == f"{folder}fc_net.py"


@pytest.mark.parametrize("rest", ["autograder/cli.py", "checks/__init__.py"])
def test_a_kits_reference_is_never_taken_for_the_work(put, rest):
    files = under("assignment/", STUBS) | under("solutions/", WORK) | {rest: ""}
    assert load(put(files)).sources == STUBS


def test_loading_needs_no_library_but_numpy(tmp_path):
    write_folder(tmp_path, {"hw.zip": zipped({"hw.tgz": tarred(WORK)})})
    script = (
        "import pathlib, sys, numpy.random; before = set(sys.modules);"
        "from normlab.course import Course; from normlab.intake import load;"
        "load(pathlib.Path('hw.zip'), Course()); print(*set(sys.modules) - before)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    packages = {name.partition(".")[0] for name in printed.split() if not name.startswith("kit_")}
    assert packages - sys.stdlib_module_names - {"numpy"} == {"normlab"}


def test_definitions_that_cs231n_keeps_in_layers_are_found_there(put):
    text = LAYERS + layers(1, "affine_forward", "affine_backward")
    submission = load(put({"layers.py": text}), Course({"affine": 10}))
    assert submission.sources == {"layers.py": text}
    assert submission.file_of("affine_forward", "blocks.py") == "layers.py"


def test_a_kit_without_a_layout_whose_work_is_a_class(put):
    course = Course(kit=Kit(COURSE.kit.root / "examples" / "class_style"))
    assert course.kit.layout == Layout()
    stub, work = stubs(course)["batchnorm.py"], (course.kit.solutions / "batchnorm.py").read_text()
    files = {"assignment/batchnorm.py": stub, "mytorch/nn/BatchNorm (1).py": work}
    assert load(put(files), course).sources == {"batchnorm.py": work}
