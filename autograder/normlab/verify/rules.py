"""The seven rules of a grade, each tested on a seeded sample of slips in a kit's right solutions.

A rule returns None if it says nothing about a case, "" if it holds there, and else the breach.
"""

import random
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from .. import catalogue
from ..course import Course
from ..diagnosis.truth import truths
from ..judge import Judge, default_key
from ..judge.scoring import HALVED
from ..kit import Kit
from ..pool import Pool
from ..result import Result, points
from ..source.calls import top_level
from ..source.slips import CRASHES, KINDS, Slip, doubled, slips, unwritten
from ..submission import Submission
from .line_accuracy import second_solution, slips_in_parts

Files = dict[str, str]

SAMPLE = 30
ROUNDING = 0.025  # points come in hundredths


class SlipCase(NamedTuple):
    """A slip in a right solution, and what the rules combine it with.

    Attributes:
        definition, part: the function or class that the slip is in, and the first part to run it.
        crash: another kind of crash in the same statement, if the slip is a crash.
        second: a slip on another line.
        other: a graded function or class that the slip is not in.
    """

    solution: str
    right: Files
    slip: Slip
    definition: str
    part: str
    crash: Slip | None
    second: Slip | None
    other: str | None

    @property
    def files(self) -> Files:
        return self.slip.made_in(self.right)


class Grader:
    """Grades as `grade` does, and as a handout's `check` does. It does neither twice in a case."""

    def __init__(self, judge: Judge, handout: Judge) -> None:
        self.judge, self.handout, self.course = judge, handout, judge.course
        self._results: dict[object, Result] = {}
        self._failing: dict[object, list[str]] = {}

    def begin(self, case: SlipCase) -> None:
        """A second solution need not cover every part, so grade only those that it passes."""
        self.judge.parts, self._results = self.course.parts, {}
        absent = self.failing(case.right)
        parts = {name: worth for name, worth in self.course.parts.items() if name not in absent}
        self.judge.parts = self.handout.parts = parts

    def failing(self, files: Files) -> list[str]:
        if (key := (*files.items(), *self.judge.parts)) not in self._failing:
            self._failing[key] = self.judge.failing(Submission(files))
        return self._failing[key]

    def grade(
        self, files: Files, secret: int | None = None, waived: Collection[str] = ()
    ) -> Result:
        if (key := (*files.items(), secret, *waived)) not in self._results:
            self.judge.course = replace(self.course, waived=self.course.waived.union(waived))
            self._results[key] = self.judge.grade(Submission(files), "", secret, "rules")
        return self._results[key]

    def owner(self, files: Files, definition: str) -> str | None:
        """The part that has to pay for a spoilt definition, unless an earlier one runs it too."""
        parts = self.course.kit.parts
        first = self.failing(files)[:1] or self.judge.parts
        return next((name for name in first if definition in parts[name].definitions), None)


def costs(result: Result, waiting: bool = False) -> dict[str, float]:
    """What each part loses. A part in which points wait on a crash counts only with `waiting`."""
    parts = result.by_part().items()
    lost = {name: points(sum(c.max_score - c.score for c in checks)) for name, checks in parts}
    unsettled = () if waiting else {check.part for check in result.waiting}
    return {name: cost for name, cost in lost.items() if cost and name not in unsettled}


def wrong_work_pays(grader: Grader, case: SlipCase) -> str | None:
    if not (failing := grader.failing(case.files)):
        return None
    result = grader.grade(case.files)
    if faulty := [check.id for check in result.checks if check.status == "error"]:
        return f"The check {faulty[0]} itself fails on it."
    return "" if costs(result, waiting=True) else f"It fails {failing[0]}, and costs nothing."


