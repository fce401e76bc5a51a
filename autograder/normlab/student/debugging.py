"""Run a failing case again in the student's own process, where print and pdb work.

The check first runs in silence, to find the calls that go wrong on the smallest numbers that show
the fault. Then only those calls run again, aloud. None of this is confined.
"""

import bdb
import contextlib
import inspect
import io
import linecache
import os
import pdb
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import Any
from unittest.mock import patch

import numpy as np

from .. import intake
from ..course import Course
from ..diagnosis.diagnoser import Diagnoser, Inquiry
from ..diagnosis.finding import TracedStep
from ..judge import default_key
from ..judge.backends import InProcess
from ..kit.check import Check
from ..kit.code import Code
from ..kit.compare import describe, error_ratios
from ..kit.draw import PLAIN_SEED, PUBLIC_SEED, Draw
from ..kit.probe import Probe
from ..kit.transcript import Backend, Transcript
from ..kit.trial import Trial
from ..kit.verdicts import Failed, Verdict
from ..reports import text
from ..reports.losses import Loss
from ..result import CheckResult, Result
from ..submission import Submission
from ..worker.edge import arrays_in
from ..worker.loader import Package
from ..worker.protocol import Call, Get, Method, Patch, Patched, Ref, Request, Set
from ..worker.runner import Runner

# For each method of a Graph that does more than look: a heading, and a name for its first argument.
GRAPH_WORDS = {
    "load": ("Then these are set, in the module of call {}:", ""),
    "backward": ("Then call {} is differentiated, with this gradient at each output:", "dout"),
    "set_gradients": ("Then the parameters of call {} get these gradients:", "grad"),
}


@dataclass(frozen=True)
class Case:
    """Some calls, and what there is to say of them afterwards.

    Attributes:
        requests: all that may bear on the last, such as an earlier call that spoils its cache.
        chain: those that the last cannot do without, by which the key knows it.
    """

    requests: Sequence[Request]
    chain: list[Request]
    finding: str
    small: bool

    @classmethod
    def of_last(cls, transcript: Transcript, finding: str, small: bool = True) -> "Case":
        log = transcript.requests
        return cls(
            _leading_to_last(log), transcript.chain(len(log) - 1) if log else [], finding, small
        )


def run(result: Result, course: Course, folder: Path) -> None:
    """Go through a case of the first failed check in the result for the code in a folder."""
    failed = next((check for check in result.checks if check.status == "failed"), None)
    if failed is None:
        waiting = [check for check in result.checks if check.status != "passed"]
        print(text.explanation(waiting[0]) if waiting else text.verdict(result))
        print("No check fails, so there is no case to go through.")
        return
    part = course.kit.parts[failed.part]
    check = next(check for check in part.checks if part.check_id(check) == failed.id)
    print(f"This check of {part.name} fails: {check.title}.", flush=True)
    if failed.error == "SyntaxError":
        print(f"Python cannot read this code, so mend that first.\n\n{text.explanation(failed)}")
        return
    submission = intake.load(folder, course)
    with _inside(folder):
        try:
            case = _find_case(failed.id, check, course, submission)
            if case is None:
                print(f"It does not fail when it runs here. It said:\n\n{text.explanation(failed)}")
            else:
                _go_through(case, course, submission)
                step = _faulty_step(failed, check, case, course, submission)
                if words := _at_the_fault(failed, step):
                    print(f"\n{words}")
        except bdb.BdbQuit:
            print("You left the debugger.")
        except KeyboardInterrupt as interrupt:
            print(f"Interrupted.\n{_your_frames(interrupt, submission)}")


def _find_case(id: str, check: Check, course: Course, submission: Submission) -> Case | None:
    with _silenced():
        trial, verdict = _attempt(id, check, course, submission, PUBLIC_SEED)
        if verdict is None:
            return None
        as_checked = Case.of_last(trial.code.transcript, verdict.message, small=False)
        differed = [pair for pair, differs in trial.compared.items() if differs]
        if own := [pair for pair in differed if pair[0].subject is check.subject]:
            seeds = (PLAIN_SEED, PUBLIC_SEED)
            cases = (_first_difference(trial, *pair, seed) for seed in seeds for pair in own)
            return next(filter(None, cases), as_checked)
        # This check needs no key: it compares the code with itself.
        small_trial, small_verdict = _attempt(id, check, course, submission, PLAIN_SEED)
        if small_verdict:
            return Case.of_last(small_trial.code.transcript, small_verdict.message)
        return as_checked


