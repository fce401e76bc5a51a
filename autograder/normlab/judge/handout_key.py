"""Make a handout's key: every number that a check on the public seed can ask for."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from .. import sandbox
from ..course import LEFT_OUT, Course
from ..diagnosis.truth import stored_truths
from ..kit.backward import backward_of, gradient_probe
from ..kit.draw import PLAIN_SEED, PUBLIC_SEED
from ..kit.function import Function, outputs
from ..kit.probe import Probe
from ..kit.sampling import is_sampling
from ..stubs import graded_stubs
from ..submission import Submission
from ..worker import wire
from . import Judge
from .live_key import LiveKey


def write_key(path: Path, course: Course) -> None:
    course = course.public()
    kit, key = course.kit, LiveKey(course.kit)
    names = [name for name in kit.parts if course.role(name) != LEFT_OUT]
    stubs, reference = graded_stubs(kit), key.catalogue.reference
    # Between them, these meet every probe that can decide a score.
    with Judge(course.only(names), sandbox.NONE, key) as judge:
        for sources in (reference, stubs):
            judge.grade(Submission(sources), "")
    subjects = {subject.partner for name in names for subject in kit.parts[name].subjects}
    probes = key.probes.union(*(subject.diagnostic_probes() for subject in subjects))
    # A function that is used, but has no part in this course, meets the generic checks.
    for used in {used for subject in subjects for used in subject.uses} - subjects:
        if isinstance(used, Function):
            probes.add(outputs(used, used.inputs))
            if used.backward:
                probes.add(gradient_probe(backward_of(used), used.inputs))
    _write(path, key, probes, stored_truths(key, [kit.parts[name] for name in names]))


def _write(path: Path, key: LiveKey, probes: Iterable[Probe], truths: Mapping[str, object]) -> None:
    """`truths` has what Key.truth is to return, by the digest of the call."""
    changes = key.catalogue.changes
    entries: dict[str, object] = {
        "wording": {id: key.wording(id) for id in changes if changes[id].kind != "style"}
    }
    entries |= {f"truths/{call}": each for call, each in truths.items()}
    for probe in sorted(probes, key=lambda probe: probe.name):
        if f"{probe.name}/changes" in entries:
            raise ValueError(f"two probes are called {probe.name}. Rename one function of inputs")
        entries |= _entries(key, probe)
    with zipfile.ZipFile(path, "w") as archive:
        for name, entry in entries.items():
            archive.writestr(zipfile.ZipInfo(name), wire.encode(entry), zipfile.ZIP_DEFLATED)


def _entries(key: LiveKey, probe: Probe) -> Iterator[tuple[str, object]]:
    mistakes, conventions, earlier = key.mistakes(probe), key.conventions(probe), []
    if probe.builds_on:
        earlier = [(v.name,) for v in key.mistakes(probe.builds_on)]
        # A gradient is diagnosed on a function's own inputs only: see kit/backward.py.
        if not probe.is_on_own_inputs:
            mistakes = []
    singles = [(), *earlier, *((v.name,) for v in (*conventions, *mistakes))]
    doubles = [(*first, v.name) for first in earlier for v in mistakes]
    yield f"{probe.name}/changes", {"mistakes": mistakes, "conventions": conventions}
    for group, combinations in (("singles", singles), ("doubles", doubles)):
        known = {
            "+".join(each): key.fingerprints(probe, PUBLIC_SEED, *each) for each in combinations
        }
        yield f"{probe.name}/{group}", known
    for seed in (PUBLIC_SEED, PLAIN_SEED):
        yield f"{probe.name}/{seed}", key.expected(probe, seed)
    kept = [v for v in mistakes if key.catalogue.changes[v.id].keep_numbers]
    # A random sample has no fingerprint to know it by.
    for name, _ in [*mistakes, *conventions] if is_sampling(probe) else kept:
        yield f"{probe.name}/{PUBLIC_SEED}/{name}", key.expected(probe, PUBLIC_SEED, name)
