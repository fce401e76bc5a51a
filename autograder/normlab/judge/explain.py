"""Put an exception from student code into words, with its line and its likely cause."""

import builtins
import re
import sys
import unicodedata
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import Any

import numpy as np

from ..kit.autograd import IN_PLACE
from ..kit.inspection import progress
from ..kit.verdicts import Crashed, Unwritten, Verdict
from ..source.functions import Program
from ..submission import Submission
from ..worker.loader import FOREIGN
from ..worker.protocol import Error, Frame

OTHER_NUMPY = (
    "This works under some versions of numpy, but not under the one here. Where you use an array"
    " of one number as that number, take it out with .item()."
)
NO_TERMINAL = "Nobody is there to answer input() or a debugger. Take it out."
STARTERS_END = "'NoneType' object has no attribute 'astype'"  # how some starters' stubs end
CONFLICT = (
    "Line {} is a merge-conflict marker, left by git. Keep one of the two versions, and delete the"
    " <<<<<<<, ======= and >>>>>>> lines."
)
STRANGE = (
    "Line {} has {} (U+{:04X}) at column {}, which Python refuses. Such characters come with text"
    " that is pasted from a web page or a PDF. Type the line again."
)
# The first group is a character outside ASCII that is in no string and no comment.
OUTSIDE_TEXT = re.compile(r"""'[^']*'|"[^"]*"|#.*|([^\t\f -~])""")
PYTHON_2 = ("xrange", "unicode", "raw_input", "reduce", "long", "cmp")
MAX_IMPORTS = 50  # that are followed, since files may import each other
STAR_IMPORT = re.compile(r"(?m)^[ \t]*from +([\w.]+) +import +\*")
WRONG_ARGUMENTS = re.compile(r"unexpected keyword argument|positional arguments?( but|:)")
AS_THE_STUBS = "Keep the names and the order of the parameters as the stubs have them."
# A whole cache, and not something that is made from one, such as cache[0].shape.
UNPACKS_CACHE = re.compile(r"= *([\w.]*cache\w*|[\w.]*caches\[[^][]*\]) *(#|$)")
CAUSES = {
    r"Missing parentheses in call|multiple exception types must|name '(xrange|unicode|raw_input)'"
    r"|attribute '(iteritems|iterkeys|itervalues|has_key)'|: (past|future)\b.* not available": (
        "This is Python 2 code. The grader runs Python 3, which has print(...), range and items()."
    ),
    r"module 'numpy' has no attribute '(float|int|object|asscalar)'"
    r"|removed in the NumPy|cannot import name '(float|int|object)' from 'numpy'": (
        "numpy has removed this name. Use Python's own float or int, or numpy's newer name."
    ),
    r"null bytes": "Save the file as UTF-8. One that is saved as UTF-16 or 'Unicode' has these.",
    r"^EOFError: EOF when reading a line|^BdbQuit": NO_TERMINAL,
    r"^MemoryError|array is too big": "This asked for more memory than a submission may use.",
    IN_PLACE.pattern: (
        "A step such as `a += b` or `a.mul_(b)` overwrote a tensor that autograd still needs. Write"
        " `a = a + b`, or make an update that needs no gradient under torch.no_grad()."
    ),
    r"view size is not compatible with input tensor's size and stride": (
        "view cannot follow a transpose or a permute. reshape can."
    ),
    r"^SystemExit": "Return a result instead of exiting.",
    r"^PermissionError|can't start new thread": (
        "Graded code cannot use the network, start processes or touch files outside its own folder."
    ),
}


def read_error(fields: Sequence[Any], submission: Submission) -> Error:
    """An Error from a worker's reply. Whatever is malformed raises ValueError or TypeError."""
    kinds, text, frames, other_numpy = fields
    places = [
        Frame(path, min(int(line), 1 << 31))
        for path, line in frames[-3:]
        if path in submission.sources
    ]
    names = [str(kind)[:60] for kind in kinds[:10]] or ["Exception"]
    return Error(names, str(text)[:1000], places, other_numpy is True)