def _package(
    submission: Submission, course: Course, fallbacks: Mapping[str, object] | None = None
) -> Package:
    packages, libraries = course.kit.layout.packages, course.kit.libraries
    return Package(
        submission.sources, packages, fallbacks={**(fallbacks or {})}, libraries=libraries
    )


def _attempt(
    id: str, check: Check, course: Course, submission: Submission, seed: str
) -> tuple[Trial, Failed | None]:
    backend = InProcess(_package(submission, course))
    trial = Trial(Code(backend, submission, course.settings), default_key(course.kit), seed)
    verdict = check.verdict(trial, id)
    return trial, verdict if isinstance(verdict, Failed) else None


def _first_difference(trial: Trial, probe: Probe, quantity: str, seed: str) -> Case | None:
    """Run a probe as far as its first wrong reading of a quantity."""
    code, small = trial.code, seed == PLAIN_SEED
    expected = trial.key.expected(probe, seed)[quantity]
    yours = list(expected)  # Readings yet to come count as right.
    readings = probe.procedure(code, Draw(seed, probe.name), probe.subject, *probe.args)
    try:
        of_quantity = (reading for reading in readings if reading.quantity == quantity)
        for i, (reading, right) in enumerate(zip(of_quantity, expected, strict=False)):
            yours[i] = reading.value
            if error_ratios(yours, expected)[i] > 1:
                lines = [
                    f"Now compare {reading.label}:",
                    _assignment("   yours", reading.value),
                    _assignment("expected", right),
                    describe(reading.label, reading.value, right),
                ]
                return Case.of_last(code.transcript, "\n\n".join(lines), small)
    except Verdict as verdict:
        return Case.of_last(code.transcript, verdict.message, small)
    return None


def _leading_to_last(log: Sequence[Request]) -> list[Request]:
    """The last request, after those that made or may have changed the objects that it uses."""
    slots = set(_slots(log[-1])) if log else set()
    for request in reversed(log):
        if not slots.isdisjoint(_slots(request)):
            slots.update(_slots(request))
    return [request for request in log if not slots.isdisjoint(_slots(request))]


def _slots(value: object) -> Iterator[int]:
    """The slot that a request fills, and those that it refers to."""
    if isinstance(value, Ref | Call | Method):
        yield value.slot
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _slots(item)


def _go_through(case: Case, course: Course, submission: Submission) -> None:
    if case.small:
        print(
            "Here it is on small numbers. Put print() or breakpoint() in your code to look inside."
        )
    else:
        print("The fault does not show on small numbers, so these are the check's own.")
    fallbacks = {"breakpoint": lambda: pdb.Pdb().set_trace(sys._getframe(1))}
    runner = Runner(_package(submission, course, fallbacks))
    numbers: dict[int, int] = {}  # of the calls, by slot
    try:
        for request in case.requests:
            if isinstance(request, Call | Method) and not _asks_graph(request):
                numbers[request.slot] = len(numbers) + 1
            if words := _in_words(request, runner, numbers):
                print(f"\n{words}", flush=True)
            runner.perform(request)
    except bdb.BdbQuit:
        raise
    except (Exception, SystemExit) as error:
        if frames := _your_frames(error, submission):
            print(f"\n{frames}{''.join(traceback.format_exception_only(error))}")
            return
    print(f"\n{case.finding}")


def _faulty_step(
    failed: CheckResult, check: Check, case: Case, course: Course, submission: Submission
) -> TracedStep | None:
    """The first wrong value that the check's own line makes in a case, with the right one."""
    where = failed.where
    paths = [
        path for path in submission.sources if where and submission.own_name(path) == where.file
    ]
    if not (where and paths and case.chain):
        return None
    backend = InProcess(_package(submission, course))

    def connect(patches: Sequence[Patch]) -> Backend:
        first = [Patched(patches)]
        return lambda activity, file, requests: backend(activity, file, [*first, *requests])[1:]

    line, key = (paths[0], where.line), default_key(course.kit)
    inquiry = Inquiry(blamed={line})
    diagnoser = Diagnoser(
        failed.id, check, submission, course.settings, key, connect, inquiry=inquiry
    )
    try:
        with _silenced():
            finding = diagnoser.diagnose_call(case.chain)
    except Verdict:  # It crashes, and the traceback has been shown.
        return None
    if [place[:2] for place in finding.places] != [line]:
        return None
    own = (step for step in finding.steps if step.line == where.line)
    return next((s for s in own if s.yours is not None and s.expected is not None), None)


