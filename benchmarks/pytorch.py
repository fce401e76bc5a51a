"""Time the PyTorch template beside pytest, and weigh it: python -m benchmarks.pytorch"""

import json
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from .measure import NORMLAB, Cost, run, show

TEMPLATE = Path(__file__).resolve().parents[1] / "templates" / "pytorch"
CHECKS = Path(__file__).with_name("pytorch_checks.py")
SIZE, SAMPLE = 300, 3


def write(folder: Path, size: int) -> list[Path]:
    """Right submissions, of which no two are the same."""
    students = [folder / f"s{number:05}" for number in range(size)]
    for student in students:
        student.mkdir(parents=True)
        for source in TEMPLATE.glob("solutions/*.py"):
            (student / source.name).write_text(f"{source.read_text()}\nAUTHOR = {student.name!r}\n")
    return students


def grade(work: Path, size: int, jobs: int, interval: float) -> Cost:
    folder, out = work / f"class of {size}", work / f"grades of {size}"
    write(folder, size)
    command: list[str | Path] = [NORMLAB, "grade", folder, "--out", out, "--jobs", str(jobs)]
    cost = run(command, work / "kit", watch_memory=True, interval=interval)
    results = [json.loads(path.read_text()) for path in out.glob("students/*/result.json")]
    assert sum(result["score"] == result["max_score"] for result in results) == size
    return cost


def pytest(student: Path) -> Cost:
    shutil.copy(CHECKS, student / "test_all.py")
    return run([sys.executable, "-m", "pytest"], student, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


def main(work: Path) -> None:
    run([NORMLAB, "init", work / "kit", "--template", "pytorch"])
    first, *others = write(work / "peer", 1 + SAMPLE)
    pytest(first)  # so that Python has torch's bytecode
    peer = sum(pytest(student).cpu for student in others) / SAMPLE
    show("pytest, CPU per submission", 1000 * peer, "ms")
    whole = grade(work, SIZE, jobs=2, interval=0.5)
    cpu = whole.cpu / SIZE
    show("normlab, CPU per submission", 1000 * cpu, "ms", f"1/{peer / cpu:.1f} of pytest's")
    show(f"{SIZE} students, two jobs", whole.wall, "s")
    show(f"{SIZE} students, two jobs, peak of summed PSS", whole.memory, "MB")
    alone = grade(work, 1, jobs=1, interval=0.05)
    show("one student, one job, CPU", alone.cpu, "s")
    show("one student, one job, peak of summed PSS", alone.memory, "MB")


if __name__ == "__main__":
    if not find_spec("torch"):
        print("PyTorch is not installed, so it is not timed. `make test-torch` adds it.")
        sys.exit()
    with tempfile.TemporaryDirectory() as top:
        main(Path(top))
