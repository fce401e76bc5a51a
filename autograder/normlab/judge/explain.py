"""Put an exception from student code into words, with its line and its likely cause."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from ..kit.autograd import IN_PLACE
from ..kit.inspection import progress
from ..kit.verdicts import Crashed, Unwritten, Verdict
from ..source.functions import Program
from ..submission import Submission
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
        " Even there, np.fromfile and memory maps do not work."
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
    program = Program(submission.sources)
    for path, line in error.frames[-1:]:
        if 0 < line <= len(program.rows(path)):
            return progress(submission, "\n".join(program.block(path, line)[1]))
    return "unsure"


def _conflict_around(error: Error, submission: Submission) -> Frame | None:
    """One side of a merge conflict may be the stub, and the other the work."""
    for frame in error.frames[-1:]:
        above = "\n".join(Program(submission.sources).rows(frame.path)[: frame.line])
        for name in re.findall(r"(?m)^(?:def|class) +(\w+)", above)[-1:]:
            if line := submission.conflict(frame.path, name):
                return Frame(frame.path, line)
    return None


def _line(frame: Frame, submission: Submission) -> str:
    """A worker may name a line that the file does not have."""
    return "".join(Program(submission.sources).rows(frame.path)[frame.line - 1 : frame.line])


def _foreign_text(frame: Frame, submission: Submission) -> str:
    """Name what is not Python at all in the line of a SyntaxError, if anything is."""
    line = _line(frame, submission)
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
        report.append(f"  {place}: {_line(frame, submission).strip()[:160]}")
    causes = [cause for pattern, cause in CAUSES.items() if re.search(pattern, summary)]
    if not error.frames and WRONG_ARGUMENTS.search(summary):  # in the grader's own call
        causes = [AS_THE_STUBS]
    if error.frames and "set_trace(" in report[-1]:  # each Python ends it with another error
        causes = [NO_TERMINAL]
    if error.frames and "SyntaxError" in error.kinds:
        causes = list(filter(None, [_foreign_text(error.frames[-1], submission), *causes]))
    return "\n".join([*report, OTHER_NUMPY] if error.other_numpy else [*report, *causes[:1]])
