"""A result as plain text, and the wording that every other report shares."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from textwrap import TextWrapper, dedent, indent

from ..result import CheckResult, Result, Suspect, Where, points
from . import feedback
from .feedback import CheckGroup
from .losses import Loss, losses, without_bonus

LABELS = {"passed": "PASS", "failed": "FAIL", "todo": "TODO", "blocked": "WAIT", "error": "ERROR"}
COLOURS = {"passed": "32", "failed": "31", "todo": "33", "blocked": "33", "error": "35"}
BOLD, FAINT, FAULTY = "1", "2", "1;31"
MARGIN = " " * 9
STUDENT_COMMAND = "python -m normlab check"
CONTROL = r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]"

Paint = Callable[[str, str], str]


def plain(text: str, style: str) -> str:
    return text


def coloured(text: str, style: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m"


def printable(text: str) -> str:
    """Spell out what could drive a terminal or reverse a line. Other characters stay."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(CONTROL, lambda found: ascii(found[0])[1:-1], text.expandtabs())


def spelt_out(code: str) -> str:
    """Spell out every invisible character. In code, a non-breaking space may be the fault."""
    if code.replace("\n", "").isprintable():
        return code
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in code.expandtabs())


def command(words: Sequence[str], system: str = os.name) -> str:
    """A command line for this system's shell. cmd.exe knows only double quotes."""
    if system == "nt":
        return " ".join(f'"{word}"' if set(word) & set(" &()^,;=") else word for word in words)
    return shlex.join(words)


def counted(count: float, noun: str) -> str:
    """Such as "1 point" or "2.5 points"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def number(amount: float | None) -> str:
    """Points that are not known yet are a dash."""
    return "\N{EN DASH}" if amount is None else str(points(amount))


def signed(change: float) -> str:
    """Such as +2 or −0.5."""
    return f"{points(change):+}".replace("-", "\N{MINUS SIGN}") if change else "0"


def out_of(earned: float | None, possible: float) -> str:
    """Such as 7.5/10."""
    return f"{number(earned)}/{number(possible)}"


def tally(checks: Sequence[CheckResult]) -> str:
    return out_of(sum(c.score for c in checks), sum(c.max_score for c in checks))


def title(result: Result, part: str) -> str:
    """Results that were stored without titles have only the part's name."""
    words = result.titles.get(part, part)
    return f"{words} (bonus)" if part in result.bonus else words


def verdict(result: Result) -> str:
    if result.attention:
        return printable(f"No score yet. {result.attention}")
    passed = sum(check.status == "passed" for check in result.checks)
    possible = sum(check.max_score for check in result.checks if check.part not in result.bonus)
    score = out_of(result.score, possible)
    words = f"Score: {score}, with {passed} of {len(result.checks)} checks passed."
    if bonus := [check for check in result.checks if check.part in result.bonus]:
        words += f" The score includes a bonus of {tally(bonus)}."
    if result.withheld:
        words += f" {withheld(result, *result.withheld)}"
    if crashes := waiting(result):
        words += f" Waiting: {on_crashes(crashes)}."
    return words


def withheld(result: Result, *parts: str) -> str:
    """A sentence on the points of these parts' hidden checks, if those checks were not run."""
    worth = points(sum(result.withheld.get(part, 0) for part in parts))
    return f"Hidden checks hold {counted(worth, 'more point')}." if worth else ""


def waiting(result: Result) -> list[tuple[float, str]]:
    """The points that wait on each crash, and its place."""
    found = losses(result) if result.waiting else []
    return [(loss.points, place(loss.waits_on)) for loss in found if loss.waits_on and loss.points]


def on_crashes(crashes: Iterable[tuple[float, str]]) -> str:
    return "; ".join(f"{counted(worth, 'point')} on the crash in {line}" for worth, line in crashes)


def place(where: Where) -> str:
    if where.end_line > where.line:
        return printable(f"{where.file}, lines {where.line} to {where.end_line}")
    return printable(f"{where.file}, line {where.line}")


def places(loss: Loss) -> str:
    """Such as "layers.py, line 3 or line 7". Empty if the cause was not located."""
    files = [each.file for each in loss.places]
    words = [place(each) for each in loss.places]
    if len(set(files)) == 1:
        words[1:] = [each.removeprefix(printable(f"{files[0]}, ")) for each in words[1:]]
    return " or ".join(words)


