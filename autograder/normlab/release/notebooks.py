"""Run every notebook on the reference, into HTML: python -m normlab.release.notebooks --out DIR"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.preprocessors import CellExecutionError, ExecutePreprocessor
from traitlets.config import Config

from .. import course
from ..errors import UserError
from ..files import write_atomic
from ..kit import Kit
from ..reports.export import to_html
from ..reports.text import LABELS

CELL_SECONDS = 3600  # enough for a full data set
SKIPPED = "To see "  # how lesson.your_code begins its line about an unwritten function


def solved_kit(kit: Kit, root: Path) -> None:
    """Lay out in `root` the folder of a student who has finished every part."""
    for folder in kit.assignment, kit.data, kit.notebooks:
        if folder.is_dir():
            shutil.copytree(
                folder, root / folder.name, ignore=shutil.ignore_patterns("__pycache__")
            )
    for solution in kit.solutions.glob("*.py"):
        shutil.copy(solution, root / kit.assignment.name)
    lines = [f"kit = {json.dumps(str(kit.root), ensure_ascii=False)}", "[parts]"]
    lines += [f"{name} = {part.points}" for name, part in kit.parts.items()]
    (root / course.FILE_NAME).write_text("\n".join(lines), encoding="utf-8")


def execute(path: Path) -> Any:
    """The notebook with its outputs, from a new kernel in its folder. A cell's error is raised."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as sockets:  # Other users could reach a TCP port.
        config = Config({"KernelManager": {"transport": "ipc", "ip": f"{sockets}/kernel"}})
        runner = ExecutePreprocessor(timeout=CELL_SECONDS, config=config)
        runner.preprocess(notebook, {"metadata": {"path": str(path.parent)}})
    return notebook


def unfinished(notebook: Any) -> Iterator[str]:
    """The output of each cell that skipped a step or failed a check. Such a cell raises nothing."""
    for number, cell in enumerate(notebook.cells, start=1):
        shown = "".join(
            output.get("text", "") + output.get("data", {}).get("text/plain", "")
            for output in cell.get("outputs", [])
        )
        is_check = cell.cell_type == "code" and cell.source.lstrip().startswith("check(")
        labels = set(shown.split()) & set(LABELS.values())
        if SKIPPED in shown or (is_check and labels != {LABELS["passed"]}):
            yield f"cell {cell.get('id', number)}: {shown}"


def publish(notebooks: Path, out: Path) -> list[str]:
    """Run a folder's notebooks and write their HTML. Return whatever raised or was unfinished."""
    problems = []
    for path in sorted(notebooks.glob("[!.]*.ipynb")):
        start = time.perf_counter()
        try:
            notebook = execute(path)
        except CellExecutionError as error:
            problems.append(f"{path.name}: {error}")
            continue
        page = out / f"{path.stem}.html"
        write_atomic(page, to_html(notebook).encode())
        print(f"{time.perf_counter() - start:5.1f} s  {page}", flush=True)
        problems += [f"{path.name}, {problem}" for problem in unfinished(notebook)]
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--course", type=Path, metavar="FILE", help="one that names your kit")
    args = parser.parse_args()
    try:
        kit = course.load(args.course or course.default_file(Path())).kit
    except (UserError, OSError) as error:
        sys.exit(str(error))
    with tempfile.TemporaryDirectory() as root:
        solved_kit(kit, Path(root))
        problems = publish(Path(root, kit.notebooks.name), args.out)
    sys.exit("\n\n".join(problems) or 0)


if __name__ == "__main__":
    main()
