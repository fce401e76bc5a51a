"""What students receive: the stubs, lessons, data and a self-check that holds only numbers."""

import hashlib
import json
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from string import Template
from zipfile import ZipFile

from .. import edition
from ..course import Course
from ..course.questions import questions
from ..errors import UserError
from ..files import PARTIAL, require_own_zip, write_atomic, write_zip
from ..judge.scoring import hidden_points
from ..kit import hidden, pip_arguments
from ..reports.text import counted
from ..stubs import stubs
from . import engine
from .answer_key import answer_key
from .leaks import finished_methods, refuse_checked_methods, refuse_earning_stubs, refuse_solutions
from .lessons import encoded, lessons
from .soundness import require_fitting_settings, require_sound

MANIFEST = "normlab/manifest.json"
KEY = f"normlab/{edition.KEY.name}"

# What goes out from each of a kit's folders, besides stubs, lessons and the checks' code.
# A notebook's export or a backup may hold solutions, so only data/ takes files of any type.
CARRIED = {
    "assignment": ("**/*.py",),
    "checks": ("**/*.npz", "**/*.npy"),
    "data": ("**/*",),
    "notebooks": ("**/*.py", "**/*.png", "**/*.jpg", "**/*.jpeg", "**/*.svg", "**/*.gif"),
}


def write(out: Path, course: Course, jobs: int = 1) -> str:
    """Write the folder, and its zip beside it. Return some lines for the user."""
    name = out.resolve().name
    archive = out.resolve().with_name(f"{name}.zip")
    if any(out.resolve().is_relative_to(course.kit.root / folder) for folder in CARRIED):
        raise UserError(f"{out} is in one of the kit's own folders. Choose another --out.")
    require_own_zip(archive, "a handout", _is_handout)
    files = kit_files(course) | engine.files("handout", course)
    files |= hidden.handout_files(course.kit.parts.values())
    shortcut = Path(__file__).with_name("shortcut.py").read_bytes()
    files |= {"assignment/normlab.py": shortcut, "notebooks/normlab.py": shortcut}
    manifest = json.loads((out / MANIFEST).read_bytes()) if (out / MANIFEST).exists() else {}
    earlier = _earlier_files(out, set(manifest.get("sha256", ())))
    inputs = _key_inputs(course, files)
    has_key = manifest.get("key") == inputs and out / KEY in earlier
    if not has_key:
        offered = [*course.parts, *course.practice, *course.given]
        require_sound(course, offered)
        require_fitting_settings(course, offered)
    finished = finished_methods(course)
    refuse_earning_stubs(course, finished)
    refuse_checked_methods(course, finished)
    files[KEY] = (out / KEY).read_bytes() if has_key else answer_key(course, jobs)
    digests = [_digest(data) for data in files.values()]
    # The manifest comes first, so that the next run knows every file if this run is cut short.
    files = {MANIFEST: json.dumps({"format": 1, "sha256": digests, "key": inputs}).encode()} | files
    write_zip(archive, {f"{name}/{path}": data for path, data in files.items()})
    for stale in earlier:
        stale.unlink()
    for path, data in files.items():
        write_atomic(out / path, data)
    lines = [f"Wrote {out}, for {course.max_score} points of code. Give students {archive}"]
    if finished:
        lines.append(f"Students get these methods finished: {', '.join(finished)}.")
    if behind := _left_behind(course, files):
        lines.append(f"Left behind: {', '.join(behind)}. If students need one, put it in data/.")
    return "\n".join(lines)


def kit_files(course: Course) -> dict[str, bytes]:
    """What the handout takes from the kit, and its README."""
    files: dict[str, bytes] = {}
    for folder, patterns in CARRIED.items():
        files |= engine.kit_folder(course.kit.root / folder, *patterns)
    files |= {f"checks/{name}": path.read_bytes() for name, path in course.kit.check_files.items()}
    for name in course.kit.files:  # The stubs on disk may be stale, or filled in.
        files.pop(f"assignment/{name}", None)
    files |= {f"assignment/{name}": text.encode() for name, text in stubs(course).items()}
    texts = {path: data.decode(errors="replace") for path, data in files.items()}
    notebooks = {f"notebooks/{name}": notebook for name, notebook in lessons(course).items()}
    for path, notebook in notebooks.items():
        files[path] = encoded(notebook)
        texts[path] = "\n".join(cell["source"] for cell in notebook["cells"])
    refuse_solutions(texts, course)
    return files | {"README.md": _readme(course, min(notebooks, default=".")).encode()}


