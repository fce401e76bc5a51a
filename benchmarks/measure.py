"""What a command costs, with every process that it starts."""

import contextlib
import os
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

# Spare BLAS threads would only add to every grader's CPU time.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
NORMLAB = Path(sys.executable).with_name("normlab")
PATH = os.pathsep.join([str(NORMLAB.parent), os.environ["PATH"]])


@dataclass(frozen=True)
class Cost:
    """Seconds of CPU and of waiting, and the peak of the summed PSS in MB."""

    cpu: float = 0
    wall: float = 0
    memory: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.cpu + other.cpu, self.wall + other.wall, max(self.memory, other.memory))


def run(
    command: Sequence[str | Path],
    cwd: Path | None = None,
    check: bool = True,
    watch_memory: bool = False,
    interval: float = 0.5,
    **variables: str,
) -> Cost:
    before, start, memory = _children_cpu(), time.perf_counter(), 0.0
    environment = os.environ | ONE_THREAD | {"PATH": PATH} | variables
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # users have their bytecode cached
    silent = subprocess.DEVNULL
    with psutil.Popen(command, cwd=cwd, env=environment, stdout=silent, stderr=silent) as process:
        while watch_memory and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                memory = max(memory, sum(each.memory_full_info().pss for each in family) / 1e6)
            time.sleep(interval)
    if check and process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(_children_cpu() - before, time.perf_counter() - start, memory)


def show(what: str, value: float, unit: str, remark: str = "") -> None:
    print(f"{what:46}{value:9.2f} {unit:3} {remark}", flush=True)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
