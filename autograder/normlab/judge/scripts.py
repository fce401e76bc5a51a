"""Record what a course's checks ask of the reference. See judge/prefetch.py."""

from functools import lru_cache

from ..kit.check import Check
from ..kit.code import Code
from ..kit.key import Key
from ..kit.parts import Part
from ..kit.trial import Trial
from ..worker.protocol import Call, Repeat, Request, Signature
from .prefetch import Script, Step, record


@lru_cache(maxsize=16)
def scripts(
    key: Key, parts: tuple[Part, ...], seed: str, paths: tuple[tuple[str, str], ...]
) -> list[Script]:
    """A script for each part, for students who have each definition in the file at these paths."""
    return [
        Script([[_moved(requests, dict(paths)) for requests in check] for check in part if check])
        for part in _requests(key, parts, seed)
    ]


@lru_cache(maxsize=4)
def _requests(key: Key, parts: tuple[Part, ...], seed: str) -> list[list[list[list[Request]]]]:
    """For each part and each check, its messages. Sampling takes too long to do ahead."""
    if (reference := key.reference()) is None:
        return []
    trial = Trial(Code(reference, reference.submission), key, seed)
    sent = trial.code.transcript.messages

    def messages(part: Part, check: Check) -> list[list[Request]]:
        start = len(sent)
        check.verdict(trial, part.check_id(check))
        is_slow = any(isinstance(each, Repeat) for message in sent[start:] for each in message)
        return [] if is_slow else sent[start:]

    return [[messages(part, check) for check in part.checks] for part in parts]


def _moved(requests: list[Request], paths: dict[str, str]) -> Step:
    return record(
        [
            request._replace(file=paths.get(request.name, request.file))
            if isinstance(request, Call | Signature)
            else request
            for request in requests
        ]
    )
