"""Run a check on the public inputs, and recognise each of its calls."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..kit.check import Check
from ..kit.code import Code
from ..kit.draw import PUBLIC_SEED
from ..kit.key import Key
from ..kit.trial import Trial
from ..kit.verdicts import Verdict
from ..worker.protocol import Call, Method, Ref, Request

MAX_CALLS = 48  # of one check that are looked at


class PublicRun(NamedTuple):
    """One run of a check on the public inputs, with nothing remembered from other checks.

    Attributes:
        replies: those of its transcript that the check itself asked for.
    """

    trial: Trial
    verdict: Verdict | None
    replies: list[tuple[int, object]]

    def chain(self, position: int) -> list[Request]:
        return self.trial.code.transcript.chain(position)


def public_run(id: str, check: Check, code: Code, key: Key) -> PublicRun:
    trial = Trial(code, key, PUBLIC_SEED)
    verdict = check.verdict(trial, id)
    replies = [pair for pair in code.transcript.replies.items() if pair[0] >= trial.start]
    return PublicRun(trial, verdict, replies)


def digest(chain: Sequence[Request]) -> str:
    """The same for the same calls on the same numbers, however the code wants those arranged."""
    whole = hashlib.blake2b(digest_size=8)
    for request in chain:
        if isinstance(request, Call | Method):
            # One constructor takes an option as a name, and another as a flag.
            options = [True if isinstance(v, str) else v for v in request.kwargs.values()]
            parts = _contents([request.name, request.args, options])
        else:
            parts = _contents([type(request).__name__, *request])
        whole.update(b"".join(sorted(parts)))
    return whole.hexdigest()


def _contents(value: object) -> Iterator[bytes]:
    if isinstance(value, np.ndarray):
        yield value.astype(np.float32).tobytes()  # an earlier result may have been passed back
    elif isinstance(value, Ref):
        yield repr(value.path).encode()
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _contents(item)
    else:
        yield str(value).encode()