def _at_the_fault(failed: CheckResult, step: TracedStep | None) -> str:
    """The check's own line or lines, and then the values there if they are known."""
    loss = Loss([failed])
    code = [line for each in loss.suspects for line, faulty in text.excerpt(each) if faulty]
    if not code:
        return ""
    lines = ["\n".join([f"The check points to {text.places(loss)}:", *code])]
    if step is None:
        return text.paragraphs(
            [*lines, f"On the check's own numbers: {failed.finding}" if failed.finding else ""]
        )
    values = [_assignment("   yours", step.yours), _assignment("expected", step.expected)]
    return text.paragraphs([*lines, f"Compare {step.name} just after that line:", *values])


def _in_words(request: Request, runner: Runner, numbers: Mapping[int, int]) -> str:
    """A request with all its arguments. One that only looks at something gets no words."""

    def shown(value: object) -> object:
        if not isinstance(value, Ref):
            return value
        origin = "the cache from" if value.path[0] == "result" else "the same object as in"
        return _Words(f"{origin} call {numbers[value.slot]}")

    if isinstance(request, Set):
        holder = "".join(str(step) for step in request.target.path if str(step).startswith("."))
        call = numbers[request.target.slot]
        heading = f"Then these are set, in the {holder[1:] or 'object'} of call {call}:"
        values = {name.lstrip("."): value for name, value in request.values.items()}
    elif isinstance(request, Method) and _asks_graph(request):
        if request.name not in GRAPH_WORDS:
            return ""
        words, name = GRAPH_WORDS[request.name]
        heading, given = words.format(numbers[request.target.slot]), request.args[0]
        values = {**given} if isinstance(given, Mapping) else {name: given}
    elif isinstance(request, Call | Method):
        values = dict(zip(_parameters(request, runner), request.args, strict=False))
        values |= request.kwargs
        heading = f"Call {numbers[request.slot]}: {request.name}({', '.join(values)})"
    else:
        return ""
    lines = [_assignment(name, shown(value)) for name, value in values.items()]
    return "\n".join([heading, indent("\n".join(lines), "    ")]).rstrip()


def _asks_graph(request: Call | Method) -> bool:
    """Whether it is for the worker's Graph of a PyTorch call, and not for the student's object."""
    return isinstance(request, Method) and request.target.path == ("graph",)


def _parameters(request: Call | Method, runner: Runner) -> list[str]:
    """The student's own names for the positional arguments. Those in `*args` get their place."""
    function: Any = (
        runner.find(request.file, request.name)
        if isinstance(request, Call)
        else runner.perform(Get(request.target.at(f".{request.name}")))
    )
    if hasattr(function, "_backward_cls"):  # An autograd.Function is applied, and is not built.
        takes_ctx = "ctx" in inspect.signature(function.forward).parameters
        function = partial(function.forward, None) if takes_ctx else function.forward
    parameters = inspect.signature(function).parameters.values()
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return names + [f"argument {i + 1}" for i in range(len(names), len(request.args))]


class _Words(str):
    """Text that is shown without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _assignment(name: str, value: object) -> str:
    """`name = value`, with a table's rows under each other, and a dict's or a list's arrays too."""
    start = f"{name} = "
    if isinstance(value, dict | list) and arrays_in(value):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        return "\n".join(_assignment(f"{name}[{key!r}]", item) for key, item in pairs)
    if isinstance(value, np.ndarray):
        return start + np.array2string(
            value + 0,  # which makes -0.0 plain
            precision=6,
            separator=", ",
            prefix=start,
            threshold=200,
            max_line_width=96,
        )
    return start + (f"np.{value.__name__}" if isinstance(value, type) else repr(value))


def _your_frames(error: BaseException, submission: Submission) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    return "".join(traceback.format_list([f for f in frames if f.filename in submission.sources]))


@contextlib.contextmanager
def _inside(folder: Path) -> Iterator[None]:
    """The code goes by relative paths, and pdb and tracebacks must find its latest text."""
    before = Path.cwd()
    os.chdir(folder)
    linecache.checkcache()
    try:
        yield
    finally:
        os.chdir(before)


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        patch("pdb.set_trace"),
        np.errstate(all="ignore"),
    ):
        yield
