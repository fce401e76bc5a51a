"""What a check has to work with: the student's code, fresh inputs, and the key."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from .code import Code
from .compare import EXACT, describe, error_ratios, fingerprint, is_whole, same_fingerprint
from .draw import PUBLIC_SEED, Draw
from .key import Key, Variant
from .probe import Probe, Readings
from .subject import Subject
from .verdicts import Failed, fail_on

T = TypeVar("T")


class Trial:
    """One submission's code against the key. Each probe runs once, for all who ask.

    Attributes:
        numerical: whether to measure slopes even where a gradient equals the key's.
        draw: the inputs of the check that is running.
        start: the position of that check's first request in the transcript.
        compared: each probe and quantity that this check has compared, and whether it differed.
        inexact: the subjects whose numbers were right, but not to the last digits of float64.
        passed_over: whether this check has let a fault go, as another part's.
        remarks: for the instructor.
    """

    def __init__(
        self,
        code: Code,
        key: Key,
        seed: str,
        numerical: bool = False,
    ) -> None:
        self.code, self.key, self.seed = code, key, seed
        self.numerical = numerical
        self.draw, self.start = Draw(seed, ""), 0
        self.compared: dict[tuple[Probe, str], bool] = {}
        self.inexact: set[Subject] = set()
        self.passed_over = False
        self.remarks: list[str] = []
        self._right: dict[Probe, set[str]] = {}  # the quantities that equalled the key's
        self._known: dict[Hashable, Any] = {}

    def begin(self, check_id: str, subject: Subject) -> None:
        """Get ready for a check."""
        self.draw, self.compared = Draw(self.seed, check_id), {}
        self.passed_over = False
        self.code.forget()
        self.once(("adapt", subject.partner), lambda: subject.partner.adapt(self))
        self.start = len(self.code.transcript.requests)

    def note(self, text: str) -> None:
        """Tell the student something that costs nothing."""
        self.code.notes.append(text)

    def pass_over(self) -> None:
        """Say that a fault seems to be that of the check which this one extends.

        It may hide a fault of this part's own, so this check runs again once that one is put right.
        """
        self.passed_over = True

    def once(self, question: Hashable, find_out: Callable[[], T]) -> T:
        """Find something out about this submission, unless an earlier check already has."""
        if question not in self._known:
            self._known[question] = find_out()
        return self._known[question]

    def readings(self, probe: Probe, seed: str = "") -> Readings:
        seed = seed or self.seed
        return self.once(("readings", probe, seed), lambda: probe.run(self.code, seed))

    def expect(self, probe: Probe, *quantities: str) -> None:
        """Fail unless these quantities, or else all that the probe reads, are right."""
        quantities = quantities or tuple(self.key.expected(probe, self.seed))
        fail_on([self.fault(probe, quantity) for quantity in quantities])

    def fault(self, probe: Probe, quantity: str) -> Failed | None:
        """How a quantity is wrong, with the mistake that it matches."""
        difference = self.difference(probe, quantity)
        return Failed(difference, *self.diagnose(probe, quantity)) if difference else None

    def difference(self, probe: Probe, quantity: str) -> Failed | None:
        """How a quantity differs from the reference's and from every right alternative's."""
        self.compared[probe, quantity] = True  # in case the code crashes
        found = self.once(("difference", probe, quantity), lambda: self._compare(probe, quantity))
        self.compared[probe, quantity] = found is not None
        return found

    def matches(self, probe: Probe, quantity: str, variant: Variant) -> bool:
        """Whether a quantity is what the variant gives, on this submission's own inputs."""
        yours = fingerprint(self.readings(probe).arrays()[quantity])
        known = self.key.fingerprints(probe, self.seed, variant.name)
        return same_fingerprint(yours, known.get(quantity))

    def diagnose(self, probe: Probe, quantity: str, after: Sequence[Variant] = ()) -> list[str]:
        """The id of the one mistake that a quantity matches, if there is just one."""
        ids = {variant.id for variant in self.suspects(probe, quantity, after)}
        return list(ids) if len(ids) == 1 else []

    def suspects(self, probe: Probe, quantity: str, after: Sequence[Variant] = ()) -> list[Variant]:
        """The mistakes that give a quantity's numbers, alone or on top of one already known.

        Of several, those that give the most other quantities' numbers too. Two unknown mistakes
        are never tried together, since some pair often gives the numbers of a third.

        This runs the probe again on the public inputs, for which the mistakes' numbers are worked
        out only once.
        """
        bases = [(), *((variant,) for variant in after)]
        arrays = self.readings(probe, PUBLIC_SEED).arrays()
        yours = {name: fingerprint(group) for name, group in arrays.items()}

        def fit(variants: tuple[Variant, ...]) -> int:
            known = self.key.fingerprints(probe, PUBLIC_SEED, *(v.name for v in variants))
            if not same_fingerprint(yours[quantity], known.get(quantity)):
                return 0
            return sum(same_fingerprint(yours[name], known.get(name)) for name in yours)

        if quantity not in yours or any(map(fit, bases)):
            return []
        fits = {v: max(fit((*base, v)) for base in bases) for v in self.key.mistakes(probe)}
        best = max(fits.values(), default=0)
        return [each for each in fits if fits[each] == best > 0]

    def is_inexact(self, subject: Subject) -> bool:
        """Whether its right results differ from the reference's in a way that may break a caller.

        That is in their last digits, or in their type, as floats do that are to serve as indices.
        """
        return subject in self.inexact or any(
            self._differs_in_type(probe) for probe in self._right if probe.subject is subject
        )

    def _differs_in_type(self, probe: Probe) -> bool:
        yours, expected = self.readings(probe).by_quantity, self.key.expected(probe, self.seed)
        right = self._right[probe]
        if any(r.form for name in right for r in yours[name]) and (ours := self.key.reference()):
            code = Code(ours, ours.submission)
            with np.errstate(all="ignore"):
                theirs = self.once(("reference", probe), lambda: probe.run(code, self.seed))
            pairs = (p for n in right for p in zip(yours[n], theirs.by_quantity[n], strict=False))
            return any(one.form != other.form for one, other in pairs)
        # A handout's key tells only whole numbers from floats.
        arrays = (pair for n in right for pair in zip(yours[n], expected[n], strict=False))
        return any(is_whole(reading.value) != is_whole(array) for reading, array in arrays)

    def _compare(self, probe: Probe, quantity: str) -> Failed | None:
        readings = self.readings(probe)
        if readings.interruption and quantity not in readings.by_quantity:
            raise readings.interruption
        expected = self.key.expected(probe, self.seed)[quantity]
        yours = readings.of(quantity, len(expected))
        ratios = error_ratios([reading.value for reading in yours], expected)
        if max(ratios) <= 1:
            self._right.setdefault(probe, set()).add(quantity)
            if max(ratios) > EXACT:
                self.inexact.add(probe.subject)
            return None
        for variant in self.key.conventions(probe):
            if self.matches(probe, quantity, variant):
                if wording := self.key.wording(variant.id):
                    self.note(wording[1])
                return None
        first = next(i for i, ratio in enumerate(ratios) if ratio > 1)
        reading = yours[first]
        fault = Failed(describe(reading.label, reading.value, expected[first]), tried=reading.tried)
        fault.comparison = probe, quantity
        return fault
