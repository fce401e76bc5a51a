"""Questions about the text of a student's code."""

import re

from normlab import Code, Subject, lines_of

PROSE = re.compile(r"(?s)'''.*?(?:'''|\Z)|" r'""".*?(?:"""|\Z)|#[^\n]*')


def repeats(code: Code, subject: Subject, other: Subject) -> bool:
    """Whether one of two functions only calls the other, or is a copy of it under any names."""
    one, two = (_live_code(lines_of(code.submission, each)) for each in (subject, other))
    steps, other_steps = (re.findall(r"[-+*/@]+(?!>)|\.\w+", text) for text in (one, two))
    if not one:
        return bool(two)  # the other, under a second name
    if not steps and re.search(rf"\b{other.name} *\(", one):
        return True
    if not other_steps and re.search(rf"\b{subject.name} *\(", two):
        return True
    return steps == other_steps and len(steps) > 5


def _live_code(lines: str) -> str:
    """A function without comments, docstrings, and whatever follows a return in no branch."""
    code = PROSE.sub("", lines)
    return code[: found.end()] if (found := re.search(r"\n(\t| {1,4})return\b.*", code)) else code


def mentions(code: Code, subject: Subject, word: str) -> bool:
    """Whether a word is in a subject's file, outside comments and docstrings."""
    text = code.submission.sources.get(code.submission.file_of(subject.name, subject.file), "")
    return word in PROSE.sub("", text)