def excerpt(suspect: Suspect) -> list[tuple[str, bool]]:
    """The numbered lines around a statement, and whether each is part of it."""
    if not suspect.excerpt:
        return []
    digits = len(str(suspect.excerpt[-1][0]))
    code = dedent("\n".join(spelt_out(line) for _, line in suspect.excerpt)).split("\n")
    lines = []
    for (at, _), line in zip(suspect.excerpt, code, strict=False):
        faulty = suspect.where.line <= at <= suspect.where.end_line
        lines.append((f"{'>' if faulty else ' '} {at:{digits}} | {line}".rstrip(), faulty))
    return lines


def same_cause(loss: Loss) -> str:
    if loss.places:
        return f"Same cause as above: {places(loss)}."
    return f'Same cause as above, under "{loss.first.title}".'


def explain(group: CheckGroup, paint: Paint = plain, width: int = 0) -> str:
    """The line, what goes wrong on it, the named mistakes, and then the evidence."""
    code = []
    for suspect in group.suspects:
        code.append(paint(place(suspect.where), BOLD))
        code += [paint(line, FAULTY if faulty else FAINT) for line, faulty in excerpt(suspect)]
    return paragraphs(
        [
            _wrapped(same_cause(group.cause), width) if group.cause and group.is_repeat else "",
            "\n".join(code),
            _wrapped(group.finding, width),
            *(paint(_wrapped(hint, width), BOLD) for hint in group.hints),
            *(_wrapped(words, width) for words in [group.evidence, *group.notes]),
        ]
    )


def explanation(check: CheckResult) -> str:
    """All that there is to say of one check, for where it is shown alone."""
    (group,) = feedback.by_part(Result("", check.max_score, [check]))[check.part]
    return explain(group)


def run_again(checks: Sequence[CheckResult], command: str) -> str:
    """The command that repeats one part's checks, if any of them failed."""
    failed = any(check.status == "failed" and not check.hidden for check in checks)
    return f"Run again: {command} --part {checks[0].part}" if failed and command else ""


def part(
    result: Result,
    groups: list[CheckGroup],
    command: str = "",
    paint: Paint = plain,
    width: int = 0,
) -> str:
    """One part's checks under its title. With a width, explanations are wrapped to it."""
    checks = [check for group in groups for check in group.checks]
    name = checks[0].part
    lines = [paint(f"{title(result, name)} ({name})  {tally(checks)}", BOLD)]
    for group in groups:
        for check in group.checks:
            label = paint(f"{LABELS[check.status]:5}", COLOURS[check.status])
            lines.append(f"  {label}  {out_of(check.score, check.max_score):>9}  {check.title}")
        if words := explain(group, paint, width - len(MARGIN)):
            lines.append(indent(words, MARGIN) + "\n")
    lines += [
        f"  {words}" for words in (withheld(result, name), run_again(checks, command)) if words
    ]
    return "\n".join(lines).rstrip()


def _wrapped(text: str, width: int) -> str:
    """Make a text printable, and break its long lines between words. Each keeps its indent."""
    if width <= 0:
        return printable(text)
    wrapper = TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    lines = []
    for line in printable(text).split("\n"):
        wrapper.subsequent_indent = line.removesuffix(line.lstrip())
        lines.append(wrapper.fill(line))
    return "\n".join(lines)


def files(result: Result) -> str:
    """Where the graded files were found."""
    return printable("Graded: " + ", ".join(result.files.values())) if result.files else ""


def recap(result: Result, width: int = 0) -> str:
    """A line for each failure, since the first parts may have scrolled off the screen."""
    lines = []
    for loss in without_bonus(result, losses(result)):
        if loss.first.status == "failed" or loss.waits_on:
            where = places(loss) or loss.first.part
            words = _wrapped(f"{where}: {loss.reason}", width - len(MARGIN))
            lines.append(f"{-loss.points:>7}  {indent(words, MARGIN).lstrip()}")
    return "\n".join(lines)


def report(result: Result, command: str = "", paint: Paint = plain, width: int = 0) -> str:
    parts = feedback.by_part(result).values()
    texts = [part(result, groups, command, paint, width) for groups in parts]
    if len(texts) > 1:
        texts.append(recap(result, width))
    return paragraphs([files(result), *texts, paint(verdict(result), BOLD)])


def paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))
