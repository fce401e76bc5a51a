"""What a sandbox costs, in CPU time of the judge and all that it starts.

python -m benchmarks.sandbox
NORMLAB_SANDBOX=webassembly python -m benchmarks.sandbox
"""

import time
from collections.abc import Callable
from contextlib import closing

import numpy as np
import psutil

from normlab import catalogue, sandbox
from normlab.course import Course
from normlab.judge import Judge
from normlab.judge.remote import Remote
from normlab.submission import Submission
from normlab.worker.protocol import Call

ECHO = Submission({"echo.py": "def echo(x): return x"})
SECONDS = 1.5  # of CPU for each figure, since the system counts a child's in hundredths


def cpu() -> float:
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(child.cpu_times()[:4]) for child in children)


def report(name: str, step: Callable[[], object], batch: int) -> None:
    """Print the CPU time of one step, once everything is warm."""
    step()
    start, count = cpu(), 0
    while cpu() - start < SECONDS:
        for _ in range(batch):
            step()
        count += batch
    print(f"{name:40}{(cpu() - start) / count * 1000:8.3f} ms")


def main() -> None:
    course, box = Course(), sandbox.choose(required=True)
    print(box.notice)
    with closing(box.launcher()) as launcher:
        launcher.configure(course.limits, ())
        report(
            "A worker's start and end",
            lambda: Remote(launcher, course.limits, ECHO, [], 0).close(),
            100,
        )
        with closing(Remote(launcher, course.limits, ECHO, [], 0)) as remote:
            call = Call(0, "echo.py", "echo", [np.ones((8, 5))], {}, "all")
            report(
                "A request, with an array each way",
                lambda: remote.ask("echo", "echo.py", [call]),
                5000,
            )

    right = Submission(catalogue.load(course.kit.root).reference)
    with Judge(course, box) as judge:
        report("A right submission, core parts", lambda: judge.grade(right, "", 0), 20)


if __name__ == "__main__":
    main()