def one_part_pays(grader: Grader, case: SlipCase) -> str | None:
    payers = list(costs(grader.grade(case.files)))
    if len(payers) > 1:
        return f"It costs {' and '.join(payers)}."
    if payers and case.crash:
        others = list(costs(grader.grade(case.crash.made_in(case.right))))
        if others and others != payers:
            return f"It costs {payers[0]}, but `{case.crash.text}` costs {' and '.join(others)}."
    return "" if payers else None


def nothing_supplied_earns(grader: Grader, case: SlipCase) -> str | None:
    if not case.other:
        return None
    result = grader.grade(case.slip.made_in(unwritten(case.right, case.other)))
    for part in map(grader.course.kit.parts.__getitem__, grader.judge.parts):
        own = {
            part.check_id(check)
            for check in part.checks
            if top_level(check.subject.name) == case.other
        }
        if earning := [check.id for check in result.checks if check.id in own and check.score]:
            return f"With {case.other} unwritten too, {earning[0]} earns points."
    spoilt = doubled(case.right, case.other)
    owner = grader.owner(spoilt, case.other) if grader.failing(spoilt) else None
    if owner and owner not in costs(grader.grade(case.slip.made_in(spoilt)), waiting=True):
        return f"With the result of {case.other} doubled too, {owner} gets full marks."
    return ""


def two_faults_add_up(grader: Grader, case: SlipCase) -> str | None:
    if not case.second:
        return None
    works = case.files, case.second.made_in(case.right), case.second.made_in(case.files)
    one, other, both = (set(grader.failing(files)) for files in works)
    if not (one and other and one | other <= both):  # one is harmless, or they cancel
        return None
    least = [points(sum(costs(grader.grade(files)).values())) for files in works]
    most = [points(sum(costs(grader.grade(files), waiting=True).values())) for files in works]
    if max(least[:2]) <= most[2] + ROUNDING and least[2] <= sum(most[:2]) + ROUNDING:
        return ""
    return f"It costs {most[0]}, and {case.second} costs {most[1]}. Both cost {most[2]}."


def cost_fits_fault(grader: Grader, case: SlipCase) -> str | None:
    worth, result = grader.course.parts, grader.grade(case.files)
    lost, breach = costs(result, waiting=True), None
    for name in lost:
        part, checks = grader.course.kit.parts[name], result.by_part()[name]
        essential = {part.check_id(check) for check in part.essential}
        # The note shows that a corner check has raised Unusable.
        if any(c.status != "passed" and (c.id in essential or HALVED in c.notes) for c in checks):
            if lost[name] < worth[name] / 2 - ROUNDING:
                return (
                    f"It fails ordinary inputs, and costs {lost[name]} of {name}'s {worth[name]}."
                )
        elif lost[name] > worth[name] / 3 + ROUNDING:
            return f"It fails only corners, and costs {lost[name]} of {name}'s {worth[name]}."
        breach = ""
    name, spoilt = case.definition, doubled(case.right, case.definition)
    if spoilt != case.right and (owner := grader.owner(spoilt, name)):
        cost, breach = costs(grader.grade(spoilt), waiting=True).get(owner, 0), ""
        if cost < worth[owner] / 2 - ROUNDING:
            return f"With {name}'s result doubled instead, {owner} loses {cost} of {worth[owner]}."
    return breach


def waived_costs_nothing(grader: Grader, case: SlipCase) -> str | None:
    part = grader.course.kit.parts[next(iter(costs(grader.grade(case.files))), case.part)]
    waived, stubs = [part.check_id(check) for check in part.checks], case.right
    for definition in part.definitions:
        stubs = unwritten(stubs, definition)
    for work, files in ("it", case.files), ("unwritten code", stubs):
        if cost := costs(grader.grade(files, waived=waived), waiting=True).get(part.name):
            return f"With every check of {part.name} waived, {work} costs {cost} there."
    return ""


