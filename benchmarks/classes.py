"""Classes of any size, in which no two submissions are the same and every second one is wrong."""

import random
from pathlib import Path

from normlab.catalogue import MISTAKES
from normlab.catalogue.change import sources
from normlab.parts import GRADED_FILES

CORE = {"batchnorm_forward", "batchnorm_backward", "batchnorm_backward_alt", "FullyConnectedNet"}
ELSEWHERE = ("dropout", "layernorm", "wrong-normalization")


def write(folder: Path, size: int, seed: int) -> list[Path]:
    """The wrong ones have a mistake from the catalogue, in a function of the core parts."""
    edits = [
        edit
        for mistake in MISTAKES
        for edit in mistake.edits.values()
        if all(replacement.definition in CORE for replacement in edit)
        and not any(word in f"{mistake.id}{edit}" for word in ELSEWHERE)
    ]
    draw = random.Random(seed)
    students = [folder / f"s{number:05}" for number in range(size)]
    for number, student in enumerate(students):
        files = sources(draw.choice(edits) if number % 2 else ())
        student.mkdir(parents=True)
        for name in GRADED_FILES:
            (student / name).write_text(f"{files[name]}\nAUTHOR = {student.name!r}\n")
    return students
