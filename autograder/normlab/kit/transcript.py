"""What was asked of some code, and what it replied."""

from collections.abc import Callable, Iterator, Sequence

from ..worker.protocol import Call, Get, Method, Outline, Ref, Request, Set
from .verdicts import Verdict

# backend(activity, file, requests) has code perform the requests, and returns the replies. Time is
# charged to the activity. If the code raises, so does the backend, with a Verdict.
Backend = Callable[[str, str, list[Request]], Sequence[object]]


class Transcript:
    """Passes requests on to a backend, and keeps them.

    Attributes:
        requests: in the order in which they were sent.
        replies: by the position of each request that has a result. A Verdict, if the code raised.
    """

    def __init__(self, backend: Backend) -> None:
        self.requests: list[Request] = []
        self.replies: dict[int, object] = {}
        self._backend = backend

    def send(self, activity: str, file: str, requests: list[Request]) -> Sequence[object]:
        start = len(self.requests)
        self.requests += requests
        try:
            replies = self._backend(activity, file, requests)
        except Verdict as verdict:
            self.replies[len(self.requests) - 1] = verdict
            raise
        for position, reply in enumerate(replies, start):
            if isinstance(self.requests[position], Call | Method | Get | Outline):
                self.replies[position] = reply
        return replies

    def chain(self, position: int) -> list[Request]:
        """A request, after all those that made or changed the objects that it refers to."""
        chain = [self.requests[position]]
        slots = set(_slots(chain[0]))
        for request in reversed(self.requests[:position]):
            makes = isinstance(request, Call | Method) and request.slot in slots
            changes = isinstance(request, Method | Set) and request.target.slot in slots
            if makes or changes:
                chain.insert(0, request)
                slots.update(_slots(request))
        return chain


def _slots(value: object) -> Iterator[int]:
    if isinstance(value, Ref):
        yield value.slot
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _slots(item)