def explain(error: Error, skipped: list[Error], submission: Submission) -> Verdict:
    """Judge an exception. `skipped` are those of the statements that were skipped in loading."""
    is_stub = "NotImplementedError" in error.kinds or STARTERS_END in error.text
    if is_stub and (marker := _conflict_around(error, submission)):
        error = Error(["SyntaxError"], "invalid syntax", [marker])
    # A name can be missing because the statement that makes it did not run.
    undefined = "NotImplementedError" in error.kinds and " has no " in error.text
    absent = undefined or "NameError" in error.kinds or error.kinds[0] == "ImportError"
    earlier = [_report(each, submission) for each in skipped] if absent else []
    missing = re.search(r"'(\w+)'|has no (\w+)", error.text)
    relevant = [report for report in earlier if missing and (missing[1] or missing[2]) in report]
    if not error.frames and not relevant:
        relevant = [report for report in earlier if report.startswith("SyntaxError")]

    if "NotImplementedError" in error.kinds and (error.frames or not relevant):
        verdict = _unwritten(error, submission)
        verdict.stub = error
        return verdict
    if STARTERS_END in error.text and _progress(error, submission) != "written":
        return Unwritten("The result is still None.\n" + _report(error, submission))

    message = _report(error, submission) if error.frames or not absent else error.text
    if relevant:
        message += "\nEarlier, while your files loaded:\n" + relevant[0]
    unpacks = "values to unpack" in error.text and error.frames
    if unpacks and UNPACKS_CACHE.search(_line(error.frames[-1], submission)):
        return Crashed(error, message, "cache-mismatch")
    return Crashed(error, message)


def missing_file(error: Error, submission: Submission) -> str | None:
    """A reason for attention, if the error comes from a file that is imported but not handed in.

    A file that the grader supplied is not handed in either: the student's copy may have had more.
    """
    if not error.frames:
        return None
    path, line = error.frames[-1]
    everything = "\n".join(submission.sources.values())
    modules: list[str] = []
    if found := re.match(r"([\w.]+) is not available", error.text):
        items = re.findall(rf"from \.*{re.escape(found[1])} import (\w+)", everything)
        modules = [found[1], *(f"{found[1]}.{item}" for item in items)]
    elif found := re.match(r"cannot import name '(\w+)' from '([\w.]*)'", error.text):
        if not submission.path_of(_file(found[2])):
            modules = [f"{found[2]}.{found[1]}"]
        elif not _is_misspelt(found[1], _defined(everything)):
            modules = [found[2]]
    elif found := re.match(r"name '(\w+)' is not defined", error.text):
        name, text = found[1], submission.sources[path]
        known = {*_defined(everything), *dir(builtins), *dir(np), *PYTHON_2}
        is_global = name.isupper() and len(name) > 2 or re.search(rf"\b{name}\(", text)
        is_bound = re.search(rf"\b(def|class|as) +{name}\b|\b{name} *=(?!=)", text)
        if is_global and not is_bound and not _is_misspelt(name, known):
            modules = _star_imports(path, submission)
    files = [_file(module) for module in modules[:MAX_IMPORTS] if _is_missing(module, submission)]
    if not files:
        return None
    # A file that is not there at all is likelier than a fuller copy of a supplied one.
    file = min(files, key=lambda file: submission.path_of(file) is not None)
    return (
        f"{submission.own_name(path)}, line {line}, needs {file},"
        " which is imported but was not handed in."
    )


def _file(module: str) -> str:
    return module.rpartition(".")[2] + ".py"


def _defined(text: str) -> set[str]:
    return {a or b for a, b in re.findall(r"\b(?:def|class) +(\w+)|\b(\w+) *=(?!=)", text)}


def _is_misspelt(name: str, known: Collection[str]) -> bool:
    """Whether a name is one of these but for a letter, or for two if it is long."""
    slack = 1 if len(name) < 8 else 2
    for other in known:
        if abs(len(other) - len(name)) <= slack:
            blocks = SequenceMatcher(None, name.lower(), other.lower()).get_matching_blocks()
            if max(len(name), len(other)) - sum(block.size for block in blocks) <= slack:
                return True
    return False


def _star_imports(path: str, submission: Submission) -> list[str]:
    """The modules whose every name reaches a file, directly or through other files."""
    modules = STAR_IMPORT.findall(submission.sources[path])
    for module in islice(modules, MAX_IMPORTS):  # The list grows meanwhile.
        if other := submission.path_of(_file(module)):
            modules += STAR_IMPORT.findall(submission.sources[other])
    return list(dict.fromkeys(modules))


