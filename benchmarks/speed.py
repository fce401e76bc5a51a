"""Time normlab beside other graders and its releases, in one run: python -m benchmarks.speed"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from . import classes, peers
from .measure import NORMLAB, Cost, run, show

RELEASES = {"0.1.0": "476e9d5", "0.2.0": "5887020"}
OLDER_PARTS = """
    batchnorm_forward batchnorm_running batchnorm_test batchnorm_backward batchnorm_backward_alt
    fc_net fc_net_batchnorm layernorm fc_net_layernorm dropout fc_net_dropout spatial_batchnorm
    groupnorm instancenorm batchrenorm lrn batchnorm_torch
""".split()  # noqa: SIM905


def install_release(environment: Path, commit: str) -> Path:
    """A release's command, from this repository's history. It is installed only once."""
    command, repository = environment / "bin" / "normlab", Path(__file__).resolve().parents[1]
    if not command.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        install = [str(environment / "bin" / "python"), "-m", "pip", "install", "--quiet"]
        subprocess.run([*install, f"git+{repository.as_uri()}@{commit}"], check=True)
    return command


def grade(
    folder: Path, out: Path, *options: str, program: Path = NORMLAB, watch_memory: bool = False
) -> Cost:
    return run([program, "grade", folder, "--out", out, *options], watch_memory=watch_memory)


def fastest_peer(students: list[Path], work: Path) -> Cost:
    """What one submission costs it."""
    costs = []
    for peer in (peers.gradescope_utils, peers.pytest, peers.nbgrader):
        cost, passed = peer(students, work / peer.__name__)
        remark = f"{passed} of {len(students)} pass"
        show(peer.__name__, 1000 * cost.cpu / len(students), "ms", remark)
        costs.append(cost)
    cpu, wall = min(cost.cpu for cost in costs), min(cost.wall for cost in costs)
    return Cost(cpu / len(students), wall / len(students))


def beside_releases(
    what: str, folder: Path, releases: dict[str, Path], peer: Cost | None, *options: str
) -> None:
    """CPU per submission for the whole command, start-up included."""
    size = len(list(folder.iterdir()))
    for name, program in {**releases, "normlab": NORMLAB}.items():
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "out")
            cpu = grade(folder, out, "--jobs", "1", *options, program=program).cpu / size
            results = [json.loads(path.read_text()) for path in out.glob("students/*/result.json")]
        passed = sum(result["score"] == result["max_score"] for result in results)
        remark = f"{passed} of {size} pass"
        if peer:
            remark += f"; 1/{peer.cpu / cpu:.1f} of the fastest peer's"
        show(f"{name}, {what}", 1000 * cpu, "ms", remark)


def against_others(work: Path, args: argparse.Namespace) -> None:
    home = args.releases or work
    releases = {name: install_release(home / name, commit) for name, commit in RELEASES.items()}
    older = [word for part in OLDER_PARTS for word in ("--part", part)]
    for name, half_wrong in (("right work", False), ("half wrong", True)):
        folder = work / name
        students = classes.write(folder, args.size, args.seed, half_wrong)[: args.sample]
        print(f"\nCPU per submission, {name}: {args.size} for normlab, {args.sample} for a peer")
        peer = fastest_peer(students, work / f"peers on {name}")
        beside_releases("core parts", folder, releases, peer)
        beside_releases("the 17 older parts", folder, releases, peer, *older)
    classes.write_other(work / "other", args.size)
    print("\nCPU per submission, right work by other arithmetic")
    beside_releases("core parts", work / "other", releases, None)
    if args.real:  # The peers have no sandbox, so they are not given strangers' code.
        print(f"\nCPU per submission, {args.real}")
        beside_releases("core parts", args.real, releases, None)
        beside_releases("the 17 older parts", args.real, releases, None, *older)
    one_at_a_time(work, students, peer)


def one_at_a_time(work: Path, students: list[Path], peer: Cost) -> None:
    print("\nWaiting time")
    show("fastest peer, one submission", 1000 * peer.wall, "ms")
    handout = work / "handout"
    show("normlab handout", run([NORMLAB, "handout", "--out", handout]).wall, "s")
    launchers: dict[str, list[str | Path]] = {
        "installed": [NORMLAB],
        "handout": [sys.executable, "-m", "normlab"],
    }
    for name, launcher in launchers.items():
        run([*launcher, "check", students[0]], handout)  # so that Python has its bytecode
        for kind, chosen in (("right", students[::2]), ("one bug", students[1::2])):
            times = [run([*launcher, "check", s], handout, check=False).wall for s in chosen]
            mean = statistics.mean(times)
            remark = f"{mean / peer.wall:.2f} of the peer's; slowest {1000 * max(times):.0f}"
            show(f"cold check, {name}, {kind}", 1000 * mean, "ms", remark)
    show("normlab --help", 1000 * min(run([NORMLAB, "--help"]).wall for _ in range(5)), "ms")


def at_scale(work: Path, seed: int) -> None:
    small, large = folders = [work / size for size in ("600", "6000")]
    for folder in folders:
        classes.write(folder, int(folder.name), seed)
    print("\nWhole classes, half wrong, core parts")
    one, two = (grade(small, work / jobs, "--jobs", jobs).wall for jobs in "12")
    show("600 students, one job", one, "s")
    show("600 students, two jobs", two, "s", f"{one / two:.2f} times as fast")
    again = grade(small, work / "2", "--jobs", "2").wall
    show("600 students, nothing changed", again, "s", f"1/{two / again:.0f} of the first run")
    cost = grade(large, work / "large", "--jobs", "2", watch_memory=True)
    show("6000 students, two jobs", cost.wall, "s", f"{cost.wall / two:.1f} times 600's")
    show("6000 students, peak of summed PSS", cost.memory, "MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300, help="how many submissions normlab grades")
    parser.add_argument("--sample", type=int, default=20, help="how many each peer grades")
    parser.add_argument("--seed", type=int, default=0, help="chooses the mistakes")
    parser.add_argument("--real", type=Path, help="a folder of real submissions, to time too")
    parser.add_argument("--releases", type=Path, help="a folder to keep the releases installed in")
    parser.add_argument("--scale", action="store_true", help="also grade 600 and 6,000 students")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        against_others(Path(folder), args)
        if args.scale:
            at_scale(Path(folder), args.seed)


if __name__ == "__main__":
    main()