def check_and_grade_agree(grader: Grader, case: SlipCase) -> str | None:
    graded, again = (grader.grade(case.files, secret).checks for secret in (0, 1))
    shown = {check.id: check for check in grader.handout.grade(Submission(case.files), "").checks}
    waiting = {check.part for check in shown.values() if check.status == "blocked"}
    for one, other in zip(graded, again, strict=True):
        own = one if one.hidden else shown[one.id]
        if one.score != other.score:
            return f"{one.id} earns {one.score} on one secret seed, and {other.score} on another."
        # A check that waits can halve what the others in its part earn.
        agrees = (
            bool(own.score) == bool(one.score) if one.part in waiting else own.score == one.score
        )
        if not agrees and own.status != "blocked":
            return f"{one.id} earns {own.score} in a handout, and {one.score} in grading."
    return ""


class Rule(NamedTuple):
    """Attributes:
    every: it is tested on one case in so many, since it grades further submissions.
    needed: the share of those in which it has to hold. A search cannot put right every slip.
    """

    number: int
    title: str
    test: Callable[[Grader, SlipCase], str | None]
    advice: str
    every: int = 1
    needed: float = 1


USES = "If one part's code calls another's, declare it in `uses`. List a part after those it needs."
GRADE = "Give each function in `uses` a part, and let no check crash on a wrong result."
OWN_WORK = "Make each check run its subject, and list nothing in `uses` that does the same work."
ESSENTIAL = "Compare each result on ordinary inputs, in a check with `essential=True`."
ENGINE = "No kit can cause this, so report it as a fault in normlab."
CHANCE = "Draw inputs on which the fault shows whatever the seed, and take all chance from `draw`."
RULES = (
    Rule(1, "Wrong work pays", wrong_work_pays, GRADE),
    Rule(2, "A faulty statement costs one part", one_part_pays, USES, needed=0.9),
    Rule(3, "Nothing that the grader supplies earns points", nothing_supplied_earns, OWN_WORK, 6),
    Rule(4, "Two faults cost from the dearer one to both", two_faults_add_up, USES, 3, needed=0.9),
    Rule(5, "The cost fits the fault", cost_fits_fault, ESSENTIAL, 3),
    Rule(6, "A waived check costs nothing", waived_costs_nothing, ENGINE, 6),
    Rule(7, "`check` and `grade` agree", check_and_grade_agree, CHANCE, 3),
)


class Examination(NamedTuple):
    """Of one case: what each rule returned, by its number, and the points that wait on a crash."""

    breaches: dict[int, str | None]
    waiting: float


Task = tuple[SlipCase, list[Rule]]
Examinations = list[tuple[SlipCase, Examination]]


def right_solutions(kit: Kit) -> list[dict[str, Files]]:
    """By name, in groups that get equal shares of a sample."""
    known = catalogue.load(kit.root)
    names = [n for n, form in known.forms.items() if form.change.kind != "mistake"]
    alternatives = {name: known.sources(name) for name in names if name not in known.broken}
    second = {"the second solution": files} if (files := second_solution(kit)) else {}
    return [group for group in ({"the reference": known.reference}, second, alternatives) if group]


def sample(
    course: Course, groups: list[dict[str, Files]], size: int, seed: int = 0
) -> list[SlipCase]:
    """Different slips in the graded parts' own code, of every kind."""
    chooser, kit = random.Random(seed), course.kit
    definitions = sorted({name for part in course.parts for name in kit.parts[part].definitions})
    known: dict[str, list[tuple[Slip, str, tuple[str, ...]]]] = {}
    cases: dict[tuple[str, str], SlipCase] = {}

    def pick(choices: Iterable[Any]) -> Any:
        return chooser.choice(list(choices) or [None])

    for turn in range(10 * size):  # A small kit may have fewer slips than that.
        name, right = pick(groups[turn % len(groups)].items())
        if name not in known:
            known[name] = list(slips_in_parts(kit, right, course.parts))
        kind = pick([*KINDS, "token", "token"])
        if len(cases) == size or not (found := pick(s for s in known[name] if s[0].kind == kind)):
            continue
        slip, definition, parts = found
        crashes = set(CRASHES) - {kind} if kind in CRASHES else ()
        crash = pick(each for each in slips(slip.statement) if each.kind in crashes)
        second = pick(each for each, *_ in known[name] if each.place != slip.place)
        other = pick(each for each in definitions if each != definition)
        case = SlipCase(name, right, slip, definition, parts[0], crash, second, other)
        cases.setdefault((name, str(slip)), case)
    return list(cases.values())


