"""Grade every mechanical mutant of the solutions: python -m benchmarks.mutation

A mutant that keeps full marks has to be in survivors.toml, with the reason why it is still right.
"""

import os
import sys
from pathlib import Path

import tomli

from normlab.course import Course
from normlab.source.mutants import SWAPS
from normlab.verify import mutation

SURVIVORS = Path(__file__).with_name("survivors.toml")
OWN_SWAPS = (
    "gamma beta", "mean var", "z centred", "running_mean running_var", "dgamma dbeta", "dout dz",
    "rmax dmax", "r d", "height width", "rows columns", "top left", "i j", "beta1 beta2", "m v",
)  # fmt: skip


def main() -> bool:
    reasons = tomli.loads(SURVIVORS.read_text(encoding="utf-8"))
    explained = {mutant for group in reasons.values() for mutant in group}
    course = Course()
    tasks = list(mutation.of_reference(course.kit, (*OWN_SWAPS, *SWAPS)))
    answers = mutation.fates(course, tasks, os.cpu_count() or 1)
    left = [(f"{m.definition}: {m.change}", fate) for m, fate in answers if fate != "caught"]
    faults = [
        f"{fate}: {name}" for name, fate in left if name not in explained or fate != "survived"
    ]
    faults += [f"listed, but did not survive: {name}" for name in explained - dict(left).keys()]
    print(
        *sorted(faults), f"{len(tasks) - len(left)} of {len(tasks)} mutants were caught.", sep="\n"
    )
    return not faults


if __name__ == "__main__":
    sys.exit(not main())
