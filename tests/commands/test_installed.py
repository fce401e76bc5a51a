"""normlab as an instructor gets it: from a wheel or a git URL, outside the checkout."""

import ast
import configparser
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import nbformat
import pytest
from commands.installing import KIT_FOLDERS, environment, site_packages
from commands.support import (
    KIT,
    NOBODY,
    RIGHT,
    SWAPPED,
    grades,
    link_numpy,
    result,
    run,
    shared_python,
    starting_with,
    table,
    write,
)

from normlab import edition
from normlab.files import read_folder
from normlab.kit import sources

COURSE = """
[parts]
batchnorm_forward = 30
batchnorm_running = 20
batchnorm_backward = 40
others = "left out"

[questions]
hidden_bias = 10
"""
CANVAS_EXPORT = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW2 (310)
    Points Possible,,,,,100.00
"Quill, Ada",41,9001,aquill,Lab A,
"Reed, Bob",42,9002,breed,Lab A,
"Stone, Cy",43,9003,cstone,Lab B,
"""


@pytest.fixture(scope="module")
def from_git(top, source):
    return environment(top / "from-git", f"git+{source.as_uri()}")


@pytest.fixture(params=["from_wheel", "from_git"])
def installed(request, source):
    """The bin folder of each kind of installation of the source."""
    return request.getfixturevalue(request.param)


def test_the_wheel_adds_one_package(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name.partition("/")[0] for name in archive.namelist()}
    assert {name for name in names if not name.endswith(".dist-info")} == {"normlab"}


def test_the_wheel_has_its_licence_types_and_version(wheel, from_wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert "normlab/py.typed" in names and any(name.endswith("/LICENSE") for name in names)
    version = wheel.name.split("-")[1]
    assert run(from_wheel / "normlab", "--version").stdout == f"normlab {version}\n"


def test_the_wheel_lacks_no_file_of_the_engine_or_the_kit(wheel):
    folders = {edition.PACKAGE: "normlab"} | {f: f"normlab/builtin/{f.name}" for f in KIT_FOLDERS}
    expected = {name for f, prefix in folders.items() for name in read_folder(f, prefix, "**/*")}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in expected if "__pycache__" not in name} <= set(archive.namelist())


def test_what_is_imported_is_declared_and_the_reverse():
    setup = configparser.ConfigParser()
    setup.read(KIT.root / "setup.cfg", encoding="utf-8")
    lines = setup["options"]["install_requires"].strip().splitlines()
    declared = {re.match(r"[\w-]+", line)[0].lower(): ";" in line for line in lines}
    extra = setup["options.extras_require"]["torch"].split()
    declared |= {re.match(r"[\w-]+", line)[0]: True for line in extra}
    modules = set()
    for path in (path for f in (edition.PACKAGE, *KIT_FOLDERS) for path in f.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    own = "normlab", "_host"  # The second is built into Python for WebAssembly.
    modules -= {*sys.stdlib_module_names, *own, *(folder.name for folder in KIT_FOLDERS)}
    providers = {"markdown_it": ["markdown-it-py"]}  # which Python 3.10 cannot work out
    providers |= packages_distributions()
    imported = {providers.get(name, [name])[0].lower().replace("_", "-") for name in modules}
    assert imported <= declared.keys()
    unused = {name for name, conditional in declared.items() if not conditional} - imported
    assert unused == {"ipykernel"}  # which runs the notebooks


def test_a_class_goes_from_the_handout_to_the_upload(from_wheel):
    normlab = from_wheel / "normlab"
    write(Path(), {"course.toml": COURSE, "export.csv": CANVAS_EXPORT})
    run(normlab, "handout", "--out", "hw2", "--jobs", 1)
    only_numpy = link_numpy(Path("libraries"))

    def hand_in(name, files, answer):
        folder = Path(name, "hw2")
        shutil.unpack_archive("hw2.zip", name)
        write(folder / "assignment", files)
        lesson = nbformat.read(path := folder / "notebooks/1_batchnorm.ipynb", 4)
        for cell in lesson.cells:
            if cell.metadata.get("normlab") == {"answer": "hidden_bias"}:
                cell.source = cell.source.replace("*write here*", answer)
        nbformat.write(lesson, path)
        own = [sys.executable, "-S", "-m", "normlab"]
        checked = run(*own, "check", "--json", cwd=folder, env=only_numpy, code=int(files != RIGHT))
        run(*own, "pack", cwd=folder, env=only_numpy)
        return json.loads(checked.stdout), (folder / "submission.zip").read_bytes()

    def download_and_grade(uploads):
        with zipfile.ZipFile("submissions.zip", "w") as archive:
            for name, data in uploads.items():
                archive.writestr(name, data)
        return run(
            normlab, "grade", "submissions.zip", "--out", "graded", "--html", "--jobs", 1
        ).stdout

    out = Path("graded")
    _, adas = hand_in("ada", RIGHT, "The mean takes it away.")
    bobs_check, bobs = hand_in("bob", SWAPPED, "It is <b>too</b> small.")
    assert "momentum-swapped" in {check["mistake"] for check in bobs_check["checks"]}
    uploads = {"quillada_41_7001_submission.zip": adas}
    download_and_grade(uploads | {"reedbob_42_7002_submission.zip": bobs})
    assert grades(out) == {"quillada_41": "90", "reedbob_42": str(bobs_check["score"])}
    assert "known mistake" in (out / "students/reedbob_42/report.html").read_text("utf-8")
    assert "The mean takes it away." in (out / "answers.html").read_text("utf-8")

    _, mended = hand_in("bob-again", RIGHT, "It is too small.")
    printed = download_and_grade(uploads | {"reedbob_LATE_42_7003_submission-1.zip": mended})
    assert "1 graded now, 1 unchanged" in printed
    assert grades(out, "late") == {"quillada_41": "", "reedbob_42": "late"}

    marks = "student,hidden_bias,adjustment\nquillada_41,10,\nreedbob_42,2.5,-5\n"
    write(out, {"manual.csv": marks})
    run(normlab, "gradebook", out, "export.csv", "--out", "upload.csv")
    # Nothing in that file says which of Bob's two answers was marked.
    sheet = (out / "manual.csv").read_text("utf-8-sig")
    assert sheet.count("(held)") == sheet.count("2.5 (held)") == 1
    write(out, {"manual.csv": sheet.replace(" (held)", "")})
    printed = run(normlab, "gradebook", out, "export.csv", "--out", "upload.csv").stdout
    upload = {row["ID"]: row["HW2 (310)"] for row in table(Path("upload.csv")) if row["ID"]}
    assert upload == {"41": "100", "42": "87.5"}
    assert "Stone, Cy" in printed


def test_the_demo_is_graded_and_can_be_marked(installed):
    run(installed / "normlab", "demo", "--out", "demo", "--jobs", 1)
    graded = next(Path("demo").rglob("state.db")).parent
    command = [installed / "normlab", "mark", graded, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line.strip() for line in server.stdout if "http://" in line)
            browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
            page = browser.open(address).read().decode()
            assert "<form" in page
            links = re.findall(r'(?:src|href)="(/[^"]+\.(?:css|js))', page)
            assert links
            for link in links:
                assert browser.open(urljoin(address, link)).read()
        finally:
            server.terminate()


@pytest.mark.parametrize(
    "template, part",
    [
        ("blank", "standardise"),
        ("batchnorm", "lrn"),
        pytest.param("pytorch", "rmsnorm", marks=pytest.mark.torch),
    ],
)
def test_a_template_goes_from_init_to_the_terms_grades(installed, template, part):
    normlab, kit = installed / "normlab", Path("kit")
    run(normlab, "init", kit, "--template", template)
    course = f"kit = '.'\nterm = '../term.toml'\n[parts]\n{part} = 7\nothers = 'left out'"
    write(kit, {"course.toml": course})
    write(Path(), {"term.toml": "slip_days = 3\nassignments = ['graded']"})
    run(normlab, "handout", "--out", "../hw", "--jobs", 1, cwd=kit)
    assert not list(Path("hw").rglob("solutions"))
    assert Path("hw/data/fashion_subset.npz").is_file() == (template == "batchnorm")

    write(Path("class"), {"ada": sources(kit / "solutions"), "bob": sources(Path("hw/assignment"))})
    write(Path("hw/assignment"), sources(kit / "solutions"))
    assert "Score: 7/7" in run(installed / "python", "-m", "normlab", "check", cwd="hw").stdout

    run(normlab, "grade", "../class", "--out", "../graded", "--jobs", 1, cwd=kit)
    assert grades(Path("graded")) == {"ada": "7", "bob": "0"}
    run(normlab, "term", "term.toml", "--out", "term.csv")
    rows = [list(row.values()) for row in table(Path("term.csv"))]
    assert rows == [["ada", "7", "3"], ["bob", "0", "3"]]


def test_a_gradescope_zip_has_the_installed_reference(from_git):
    run(from_git / "normlab", "gradescope", "--out", "autograder.zip")
    with zipfile.ZipFile("autograder.zip") as archive:
        assert archive.read("solutions/layers.py").decode() == RIGHT["layers.py"]
        assert archive.read("requirements.txt").startswith(b"numpy")


@pytest.mark.parametrize("user", ["current", "ordinary"])
def test_it_grades_and_keeps_the_installed_reference_from_students(top, from_wheel, user):
    if user == "ordinary" and (os.geteuid() or not shared_python()):
        pytest.skip("this needs root, and a Python of this version that others can run")
    solutions = site_packages(from_wheel) / "normlab/builtin/solutions"
    private = [
        solutions / "layers.py",
        next(solutions.glob("__pycache__/layers.*.pyc")),
        solutions / "mistakes/alternatives.py",
    ]
    assert all(path.is_file() for path in private)
    students = {f"reads-{n}": starting_with(f"open('{path}')") for n, path in enumerate(private)}
    folder = write(top / user, {"class": students | {"ada": RIGHT}})
    folder.chmod(0o777)

    how = NOBODY | {"env": {"HOME": str(folder)}} if user == "ordinary" else {}
    run(from_wheel / "normlab", "grade", "class", "--out", "out", "--jobs", 1, cwd=folder, **how)
    assert grades(folder / "out") == dict.fromkeys(students, "90") | {"ada": "100"}
    for student in students:
        assert "PermissionError" in json.dumps(result(folder / "out", student))
    assert (folder / "out").stat().st_uid == how.get("user", os.geteuid())
