"""Questions about the text of a student's code."""

import re

from normlab import Code, Subject, lines_of

PROSE = re.compile(r"(?s)'''.*?(?:'''|\Z)|" r'""".*?(?:"""|\Z)|#[^\n]*')
ARITHMETIC = re.compile(r"[\w)\]]\s*[-+*/@](?!>)")  # and not the star of `f(*args)`


def repeats(code: Code, subject: Subject, other: Subject) -> bool:
    """Whether one of two functions only calls the other, or is a copy of it under any names."""
    one, two = (_live_code(lines_of(code.submission, each)) for each in (subject, other))
    steps, other_steps = (re.findall(r"[-+*/@]+(?!>)|\.\w+", text) for text in (one, two))
    if not one:
        return bool(two)  # the other, under a second name
    if _only_calls(one, other.name) or _only_calls(two, subject.name):
        return True
    text = code.submission.sources.get(code.submission.file_of(subject.name, subject.file), "")
    if re.search(rf"(?m)^{subject.name} *= *{other.name}\b", PROSE.sub("", text)):
        return True
    return steps == other_steps and len(steps) > 5


def _only_calls(function: str, name: str) -> bool:
    """Whether a function's source calls another, and has no arithmetic of its own."""
    return bool(re.search(rf"\b{name} *\(", function)) and not ARITHMETIC.search(function)


def _live_code(lines: str) -> str:
    """A function without comments, docstrings, and whatever follows a return in no branch."""
    code = PROSE.sub("", lines)
    return code[: found.end()] if (found := re.search(r"\n(\t| {1,4})return\b.*", code)) else code


def mentions(code: Code, subject: Subject, word: str) -> bool:
    """Whether a word is in a subject's file, outside comments and docstrings."""
    text = code.submission.sources.get(code.submission.file_of(subject.name, subject.file), "")
    return word in PROSE.sub("", text)
