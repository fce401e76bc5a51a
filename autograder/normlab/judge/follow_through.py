"""Find the line of each failed check, and charge each slip to one part.

The parts take turns. A part is first given the repairs that earlier parts have paid for. What still
fails is its own fault: it is located, and its repair, if there is one, goes to the parts after it.

A function goes before those that call it, whether or not its part is graded. Among parts that are
about the same code, the graded ones go first, so that none of them passes with a slip unpaid.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import takewhile

from ..course import LEFT_OUT
from ..kit.check import Check
from ..kit.parts import Part
from ..locate.blame import is_self_evident
from ..locate.locator import Effort, Located, Locator, Place
from ..locate.steps import Step
from ..result import CheckResult, Where
from ..source.calls import CallGraph
from ..source.functions import Program
from .bench import Bench, Repairs
from .scoring import Outcome

NEIGHBOURS = 2
MAX_EXCERPT = 12  # lines of the statement itself
MAX_WIDTH = 200
MENDED = (
    'The slip in {}, at or near line {}, is charged to "{}" alone. So this was judged on a copy'
    " of your code in which that slip is mended."
)
ELSEWHERE = (
    'These points are only waiting: when the whole course is graded, "{}" pays for this slip.'
)


@dataclass(eq=False)
class Slip:
    """A fault with a verified repair, and the part that pays for it."""

    place: Place
    owner: Part


@dataclass
class Turn:
    """What a part's turn has left behind.

    Attributes:
        repairs: all that are in force after it.
        slips: all that these mend.
    """

    outcomes: list[Outcome] = field(default_factory=list)
    repairs: Repairs = ()
    slips: list[Slip] = field(default_factory=list)


class FollowThrough:
    def __init__(self, bench: Bench) -> None:
        self._bench, course = bench, bench.course
        self._reach = CallGraph(bench.submission.sources)
        parts = [p for p in course.kit.parts.values() if course.role(p.name) != LEFT_OUT]
        self._parts = sorted(parts, key=lambda part: not course.parts.get(part.name))
        self._runs = cache(self._reached_by)
        self._turns: dict[Part, Turn] = {}
        self._located: dict[str, Located] = {}

    def outcomes(self, part: Part) -> list[Outcome]:
        turn = self._turn(part)
        if not (payer := self._payer_in_whole_course(part, turn)):
            return turn.outcomes
        note = ELSEWHERE.format(payer.title)
        return [
            replace(outcome, notes=[*outcome.notes, note])
            if outcome.status == "failed"
            else outcome
            for outcome in turn.outcomes
        ]

    def point_out(self, results: Sequence[CheckResult]) -> None:
        """Give the failed checks their lines."""
        submission = self._bench.submission
        for result in results:
            if result.status == "failed" and (located := self._located.get(result.id)):
                result.finding = located.finding
                if located.place:
                    path, first, last = located.place
                    rows = Program(submission.sources).rows(path)
                    end = min(last, first + MAX_EXCERPT) + NEIGHBOURS
                    numbers = range(max(first - NEIGHBOURS, 1), min(end, len(rows)) + 1)
                    result.where = Where(submission.own_name(path), first, last)
                    result.excerpt = [(n, rows[n - 1][:MAX_WIDTH]) for n in numbers]

    def steps(self, part: Part) -> list[Step]:
        """The student's own steps in the first of a part's checks that fails, or else its first."""
        outcomes = zip(part.checks, self._turn(part).outcomes, strict=True)
        check = next((c for c, outcome in outcomes if outcome.status == "failed"), part.checks[0])
        located = self._located.get(part.check_id(check), Located())
        locator = self._locator(part, check, (), Effort())
        with self._bench.remote.own_time(self._bench.course.limits.seconds):
            return locator.steps((), located.place)

    def _locator(self, part: Part, check: Check, repairs: Repairs, effort: Effort) -> Locator:
        bench = self._bench
        bench.outcome(id := part.check_id(check), check, repairs)
        replaced = bench.replaced.get((id, repairs), ())
        return Locator(
            id,
            check,
            bench.submission,
            bench.course.settings,
            bench.key,
            partial(bench.connect, replaced),
            self._trusted(check, repairs),
            [slip.place for slip in self._turn(part).slips if slip.owner is not part],
            effort,
        )

    def _turn(self, part: Part) -> Turn:
        if part not in self._turns:
            turn = self._turns[part] = Turn()
            turn.outcomes = self._judge(part, ())
            if any(outcome.status in ("failed", "blocked") for outcome in turn.outcomes):
                self._inherit(part, turn)
                self._investigate(part, turn)
                self._withdraw_doubtful(part, turn)
        return self._turns[part]

    def _payer_in_whole_course(self, part: Part, turn: Turn) -> Part | None:
        """An earlier part of the course that was not asked for, and has this part's one slip."""
        course = self._bench.course
        if [slip.owner for slip in turn.slips].count(part) != 1:
            return None
        for other in takewhile(lambda other: other is not part, course.kit.parts.values()):
            is_left_aside = other.name in course.assigned and other.name not in course.parts
            is_alike = is_left_aside and other.definitions == part.definitions
            if is_alike and not self._passes(other, ()) and self._passes(other, turn.repairs):
                return other if self._passes(part, turn.repairs) else None
        return None

    def _passes(self, part: Part, repairs: Repairs) -> bool:
        return all(self._bench.passes(part.check_id(c), c, repairs) for c in part.checks)

    def _judge(self, part: Part, repairs: Repairs) -> list[Outcome]:
        return [self._bench.outcome(part.check_id(c), c, repairs) for c in part.checks]

    def _inherit(self, part: Part, turn: Turn) -> None:
        """Take over the repairs of the earlier parts that share code with this one."""
        for earlier in self._earlier(part):
            other = self._turn(earlier)
            new = [slip for slip in other.slips if slip not in turn.slips]
            if new and all(slip.owner is not part for slip in new):
                turn.repairs = self._with(turn.repairs, other.repairs)
                turn.slips += new
        self._judge_again(part, turn, turn.repairs, turn.slips)

    def _judge_again(self, part: Part, turn: Turn, repairs: Repairs, slips: list[Slip]) -> None:
        name = self._bench.submission.own_name
        notes = [MENDED.format(name(s.place.path), s.place.line, s.owner.title) for s in slips]
        for index, outcome in enumerate(self._judge(part, repairs)):
            before = turn.outcomes[index]
            if (outcome.status, outcome.message) != (before.status, before.message):
                turn.outcomes[index] = replace(outcome, notes=[*outcome.notes, *notes])

    def _investigate(self, part: Part, turn: Turn) -> None:
        bench, effort = self._bench, Effort()
        own: list[tuple[Located, Repairs]] = []
        crashes: dict[object, Located] = {}
        for index, check in enumerate(part.checks):
            id, outcome = part.check_id(check), turn.outcomes[index]
            if outcome.status != "failed" or id in bench.stopped:
                continue
            crash = outcome.error and (outcome.error.kinds[0], *outcome.error.frames)
            known = (located for located, repairs in own if bench.passes(id, check, repairs))
            if located := crashes.get(crash) or next(known, None):
                self._located[id] = located
                continue
            located = self._located[id] = self._locate(part, check, outcome, turn.repairs, effort)
            if crash:
                crashes[crash] = located
            # A repair counts only if it also holds on inputs that the search has not seen.
            if located.repaired and located.repair and bench.passes(id, check, located.repair):
                slip = Slip(
                    located.place or located.repaired, self._owner(part, located, turn, bool(crash))
                )
                turn.repairs = located.repair
                turn.slips.append(slip)
                if slip.owner is part:
                    own.append((located, located.repair))
                elif not own:
                    self._judge_again(part, turn, turn.repairs, [slip])

    def _withdraw_doubtful(self, part: Part, turn: Turn) -> None:
        """A repair may be only half right. What fails because of it is reported as handed in."""
        if not (inherited := [slip for slip in turn.slips if slip.owner is not part]):
            return
        ids = [slip.owner.check_id(check) for slip in inherited for check in slip.owner.checks]
        charged = {self._located.get(id, Located()).place for id in ids} - {None}
        charged |= {slip.place for slip in inherited}
        is_complete = all(self._passes(slip.owner, turn.repairs) for slip in inherited)
        withdrawn = False
        for index, (check, before) in enumerate(
            zip(part.checks, self._judge(part, ()), strict=True)
        ):
            id, outcome = part.check_id(check), turn.outcomes[index]
            if outcome is before or outcome.status != "failed":
                continue
            located = self._located.get(id, Located())
            is_own = located.place not in charged if located.place else is_complete
            is_unexplained = outcome.error and not (
                located.repair or is_self_evident(outcome.error)
            )
            if not is_own or is_unexplained:
                turn.outcomes[index], withdrawn = before, True
                self._located[id] = located if located.place in charged else Located()
        for index, before in enumerate(self._judge(part, ()) if withdrawn else ()):
            if turn.outcomes[index].status == "blocked":
                turn.outcomes[index] = before

    def _locate(
        self, part: Part, check: Check, outcome: Outcome, repairs: Repairs, effort: Effort
    ) -> Located:
        bench, error = self._bench, outcome.error
        located = None
        if not (error and (error.other_numpy or "MemoryError" in error.kinds)):
            locator = self._locator(part, check, repairs, effort)
            left = effort.budget.left

            def search() -> Located | None:
                effort.budget.left = left  # it runs again if its worker is killed from outside
                with bench.remote.own_time(bench.course.limits.seconds):
                    return locator.locate(repairs)

            located = bench.remote.attempt(search)
        if error and error.frames and not located and is_self_evident(error):
            path, line = error.frames[-1]
            if 0 < line <= len(Program(bench.submission.sources).rows(path)):
                return Located(Place(path, line, line))
        return located or Located()

    def _owner(self, part: Part, located: Located, turn: Turn, crashed: bool) -> Part:
        """The part whose statement this is.

        One that has been paid for keeps its owner, whose repair may not have suited this part. One
        that this part can do without belongs to a later part that cannot, so that a crash in the
        update of a running statistic is not charged to the training output.
        """
        for slip in turn.slips:
            if slip.place in (located.place, located.repaired):
                return slip.owner
        bench, later = self._bench, self._parts[self._parts.index(part) + 1 :]
        sharing = [
            p for p in later if p.subjects == part.subjects and bench.course.parts.get(p.name)
        ]
        if not (crashed and sharing and located.removal):
            return part
        without = self._with(turn.repairs, located.removal)

        def needs_it(part: Part) -> bool:
            outcomes = (bench.judged(part.check_id(c), c, without) for c in part.checks)
            return any(outcome.status != "passed" for outcome in outcomes)

        return next(filter(needs_it, [part, *sharing]), part)

    def _earlier(self, part: Part) -> list[Part]:
        """The parts that share code with this one and go first: those that it calls, and of the
        rest, those that the course lists first."""
        reach = self._runs(part)
        used = {each for subject in part.subjects for each in subject.uses}
        found = []
        for other in self._parts:
            if other is not part and reach & (others := self._runs(other)):
                calls = not reach.isdisjoint(other.definitions)
                is_called = not others.isdisjoint(part.definitions)
                is_listed_first = self._parts.index(other) < self._parts.index(part)
                if used and not is_called and used.isdisjoint(s.partner for s in other.subjects):
                    continue  # its code is there for another of a model's configurations
                goes_first = calls > is_called or (calls == is_called and is_listed_first)
                if goes_first and any(map(self._bench.is_students_own, other.subjects)):
                    found.append(other)
        return found

    def _reached_by(self, part: Part) -> frozenset[str]:
        return self._reach.reach(*(each.name for s in part.subjects for each in (s, s.partner)))

    def _trusted(self, check: Check, repairs: Repairs) -> set[str]:
        """The functions of other parts that a check's subject may call, if they are right."""
        own = {check.subject.name, check.subject.partner.name}
        reach = self._reach.reach(*own) - own
        others = [(p.check_id(c), c) for p in self._parts for c in p.checks]
        others = [(id, other) for id, other in others if other.subject.name in reach]
        names = {other.subject.name for _, other in others}
        if uses := check.subject.uses:  # What a model uses is right, or else has a stand-in.
            return names | {name for u in uses for name in (u.name, getattr(u, "backward", ""))}
        return names - {
            c.subject.name for id, c in others if not self._bench.passes(id, c, repairs)
        }

    def _with(self, repairs: Repairs, others: Repairs) -> Repairs:
        return Program(self._bench.submission.sources, [*repairs, *others]).patches