def tasks(cases: list[SlipCase]) -> list[Task]:
    """Each case, with the rules whose turn it is."""
    return [
        (case, [rule for rule in RULES if (index + rule.number) % rule.every == 0])
        for index, case in enumerate(cases)
    ]


def examine(grader: Grader, task: Task) -> Examination:
    case, rules = task
    grader.begin(case)
    breaches = {rule.number: rule.test(grader, case) for rule in rules}
    return Examination(breaches, sum(check.max_score for check in grader.grade(case.files).waiting))


def tally(rule: Rule, examined: Examinations) -> tuple[int, list[str]]:
    """In how many cases a rule was tested, and each breach with its slip."""
    tested = [(case, found.breaches.get(rule.number)) for case, found in examined]
    breaches = [f"In {case.solution}, {case.slip}\n    {text}" for case, text in tested if text]
    return sum(text is not None for _, text in tested), breaches


def holds(rule: Rule, examined: Examinations) -> bool:
    count, breaches = tally(rule, examined)
    return count - len(breaches) >= rule.needed * count


def run(course: Course, jobs: int, size: int = SAMPLE, seed: int = 0) -> bool:
    """Test the rules on the graded parts, print how each fared, and return whether all hold."""
    cases = sample(course, right_solutions(course.kit), 2 * size, seed)
    with Pool(partial(_examiner, course), jobs) as pool:
        examined = _examine_all(pool, tasks(cases[:size]))
        # A few slips are too few to show that a share is too low.
        if doubted := [rule for rule in RULES if rule.needed < 1 and not holds(rule, examined)]:
            examined += _examine_all(pool, [(case, doubted) for case in cases[size:]])
    for rule in RULES:
        count, breaches = tally(rule, examined)
        title = f"{'' if holds(rule, examined) else 'WRONG: '}Rule {rule.number}. {rule.title}"
        print(f"{title}: held in {count - len(breaches)} of {count}.")
        for text in [*breaches, rule.advice] if breaches else ():
            print(f"  {text}")
    waiting = [found.waiting for _, found in examined if found.waiting]
    share = f"{len(waiting)} of {len(examined)} slips"
    print(f"After {share}, points waited on a crash: {points(sum(waiting))} in all.")
    return all(holds(rule, examined) for rule in RULES)


class HandoutKey:
    """What a handout's key holds, worked out on demand: writing it all can take minutes."""

    def __init__(self, kit: Kit) -> None:
        self._live, self._parts = default_key(kit), kit.parts.values()

    def truth(self, call: str) -> Any:
        checks = ((part.check_id(check), check) for part in self._parts for check in part.checks)
        known = (truths(self._live, id, check) for id, check in checks)
        return next((each.named(call) for each in known if call in each.calls), None)

    def reference(self) -> None:
        return None

    def right_solutions(self, definitions: Collection[str]) -> list[Any]:
        return []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._live, name)


def _examine_all(pool: Pool[Task, Examination], work: list[Task]) -> Examinations:
    """In the order of the tasks, whichever process finishes first."""
    found = {id(task): finding for task, finding in pool.run(work)}
    return [(task[0], found[id(task)] or Examination({1: "The grader died."}, 0)) for task in work]


@contextmanager
def _examiner(course: Course) -> Iterator[Callable[[Task], Examination]]:
    with Judge(course) as judge, Judge(course.public(), key=HandoutKey(course.kit)) as handout:
        yield partial(examine, Grader(judge, handout))
