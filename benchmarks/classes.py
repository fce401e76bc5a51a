"""Classes of any size, in which no two submissions are the same."""

import random
from pathlib import Path

from normlab import catalogue, kit
from normlab.verify.line_accuracy import second_solution

FILES = ("layers.py", "fc_net.py", "variants.py")
CORE = {"batchnorm_forward", "batchnorm_backward", "batchnorm_backward_alt", "FullyConnectedNet"}
ELSEWHERE = ("dropout", "layernorm", "wrong-normalization")


def write(folder: Path, size: int, seed: int, half_wrong: bool = True) -> list[Path]:
    """The wrong ones have a mistake from the catalogue, in a function of the core parts."""
    known = catalogue.load(kit.builtin().root)
    mistakes = [
        name
        for name, form in known.forms.items()
        if form.change.kind == "mistake"
        and form.definitions <= CORE
        and not any(word in f"{name}{form.edit}" for word in ELSEWHERE)
    ]
    draw = random.Random(seed)
    students = [folder / f"s{number:05}" for number in range(size)]
    for number, student in enumerate(students):
        is_wrong = half_wrong and number % 2
        files = known.sources(draw.choice(mistakes)) if is_wrong else known.reference
        student.mkdir(parents=True)
        for name in FILES:
            (student / name).write_text(f"{files[name]}\nAUTHOR = {student.name!r}\n")
    return students


def write_other(folder: Path, size: int) -> None:
    """Right work that shares no code with the reference, and so rounds differently."""
    files = second_solution(kit.builtin())
    for number in range(size):
        for name, source in files.items():
            path = folder / f"s{number:05}" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{source}\nAUTHOR = {number}\n")