def _key_inputs(course: Course, files: dict[str, bytes]) -> str:
    """A digest of all that the key depends on. Titles, points and lessons are not among it."""
    ignored = ("notebooks/", "README.md", f"normlab/{edition.COURSE.name}")
    inputs = {path: data for path, data in files.items() if not path.startswith(ignored)}
    inputs |= engine.kit_folder(course.kit.solutions, "**/*")
    digests = [(path, _digest(data)) for path, data in sorted(inputs.items())]
    return _digest(json.dumps([digests, course.left_out, course.settings]).encode())


def _left_behind(course: Course, files: dict[str, bytes]) -> list[str]:
    """The files in the kit's public folders that the handout omits because of their type."""
    found = [path for name in CARRIED for path in engine.kit_folder(course.kit.root / name, "**/*")]
    # These are omitted for other reasons, such as a part that is left out.
    known = [f"notebooks/{path.name}" for path in course.kit.notebooks.glob("*.ipynb")]
    known += [f"assignment/{name}" for name in course.kit.files]
    known += engine.kit_folder(course.kit.checks, "**/*.py")
    return [path for path in found if path not in files and path not in known]


def _readme(course: Course, first: str) -> str:
    """`first` is the path of the notebook that students start with."""
    parts = course.kit.parts
    rows = []
    for name, worth in course.parts.items():
        cell = f"{worth:g}, as a bonus" if name in course.bonus else f"{worth:g}"
        if held := hidden_points(parts[name], worth):
            cell += f", with {held:g} in hidden checks"
        rows.append(f"|{parts[name].title}|`{name}`|{cell}|")
    for name, worth in course.questions.items():
        title = questions(course.kit.notebooks)[name].title
        rows.append(f"|Written answer: {title}|`{name}`|{worth:g}|")
    has_hidden = any(hidden_points(parts[name], 1) for name in course.parts)
    attempts = ""
    if limit := course.max_attempts:
        attempts = f" Gradescope grades only your first {counted(limit, 'submission')}."
    libraries = course.kit.declared_libraries
    template = Template(Path(__file__).with_name("handout.md").read_text(encoding="utf-8"))
    return template.substitute(
        vars(course.limits),
        title=course.title,
        due=f"**Due {_in_words(course.due)}.** " if course.due else "",
        first=first,
        installs="".join(
            f"\n    python -m pip install {each}" for each in pip_arguments(libraries)
        ),
        libraries=", ".join(["numpy", *libraries]),
        hidden=" and the hidden ones" if has_hidden else "",
        attempts=attempts,
        points="\n".join(rows),
    )


def _in_words(due: str) -> str:
    """Spell out a date or time in ISO form. Any other text stays as it is."""
    with suppress(ValueError):
        day = date.fromisoformat(due)
        return f"{day:%A} {day.day} {day:%B %Y}"
    with suppress(ValueError):
        time = datetime.fromisoformat(due)
        return f"{time:%A} {time.day} {time:%B %Y, %H:%M %Z}".strip()
    return due.rstrip(".")


def _is_handout(archive: ZipFile) -> bool:
    return any(name.partition("/")[2] == MANIFEST for name in archive.namelist())


def _earlier_files(out: Path, ours: set[str]) -> list[Path]:
    """The files in `out`. Raise UserError unless each has one of these digests."""
    found = []
    for path in out.rglob("*"):
        if not path.is_file() or path == out / MANIFEST or path.name == ".DS_Store":
            continue
        if path.suffix not in (".pyc", PARTIAL) and _digest(path.read_bytes()) not in ours:
            raise UserError(f"{path} is not from a handout, or was edited. Choose another --out.")
        found.append(path)
    return found


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
