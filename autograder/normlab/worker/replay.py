"""Run recorded requests again: to see which functions run, to trace them, or to try edits.

Nothing here knows what the right answer is. The judge gets summaries, and compares them itself.
"""

import contextlib
import sys
import traceback
from collections.abc import Sequence
from functools import cache
from types import CodeType, FrameType
from typing import Any

import numpy as np

from .edge import fixed_draws, seed_draws
from .patch import Patcher
from .protocol import Patched, Replay, Request, Screen, Trace, Visit
from .runner import Runner
from .summary import ABSENT, RAISED, leaves, summarise
from .tracer import Hook, Nudge, OutOfSteps, Tracer

MAX_STEPS = 200_000
MAX_NUDGES = 48
NUDGE = 1e-5  # as a fraction of the largest entry


class Replayer:
    """A Runner that can also patch its package, and replay requests on it."""

    def __init__(self, runner: Runner) -> None:
        self.package, self._perform, self._edge = runner.package, runner.perform, runner.edge
        self._patcher = Patcher(runner.package)
        self._raised = ""  # the kind of the last exception in a replay

    def perform(self, requests: Sequence[Request | Replay]) -> list[object]:
        """Answer one message. No patch outlasts it."""
        try:
            return [self._answer(request) for request in requests]
        finally:
            self._patcher.apply(())

    def _answer(self, request: Request | Replay) -> object:
        if not isinstance(request, Replay):
            return self._perform(request)
        if isinstance(request, Patched):
            self._patcher.apply(request.patches)
            return None
        with fixed_draws():
            if isinstance(request, Visit):
                return self._visit(request)
            return self._trace(request) if isinstance(request, Trace) else self._screen(request)

    def _visit(self, request: Visit) -> list[tuple[str, int]]:
        """Where each function that runs begins, leaving out all beneath a trusted function."""
        begins: dict[tuple[str, int], None] = {}

        def on_call(frame: FrameType, event: str, argument: object) -> None:
            if (code := frame.f_code).co_filename in request.paths:
                callers = [each.f_code for each, _ in traceback.walk_stack(frame)]
                names = [full_name(each) for each in callers if each.co_filename in request.paths]
                # A trusted class covers its methods, unless the request itself is for one of them.
                classes = {name.partition(".")[0] for name in names} - {names[-1].partition(".")[0]}
                if trusted.isdisjoint([*(each.co_name for each in callers), *names, *classes]):
                    begins[code.co_filename, code.co_firstlineno] = None

        @cache
        def full_name(code: CodeType) -> str:
            found = self._patcher.functions(code.co_filename, code.co_firstlineno)
            return found[0].__qualname__ if found else code.co_name

        trusted, before = set(request.trusted), sys.gettrace()
        sys.settrace(on_call)
        try:
            self._run(request.requests, Hook(MAX_STEPS))
        finally:
            sys.settrace(before)
        return [begin for begin in begins if self._patcher.functions(*begin)]

    def _trace(self, request: Trace) -> dict[str, object]:
        tracer = Tracer(MAX_STEPS, request.swaps)
        *before, last = request.requests
        self._run(before, tracer)
        in_forward = [site for site, count in tracer.arrays.items() if count == 1]
        results = leaves(self._run([last], tracer, reseed=False))
        tracer.finish()
        slopes = []
        if request.douts and not tracer.full:
            for site in in_forward[:MAX_NUDGES]:
                with contextlib.suppress(KeyError, ValueError, ZeroDivisionError):
                    slopes.append((site, *self._slope(before, request.douts, site)))
        return {
            "steps": tracer.steps,
            "ran": list(tracer.ran),
            "entry": tracer.entry,
            "kinds": list(tracer.kinds.items()),
            "has_tensors": tracer.has_tensors,
            "has_graph": tracer.has_graph,
            "full": tracer.full,
            "sites": tracer.sites,
            "sources": tracer.sources,
            "summaries": np.array(tracer.summaries, float),
            "shapes": [np.shape(value) for value in tracer.values],
            "values": [v if np.size(v) <= request.largest else None for v in tracer.values],
            "assignments": [(*pair, turn) for pair, turn in tracer.assignments.items()],
            "results": {path: tracer.find(value) for path, value in results.items()},
            "slopes": slopes,
        }

    def _screen(self, request: Screen) -> list[np.ndarray | None]:
        """For each experiment, the summaries of the last reply's leaves, or None if it crashed."""
        outcomes: list[np.ndarray | None] = []
        for candidate, swaps in enumerate(request.experiments):
            reply = self._run(request.requests, Hook(request.max_steps, candidate, swaps))
            found = leaves(reply) if reply is not None else {RAISED + self._raised: 1.0}
            rows = [summarise(found[path]) if path in found else ABSENT for path in request.leaves]
            is_crash = reply is None and found.keys().isdisjoint(request.leaves)
            outcomes.append(None if is_crash else np.array(rows, float))
        return outcomes

    def _slope(
        self, forward: Sequence[Request], douts: Sequence[np.ndarray], site: int
    ) -> tuple[float, float]:
        """The form of the array at a site, and how fast sum(out * dout) changes as it moves."""
        totals = []
        for fraction in (NUDGE, -NUDGE):
            nudge = Nudge(MAX_STEPS, site, fraction)
            outs = leaves(self._run(forward, nudge))
            totals.append(sum(float(np.vdot(outs[f"/value/{i}"], d)) for i, d in enumerate(douts)))
        return nudge.form, (totals[1] - totals[0]) / (2 * nudge.distance)

    def _run(self, requests: Sequence[Request], hook: Hook, reseed: bool = True) -> Any:
        """The reply to the last request, or None after a crash."""
        hook.edge = self._edge
        self._patcher.hook(hook)
        if reseed:
            seed_draws(0)
        reply = None
        try:
            for request in requests:
                hook.is_starting = True
                reply = self._perform(request)
        except (Exception, OutOfSteps, SystemExit) as error:
            self._raised = type(error).__name__
            return None
        return reply
