"""Measure the gap in which the tolerance lies: python -m benchmarks.tolerance

An error is the largest difference from the reference over all that the checks compare, as a
multiple of what is allowed. Right work has to stay well under 1, and mistakes well over it.
"""

import numpy as np

from normlab.catalogue import STYLES
from normlab.catalogue.change import REFERENCE
from normlab.catalogue.live_key import LiveKey
from normlab.course import Course
from normlab.judge import Judge
from normlab.judge.compare import allowance
from normlab.judge.probe import Probe
from normlab.submission import Submission

SEEDS = [str(seed) for seed in range(20)]
# One needs gamma in a shape that only the checks find out, and the other would flood the output.
LEFT_OUT = ("groupnorm-flat-gamma", "prints-and-warns")


def error(key: LiveKey, probe: Probe, seed: str, variant: str) -> float:
    right, changed = key.expected(probe, seed), key.expected(probe, seed, variant)
    errors = [
        np.nan_to_num(np.abs(a - b).max() / allowance(b), nan=np.inf)
        if a.shape == b.shape
        else np.inf
        for quantity in changed.keys() & right.keys()
        for a, b in zip(changed[quantity], right[quantity], strict=False)
    ]
    return max(errors, default=0)


def main() -> None:
    key = LiveKey()
    with Judge(Course().only(["all"]), key=key) as judge:
        judge.grade(Submission(REFERENCE), "")
    styles = [name for style in STYLES for name in style.edits if style.id not in LEFT_OUT]
    probes: dict[str, list[Probe]] = {}
    for probe in key.probes:
        for variant in key.mistakes(probe):
            probes.setdefault(variant.name, []).append(probe)
    right = [(error(key, p, s, name), name) for s in SEEDS for p in key.probes for name in styles]
    wrong = [
        (max(error(key, probe, seed, name) for probe in probes[name]), name)
        for seed in SEEDS
        for name in probes
    ]
    print("Largest error of right work: {:.2g} ({})".format(*max(right)))
    print("Smallest error of a mistake: {:.2g} ({})".format(*min(wrong)))


if __name__ == "__main__":
    main()
