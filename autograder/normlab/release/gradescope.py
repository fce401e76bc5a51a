"""The autograder zip for Gradescope: engine, course, kit, secret seed and two scripts."""

import json
import re
import secrets
from importlib.metadata import requires
from pathlib import Path

from ..course import Course
from ..files import require_own_zip, write_zip
from ..kit import pip_arguments
from . import engine, handout
from .hosted import SECRET

SCRIPTS = {"setup.sh": "setup.sh", "run_autograder": "run_autograder.sh"}
OWN_MEMORY_MB = 256  # for the judge, and for Python and numpy in the worker
TORCH_MB = 384  # more, for torch in both


def write(target: Path, course: Course, seed: int | None) -> str:
    """Write the zip, and return some lines for the user."""
    require_own_zip(target, "an autograder", lambda archive: SECRET in archive.namelist())
    files = handout.kit_files(course) | engine.kit_folder(course.kit.solutions, "**/*")
    files |= engine.files("gradescope", course)
    secret = secrets.randbits(128) if seed is None else seed
    libraries = [*dict.fromkeys([*course.kit.declared_libraries, *course.kit.libraries])]
    installs = "".join(f"{line}\n" for line in pip_arguments(libraries))
    texts = {
        SECRET: json.dumps({"format": 1, "secret": secret}),
        "requirements.txt": f"{_requirement('numpy')}\n",
        "libraries.txt": re.sub("^torch ", f"{_requirement('torch')} ", installs),
    }
    memory_mb = course.limits.memory_mb + OWN_MEMORY_MB + (TORCH_MB if "torch" in libraries else 0)
    for name, script in SCRIPTS.items():
        texts[name] = Path(__file__).with_name(script).read_text(encoding="utf-8")
    write_zip(target, files | {name: text.encode() for name, text in texts.items()})
    return (
        f"Wrote {target}. It holds the solutions, so keep it from students.\n"
        f"Upload it to Gradescope, set Autograder Points to {course.max_score}, and give the "
        f"container {memory_mb} MB or more."
    )


def _requirement(name: str) -> str:
    """A package's name, with the versions that normlab declares for it."""
    lines = (line for line in requires("normlab") or [] if line.startswith(name))
    return next(lines, name).partition(";")[0].replace(" ", "")
