"""The instructor's key. It gets its numbers by running the reference and the catalogue."""

import warnings
from collections.abc import Collection, Iterator
from functools import cache, lru_cache

import numpy as np

from .. import catalogue
from ..kit import Kit
from ..kit.code import Code
from ..kit.compare import fingerprint, same_fingerprint
from ..kit.draw import PUBLIC_SEED
from ..kit.key import Arrays, Fingerprints, Variant
from ..kit.probe import Probe
from ..kit.subject import Subject
from ..source.calls import top_level
from ..worker.edge import fixed_draws
from ..worker.loader import Package
from .backends import InProcess


class LiveKey:
    """Numbers are worked out once for a seed, and serve every submission that meets it.

    Attributes:
        probes: those that have been asked about.
    """

    def __init__(self, kit: Kit) -> None:
        kit.require_current()
        kit.require_libraries()
        self.probes: set[Probe] = set()
        self.catalogue = catalogue.load(kit.root)
        self._packages, self._libraries = kit.layout.packages, kit.libraries
        self._expected = lru_cache(maxsize=1024)(self._run)
        self._public_fingerprints = cache(self._fingerprints)
        self._secret_fingerprints = lru_cache(maxsize=1024)(self._fingerprints)
        self._variants = cache(self._select)
        self._package = lru_cache(maxsize=1024)(self._changed_reference)

    def expected(self, probe: Probe, seed: str, *variants: str) -> Arrays:
        self.probes.add(probe)
        return self._expected(probe, seed, variants)

    def mistakes(self, probe: Probe) -> list[Variant]:
        return self._variants(probe, "mistake")

    def conventions(self, probe: Probe) -> list[Variant]:
        return self._variants(probe, "convention")

    def fingerprints(self, probe: Probe, seed: str, *variants: str) -> Fingerprints:
        work_out = self._public_fingerprints if seed == PUBLIC_SEED else self._secret_fingerprints
        return work_out(probe, seed, variants)

    def wording(self, id: str) -> tuple[str, str] | None:
        change = self.catalogue.changes.get(id)
        return (change.summary, change.hint) if change else None

    def reference(self) -> InProcess:
        return InProcess(self._package(()))

    def right_solutions(self, definitions: Collection[str]) -> Iterator[InProcess]:
        catalogue = self.catalogue
        within = catalogue.reach(*map(top_level, definitions))
        yield InProcess.watched(catalogue.reference, self._packages, self._libraries)
        for name, form in catalogue.forms.items():
            if form.change.kind == "style" and within & form.definitions:
                yield InProcess.watched(catalogue.sources(name), self._packages, self._libraries)

    def truth(self, call: str) -> None:
        return None

    def _run(self, probe: Probe, seed: str, variants: tuple[str, ...]) -> Arrays:
        backend = InProcess(self._package(variants))
        with np.errstate(all="ignore"), warnings.catch_warnings(), fixed_draws():
            warnings.simplefilter("ignore")
            readings = probe.run(Code(backend, backend.submission), seed)
        if readings.interruption and not variants:
            raise RuntimeError(f"the reference fails {probe.name}: {readings.interruption.message}")
        return readings.arrays()

    def _fingerprints(self, probe: Probe, seed: str, variants: tuple[str, ...]) -> Fingerprints:
        return {k: fingerprint(arrays) for k, arrays in self._run(probe, seed, variants).items()}

    def _select(self, probe: Probe, kind: str) -> list[Variant]:
        """The changes that show in this probe, and not already in the one that it builds on."""
        within = self._definitions(probe.subject, own_only=kind == "mistake")
        return [
            Variant(name, form.change.id)
            for name, form in self.catalogue.forms.items()
            if form.change.kind == kind
            and not within.isdisjoint(form.definitions)
            and not (probe.builds_on and self._shows(probe.builds_on, name))
            and self._shows(probe, name)
        ]

    def _definitions(self, subject: Subject, own_only: bool) -> frozenset[str]:
        """What the reference runs for a subject. A mistake in what it uses is named there."""

        def reach(name: str) -> frozenset[str]:
            return self.catalogue.reach(top_level(name))

        own = reach(subject.name) | reach(subject.partner.name)
        if not own_only:
            return own.union(*(reach(each.name) for each in subject.uses))
        return frozenset([top_level(subject.name)]) if subject.uses else own

    def _shows(self, probe: Probe, variant: str) -> bool:
        right = self.fingerprints(probe, PUBLIC_SEED)
        changed = self.fingerprints(probe, PUBLIC_SEED, variant)
        return not all(same_fingerprint(changed[k], right[k]) for k in changed if k in right)

    def _changed_reference(self, variants: tuple[str, ...]) -> Package:
        """Only the definitions that change are compiled again."""
        rewritten = self.catalogue.rewritten(*variants)

        def amend(namespace: dict[str, object]) -> None:
            for name, code in rewritten.items():
                if getattr(namespace.get(name), "__module__", None) == namespace["__name__"]:
                    exec(code, namespace)

        return Package(self.catalogue.reference, self._packages, amend, libraries=self._libraries)
