"""Runs an experiment's arms on your latest code, once for each seed, on several cores."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from data.datasets import Splits

from .charts import Chart
from .student import Code, few_prints, load, remedy
from .training import Arm

Array = np.ndarray
# A run is called with your code, the data, an arm and a seed. It goes to another process by name,
# so it must be a function of a module, or a functools.partial of one.
Run = Callable[[Code, Splits, Any, int], Any]
Job = tuple[Arm, int]

SEEDS: Sequence[int] = (0, 1, 2)
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# With 1, runs stay in the notebook's own process, where print, pdb and profilers can see them.
PROCESSES = min(CORES, 4)


@dataclass
class Measured:
    """For each arm that ran, an array with a row per seed. `parts` are those that it ran on."""

    runs: dict[str, Array]
    parts: frozenset[str]

    def chart(
        self, title: str, xlabel: str, ylabel: str, x: list[Any], pick: Any = ..., log: str = ""
    ) -> Chart:
        """A chart of what each run returned, or of the entries that the index `pick` selects."""
        arms = {label: np.array([run[pick] for run in runs]) for label, runs in self.runs.items()}
        return Chart(title, xlabel, ylabel, x, arms, log, self.parts)


def measure(
    run: Run, data: Splits, arms: Mapping[str, Arm], changes: Sequence[dict[str, Any]] = ()
) -> Measured:
    """Call `run` for each arm and seed. An arm whose code is unwritten or raises is left out.

    With `changes`, each arm runs once with each of these settings, and gets a column for each.
    """
    variants = {
        label: [replace(arm, **change) for change in changes] or [arm]
        for label, arm in arms.items()
    }
    jobs = {label: [(arm, seed) for seed in SEEDS for arm in variants[label]] for label in arms}
    outcomes = _with_progress(run, data, [job for label in arms for job in jobs[label]])

    runs, left_out = {}, dict[str, list[str]]()
    for label in arms:
        results = [outcomes[job] for job in jobs[label]]
        if problems := [result for result in results if isinstance(result, str)]:
            left_out.setdefault(problems[0], []).append(f'"{label}"')
        else:
            runs[label] = np.array(np.split(np.array(results), len(SEEDS)) if changes else results)
    for problem, labels in left_out.items():
        print(f"To see {' and '.join(labels)}, first {problem}")
    return Measured(runs, frozenset(part for label in runs for part in arms[label].parts))


def _with_progress(run: Run, data: Splits, jobs: list[Job]) -> dict[Job, Array | str]:
    """The outcome of each job, with a line that counts them as they finish."""
    jobs = list(dict.fromkeys(jobs))
    outcomes: dict[Job, Array | str] = {}
    start = time.perf_counter()

    def report() -> None:
        bar = "#" * (20 * len(outcomes) // len(jobs))
        seconds = time.perf_counter() - start
        line = f"[{bar:.<20}] {len(outcomes)} of {len(jobs)} runs, {seconds:.0f} s"
        print(f"\r{line}", end="", flush=True)

    report()
    for job, outcome in (_in_parallel if PROCESSES > 1 else _in_turn)(run, data, jobs):
        outcomes[job] = outcome
        report()
    if all(isinstance(outcome, str) for outcome in outcomes.values()):
        print(f"\r{' ' * 50}\r", end="")  # Nothing ran, so the line would mislead.
    else:
        print()
    return outcomes


def _attempt(run: Run, mine: Code, data: Splits, job: Job) -> Array | str:
    """What the run measured, or what must be done before it can."""
    try:
        # A run that overflows is marked as diverged, so numpy need not warn of it too.
        with np.errstate(all="ignore"):
            return np.array(run(mine, data, *job), dtype=float)
    except (Exception, SystemExit) as error:
        return remedy(error)


def _in_turn(run: Run, data: Splits, jobs: list[Job]) -> Iterator[tuple[Job, Array | str]]:
    mine = load()
    with few_prints():
        for job in jobs:
            yield job, _attempt(run, mine, data, job)


def _in_parallel(run: Run, data: Splits, jobs: list[Job]) -> Iterator[tuple[Job, Array | str]]:
    """Uses new processes, since Windows cannot fork, and forking a notebook's kernel is unsafe."""
    load()  # This removes stale bytecode before they import your files.
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(PROCESSES, context, _start_process) as pool,
    ):
        for number, array in enumerate(array for split in data for array in split):
            np.save(Path(folder, f"{number}.npy"), array)
        try:
            futures = {pool.submit(_attempt_there, run, folder, job): job for job in jobs}
            for future in as_completed(futures):
                if isinstance(future.exception(), BrokenExecutor):
                    yield futures[future], "find out why Python crashed. Was it out of memory?"
                else:
                    yield futures[future], future.result()
        finally:  # After an interrupt, a run might never end by itself.
            for process in set(multiprocessing.active_children()) - others:
                process.terminate()


def _start_process() -> None:
    """Over thousands of steps, a forgotten print would flood the notebook, and pdb would hang."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The notebook's process handles interrupts.
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    os.environ["PYTHONBREAKPOINT"] = "0"
    threading.Thread(target=_end_with_the_notebook, daemon=True).start()


def _end_with_the_notebook() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _attempt_there(run: Run, folder: str, job: Job) -> Array | str:
    return _attempt(run, Code(), _shared_data(folder), job)


@cache
def _shared_data(folder: str) -> Splits:
    """The data, mapped from files so that all processes share one copy in memory."""
    arrays = [np.asarray(np.load(file, mmap_mode="c")) for file in sorted(Path(folder).iterdir())]
    return Splits(*zip(arrays[::2], arrays[1::2], strict=True))
