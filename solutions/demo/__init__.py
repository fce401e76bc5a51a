"""Write the class that class.toml describes, as its students would have handed it in."""

import ast
import base64
import json
import re
from pathlib import Path
from typing import Any

import tomli

from normlab import catalogue
from normlab.course import Course
from normlab.course.questions import read_notebook, tags
from normlab.files import write_atomic, write_zip
from normlab.stubs import stubs

HERE = Path(__file__).parent
FILES = ("layers.py", "fc_net.py", "variants.py")
MARKER = re.compile(r" *# (BEGIN|END) SOLUTION\n")
PLOT_CELL = "learning-rate-run"

Student = dict[str, Any]


def write_class(folder: Path, course: Course) -> None:
    for name, student in tomli.loads((HERE / "class.toml").read_text(encoding="utf-8")).items():
        files = _code(student, course) | _notebooks(student, course)
        if student.get("corrupt"):
            write_atomic(folder / f"{name}.zip", b"PK\x03\x04 and then the upload broke off")
        elif "submitted" in student:
            # This is how Blackboard names a file, and so says when it came.
            time = f"{student['submitted']:%Y-%m-%d-%H-%M-%S}"
            write_zip(folder / f"HW_{name}_attempt_{time}_submission.zip", files)
        else:
            for file, data in files.items():
                write_atomic(folder / name / file, data)


def _code(student: Student, course: Course) -> dict[str, bytes]:
    if student.get("stubs"):
        sources = stubs(course)
    else:
        sources = catalogue.load(course.kit.root).sources(*student.get("changes", []))
    if "own_code" in student:
        sources = sources | {"layers.py": _replaced(sources["layers.py"], student["own_code"])}
    return {name: MARKER.sub("", sources[name]).encode() for name in FILES}


def _replaced(source: str, own_code: str) -> str:
    """The source with the functions of `own_code` in place of those of the same names."""
    own = _functions(own_code)
    for name, text in _functions(source).items():
        source = source.replace(text, own.get(name, text))
    return source


def _functions(source: str) -> dict[str, str]:
    lines = source.split("\n")
    functions = (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
    return {node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in functions}


def _notebooks(student: Student, course: Course) -> dict[str, bytes]:
    """The kit's notebooks in which the student answered something."""
    answers, files = student.get("answers", {}), {}
    for path in sorted(course.kit.notebooks.glob("*.ipynb")):
        notebook = read_notebook(path)
        answered = [cell for cell in notebook["cells"] if tags(cell).get("answer") in answers]
        for cell in answered:
            answer = answers[tags(cell)["answer"]]
            cell["source"] = cell["source"].replace("*write here*", f"\n\n{answer}")
            if "attachment:sketch.svg" in answer:
                cell["attachments"] = {"sketch.svg": {"image/svg+xml": _encoded("sketch.svg")}}
        for cell in notebook["cells"]:
            if student.get("plot") and cell.get("id") == PLOT_CELL:
                plot = {"image/png": _encoded("learning_rate.png")}
                cell["execution_count"] = 1
                cell["outputs"] = [{"output_type": "display_data", "data": plot, "metadata": {}}]
        if answered:
            files[path.name] = json.dumps(notebook).encode()
    return files


def _encoded(picture: str) -> str:
    return base64.b64encode((HERE / picture).read_bytes()).decode()
