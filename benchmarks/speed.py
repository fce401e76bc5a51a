"""Time normlab beside other graders, in one run: python -m benchmarks.speed [--scale]"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from . import classes, peers
from .measure import NORMLAB, Cost, run, show


def grade(folder: Path, name: str, *options: str, watch_memory: bool = False) -> Cost:
    out = folder.with_name(f"{folder.name}-{name}")
    return run([NORMLAB, "grade", folder, "--out", out, *options], watch_memory=watch_memory)


def against_peers(work: Path, size: int, sample: int, seed: int) -> None:
    students = classes.write(work / "class", size, seed)
    print(f"CPU per submission. normlab grades {size}, and the others the first {sample} of them.")
    costs = []
    for peer in (peers.gradescope_utils, peers.pytest, peers.nbgrader):
        cost, passed = peer(students[:sample], work / peer.__name__)
        show(peer.__name__, 1000 * cost.cpu / sample, "ms", f"{passed} of {sample} pass")
        costs.append(cost)
    cpu, wall = min(c.cpu for c in costs) / sample, min(c.wall for c in costs) / sample

    for name, part in (("core", []), ("all", ["--part", "all"])):
        ours = grade(work / "class", name, "--jobs", "1", *part).cpu / size
        records = (work / f"class-{name}" / "students" / s.name / "result.json" for s in students)
        results = [json.loads(record.read_text()) for record in records][:sample]
        passed = sum(result["score"] == result["max_score"] for result in results)
        remark = f"{passed} of {sample} pass; 1/{cpu / ours:.1f} of the fastest peer"
        show(f"normlab, {name} parts", 1000 * ours, "ms", remark)

    print("\nWaiting time")
    show("fastest peer, one submission", 1000 * wall, "ms")
    handout = work / "handout"
    show("normlab handout", run([NORMLAB, "handout", "--out", handout]).wall, "s")
    launchers: dict[str, list] = {
        "installed": [NORMLAB],
        "handout": [sys.executable, "-m", "normlab"],
    }
    for name, launcher in launchers.items():
        runs = [run([*launcher, "check", s], handout, check=False) for s in students[:sample]]
        ours = statistics.mean(cost.wall for cost in runs)
        show(f"normlab check, cold, {name}", 1000 * ours, "ms", f"{ours / wall:.2f} of the peer's")
    show("normlab --help", 1000 * min(run([NORMLAB, "--help"]).wall for _ in range(5)), "ms")


def at_scale(work: Path, seed: int) -> None:
    small, medium, large = folders = [work / size for size in ("600", "2000", "6000")]
    for folder in folders:
        classes.write(folder, int(folder.name), seed)
    print("\nWhole classes, core parts")
    for folder in (medium, small):
        one, two = (
            grade(folder, "one", "--jobs", "1").wall,
            grade(folder, "two", "--jobs", "2").wall,
        )
        show(f"{folder.name} students, one worker", one, "s")
        show(f"{folder.name} students, two workers", two, "s", f"{one / two:.2f} times as fast")
    again = grade(small, "two", "--jobs", "2").wall
    show("600 students, nothing changed", again, "s", f"1/{two / again:.0f} of the first run")
    cost = grade(large, "two", "--jobs", "2", watch_memory=True)
    show("6000 students, two workers", cost.wall, "s", f"{cost.wall / two:.1f} times 600's")
    show("6000 students, peak of summed PSS", cost.memory, "MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200, help="how many submissions normlab grades")
    parser.add_argument("--sample", type=int, default=20, help="how many each peer grades")
    parser.add_argument("--seed", type=int, default=0, help="chooses the mistakes")
    parser.add_argument("--scale", action="store_true", help="also grade up to 6,000 students")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        against_peers(Path(folder), args.size, args.sample, args.seed)
        if args.scale:
            at_scale(Path(folder), args.seed)


if __name__ == "__main__":
    main()
