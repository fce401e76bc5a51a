"""A handout's key: a zip with a few messages for each probe, for the public inputs only."""

import zipfile
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..kit.key import Arrays, Fingerprints, Reference, Variant
from ..kit.probe import Probe
from ..worker import wire


class StoredKey:
    def __init__(self, path: Path) -> None:
        self._archive = zipfile.ZipFile(path)
        self._read = cache(self._read_entry)

    def expected(self, probe: Probe, seed: str, *variants: str) -> Arrays:
        stored = self._read("/".join((probe.name, seed, *variants)))
        return {quantity: list(map(np.asarray, group)) for quantity, group in stored.items()}

    def mistakes(self, probe: Probe) -> list[Variant]:
        return [Variant(*fields) for fields in self._read(f"{probe.name}/changes")["mistakes"]]

    def conventions(self, probe: Probe) -> list[Variant]:
        return [Variant(*fields) for fields in self._read(f"{probe.name}/changes")["conventions"]]

    def fingerprints(self, probe: Probe, seed: str, *variants: str) -> Fingerprints:
        group = "singles" if len(variants) < 2 else "doubles"
        return self._read(f"{probe.name}/{group}").get("+".join(variants), {})

    def wording(self, id: str) -> tuple[str, str] | None:
        return self._read("wording").get(id)

    def reference(self) -> None:
        return None

    def right_solutions(self, definitions: Collection[str]) -> list[Reference]:
        return []

    def truth(self, call: str) -> Any:
        try:
            return self._read(f"truths/{call}")
        except KeyError:
            return None

    def _read_entry(self, name: str) -> Any:
        with self._archive.open(name) as entry:
            return wire.decode(entry.read, trusted=True)
