"""Hidden checks. They lie in solutions/checks/, and a handout has only their weights."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType

from ..errors import UserError, require_known
from ..source.modules import import_file
from .check import Check
from .parts import Part, Weight

FOLDER = "solutions/checks"
WEIGHTS = "checks/hidden.json"  # in a handout


@cache
def all_parts(declarations: ModuleType, root: Path, public: bool) -> list[Part]:
    """A kit's parts with their hidden checks. If `public`, they get only those checks' weights."""
    parts: list[Part] = declarations.PARTS
    if (root / WEIGHTS).exists():
        stored = json.loads((root / WEIGHTS).read_bytes())
        return [_withholding(part, stored.get(part.name, ())) for part in parts]
    hidden: dict[str, list[Check]] = {part.name: [] for part in parts}
    for name, checks in _declared(declarations, root / FOLDER):
        require_known(name, hidden, "part")
        hidden[name] += [replace(check, hidden=True) for check in checks]
    whole = [_joined(part, hidden[part.name]) for part in parts]
    if public:
        return [_withholding(part, _weights(each)) for part, each in zip(parts, whole, strict=True)]
    return whole


def handout_files(parts: Iterable[Part]) -> dict[str, bytes]:
    """The file of weights. With it, a handout's checks get the same points as in grading."""
    stored = {part.name: weights for part in parts if (weights := _weights(part))}
    return {WEIGHTS: json.dumps(stored).encode()} if stored else {}


def _declared(declarations: ModuleType, folder: Path) -> Iterator[tuple[str, Sequence[Check]]]:
    """Each part's name and hidden checks. A file is imported as a module of the kit's checks/."""
    for path in sorted(folder.glob("[!.]*.py")):
        name = f"{declarations.__name__}._hidden_{path.stem.replace('.', '_')}"
        hidden = getattr(import_file(name, path), "HIDDEN", None)
        if not isinstance(hidden, dict) or not all(map(_are_checks, hidden.values())):
            raise UserError(f'{path} has to declare HIDDEN = {{"part": [check, ...]}}.')
        yield from hidden.items()


def _are_checks(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(each, Check) for each in value)


def _joined(part: Part, hidden: list[Check]) -> Part:
    if not hidden:
        return part
    whole = replace(part, checks=[*part.checks, *hidden])
    weights = whole.weights
    for check in hidden:
        start = f"the hidden check {part.check_id(check)}"
        if check.subject not in part.subjects:
            raise UserError(
                f"{start} is about {check.subject.name}, and no visible check of that part is. "
                "Add one, so that students can try their code."
            )
        if check.essential and 2 * sum(weights[len(part.checks) :]) < sum(weights):
            raise UserError(
                f"{start} is essential, so failing it has to cost half the part, but the hidden "
                "checks hold less. Give it more weight, or make it a corner."
            )
    return whole


def _weights(part: Part) -> list[Weight]:
    return [Weight(check.weight, check.essential) for check in part.checks if check.hidden]


def _withholding(part: Part, weights: Sequence[tuple[float, bool]]) -> Part:
    return replace(part, withheld=[Weight(*each) for each in weights]) if weights else part