def _is_missing(module: str, submission: Submission) -> bool:
    """Whether an import line means a file of the student's own, and they did not hand it in."""
    top, name = module.partition(".")[0], module.rpartition(".")[2]
    if not name or top in FOREIGN or top in sys.stdlib_module_names:
        return False
    if path := submission.path_of(_file(module)):
        return path in submission.supplied
    paths = [*submission.sources, *submission.origins.values()]
    is_folder = any(name in path.split("/") for path in paths) or any(
        re.search(rf"(?m)^(from|import) [\w.]*\b{name}\.", text)
        for text in submission.sources.values()
    )
    stems = [path.rpartition("/")[2].removesuffix(".py") for path in submission.sources]
    return not is_folder and not _is_misspelt(name, ["numpy", "math", *stems])


def _unwritten(error: Error, submission: Submission) -> Unwritten:
    if not error.frames:
        return Unwritten(f"{error.text[:200]}. Write it there, or check its name and indentation.")
    path, line = error.frames[-1]
    file, stub = submission.own_name(path), re.fullmatch(r"write ([\w. ]{1,60})", error.text)
    name = stub[1] if stub else "Your code"
    if stub and _progress(error, submission) == "stub":
        return Unwritten(f"{name} is not written yet. Write it in {file}, at line {line}.")
    return Unwritten(
        f"{name} stops at the NotImplementedError in {file}, line {line}."
        " Put your code in its place. If that code is there already, delete the line."
    )


def _progress(error: Error, submission: Submission) -> str:
    """How far the function that raised an error has got."""
    for path, line in error.frames[-1:]:
        if 0 < line <= len(_lines(error.frames[-1], submission)):
            return progress(submission, "\n".join(Program(submission.sources).block(path, line)[1]))
    return "unsure"


def _conflict_around(error: Error, submission: Submission) -> Frame | None:
    """One side of a merge conflict may be the stub, and the other the work."""
    for frame in error.frames[-1:]:
        above = "\n".join(_lines(frame, submission)[: frame.line])
        for name in re.findall(r"(?m)^(?:def|class) +(\w+)", above)[-1:]:
            if line := submission.conflict(frame.path, name):
                return Frame(frame.path, line)
    return None


def _lines(frame: Frame, submission: Submission) -> list[str]:
    return Program(submission.sources).rows(frame.path)


def _line(frame: Frame, submission: Submission) -> str:
    return "".join(_lines(frame, submission)[frame.line - 1 : frame.line]).strip()[:160]


def _foreign_text(frame: Frame, submission: Submission) -> str:
    """Name what is not Python at all in the line of a SyntaxError, if anything is."""
    line = "".join(_lines(frame, submission)[frame.line - 1 : frame.line])
    if re.match(r"\s*([<=>|])\1{6}(?!\S)", line):
        return CONFLICT.format(frame.line)
    for found in OUTSIDE_TEXT.finditer(line):
        character = found[1]
        if character and character != "\0" and not f"x{character}".isidentifier():
            name = unicodedata.name(character, "control character").lower()
            name = name.replace("no-break", "non-breaking")
            article = "an" if name[0] in "aeiou" else "a"
            return STRANGE.format(frame.line, f"{article} {name}", ord(character), found.end())
    return ""


def _report(error: Error, submission: Submission) -> str:
    summary = f"{error.kinds[0]}: {error.text}".strip(": \n").split("\n")[0][:300]
    report = [summary]
    for frame in error.frames:
        place = f"{submission.own_name(frame.path)}, line {frame.line}"
        report.append(f"  {place}: {_line(frame, submission)}")
    causes = [cause for pattern, cause in CAUSES.items() if re.search(pattern, summary)]
    if not error.frames and WRONG_ARGUMENTS.search(summary):  # in the grader's own call
        causes = [AS_THE_STUBS]
    if error.frames and "set_trace(" in report[-1]:  # each Python ends it with another error
        causes = [NO_TERMINAL]
    if error.frames and "SyntaxError" in error.kinds:
        causes = list(filter(None, [_foreign_text(error.frames[-1], submission), *causes]))
    return "\n".join([*report, OTHER_NUMPY] if error.other_numpy else [*report, *causes[:1]])
