"""Measure the gap in which the tolerance lies: python -m benchmarks.tolerance

An error is the largest difference from the reference over all that the checks compare, as a
multiple of what is allowed. Right work has to stay well under 1, and mistakes well over it.
"""

import numpy as np

from normlab.course import Course
from normlab.judge import Judge
from normlab.judge.live_key import LiveKey
from normlab.kit.code import Code
from normlab.kit.compare import error_ratios
from normlab.kit.key import Arrays
from normlab.kit.probe import Probe
from normlab.submission import Submission
from normlab.worker.protocol import Call, Request, Value

SEEDS = [str(seed) for seed in range(20)]
# One needs gamma in a shape that only the checks find out, and the other would flood the output.
LEFT_OUT = ("groupnorm-flat-gamma", "prints-and-warns")
FLOAT32 = "float32"


def in_float32(key: LiveKey, probe: Probe, seed: str) -> Arrays:
    """The reference's numbers if each function first casts its arrays to float32."""
    runner = key.reference().runner

    def cast(value: Value) -> Value:
        is_float64 = isinstance(value, np.ndarray) and value.dtype == float
        return np.asarray(value, np.float32) if is_float64 else value

    def send(activity: str, file: str, requests: list[Request]) -> list[object]:
        calls = (
            each._replace(args=list(map(cast, each.args))) if isinstance(each, Call) else each
            for each in requests
        )
        return list(map(runner.perform, calls))

    return probe.run(Code(send, Submission(key.catalogue.reference)), seed).arrays()


def error(key: LiveKey, probe: Probe, seed: str, variant: str) -> float:
    right = key.expected(probe, seed)
    if variant == FLOAT32:
        changed = in_float32(key, probe, seed)
    else:
        changed = key.expected(probe, seed, variant)
    complete = [name for name in right if len(changed.get(name, ())) == len(right[name])]
    return max((max(error_ratios(changed[name], right[name])) for name in complete), default=0)


def main() -> None:
    course = Course().only(["all"])
    key = LiveKey(course.kit)
    with Judge(course, key=key) as judge:
        judge.grade(Submission(key.catalogue.reference), "")
    styles = [
        name
        for name, form in key.catalogue.forms.items()
        if form.change.kind == "style" and form.change.id not in LEFT_OUT
    ]
    # Initial weights are random, and are judged by their statistics.
    compared = [probe for probe in key.probes if "summary" not in key.expected(probe, SEEDS[0])]
    probes: dict[str, list[Probe]] = {}
    for probe in compared:
        for variant in key.mistakes(probe):
            probes.setdefault(variant.name, []).append(probe)
    right = [(error(key, p, s, name), name) for s in SEEDS for p in compared for name in styles]
    rounded = [(error(key, p, s, FLOAT32), p.name) for s in SEEDS for p in compared]
    wrong = [
        (max(error(key, probe, seed, name) for probe in probes[name]), name)
        for seed in SEEDS
        for name in probes
    ]
    print("Largest error of right work: {:.2g} ({})".format(*max(right)))
    print("Largest error in float32: {:.2g} ({})".format(*max(rounded)))
    print("Smallest error of a mistake: {:.3g} ({})".format(*min(wrong)))
    if not max(right + rounded)[0] < 1 < min(wrong)[0]:
        raise SystemExit("The tolerance is not between them.")


if __name__ == "__main__":
    main()
