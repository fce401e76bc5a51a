"""Make the key that a course's handout carries."""

from pathlib import Path

from .. import sandbox
from ..course import LEFT_OUT, Course
from ..diagnosis.truth import stored_truths
from ..kit.backward import backward_of, gradient_probe
from ..kit.function import Function, outputs
from ..stubs import graded_stubs
from ..submission import Submission
from . import Judge
from .live_key import LiveKey
from .write_key import write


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
    write(path, key, probes, stored_truths(key, [kit.parts[name] for name in names]))
