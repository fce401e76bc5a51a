"""Count slip days through a term. Whatever is undecided makes a count a range, never a guess."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ...course.late import SlipDays
from ...systems.sheets import loose
from .assignment import TermAssignment, TermSubmission
from .file import Term
from .people import TermStudent, identify

GIVE_IDS = "Give its gradebook_ids."
SAY_WHO = "Say who is who under [students] in the term file."


@dataclass
class Ledger:
    """The slip days of a term.

    Attributes:
        available: the days that each submission may use, by assignment and id.
        left: the days that each person has at the end.
        doubts: the open questions of who is who, whether or not a grade depends on them.
    """

    available: dict[str, dict[str, SlipDays]]
    left: dict[TermStudent, SlipDays]
    doubts: list[str]


def count(term: Term, assignments: Sequence[TermAssignment]) -> Ledger:
    people = identify(term, assignments)
    # `unseen` stands for the students who have only ever been unnamed members of teams.
    unseen = TermStudent("", {""})
    left = dict.fromkeys([*people, unseen], SlipDays(term.slip_days, term.slip_days))
    ledger = Ledger({}, left, [])
    for assignment in assignments:
        _spend(ledger, assignment)
    del left[unseen]
    return ledger


def _spend(ledger: Ledger, assignment: TermAssignment) -> None:
    """Take the days that one assignment uses from what everyone has left."""
    name, left = assignment.name, ledger.left
    authors: dict[TermSubmission, list[TermStudent]] = defaultdict(list)
    for person in left:
        for entry in person.counting(name):
            authors[entry].append(person)
    absent = [person for person in left if person.ids and not person.counting(name)]
    _reset(left, assignment)

    available = ledger.available[name] = {}
    used = {}
    for entry in assignment.entries:
        days = _available(
            assignment, entry, [left[p] for p in authors[entry] if p.ids], left, absent
        )
        available[entry.id] = days
        fewest, most = min(entry.days[0], days.fewest), min(entry.days[1], days.most)
        is_known = entry.days[0] == entry.days[1]
        undecided = f"The lateness of {entry.id} in {name} is undecided. Settle that first."
        used[entry] = SlipDays(fewest, most, days.doubt if is_known else undecided)

    # Each known author spends the days of their submission.
    for person in left:
        if len(entries := person.counting(name)) == 1:
            left[person] = left[person].less(used[entries[0]])
        elif entries:
            ids = " and ".join(entry.id for entry in entries)
            doubt = f"{person.label} is in both {ids} in {name}. Drop one, or give gradebook_ids."
            ledger.doubts.append(doubt)
            left[person] = left[person].less(SlipDays(0, max(used[e].most for e in entries), doubt))

    # Someone without a submission may be behind another's, and so may have spent its days.
    possible: dict[TermStudent, list[SlipDays]] = defaultdict(list)
    for entry, theirs in authors.items():
        if entry.has_unknown_authors:
            doubt = f"It is not known who all the authors of {entry.id} in {name} are. {GIVE_IDS}"
            ledger.doubts.append(doubt)
        for person in absent:
            if not entry.has_unknown_authors:
                if not (other := next(filter(person.may_be, theirs), None)) or not person.entries:
                    continue
                pair = " and ".join(sorted([person.label, other.label]))
                doubt = f"{pair} may be one person. {SAY_WHO}"
                ledger.doubts.append(doubt)
            possible[person].append(SlipDays(0, used[entry].most, doubt))
    for person, uses in possible.items():
        left[person] = left[person].less(max(uses, key=lambda days: days.most))

    if assignment.problem:
        for person, days in left.items():
            # Once the problem is mended, even the days that the folder shows as used may come back.
            back = max((used[entry].fewest for entry in person.counting(name)), default=0)
            left[person] = SlipDays(0, days.most + back, assignment.problem)


def _reset(left: dict[TermStudent, SlipDays], assignment: TermAssignment) -> None:
    """Take the counts under the course file's [late.slip_days_left] in place of the term's."""
    given = assignment.policy.slip_days_left if assignment.policy else {}
    counts = {loose(id): days for id, days in given.items()}
    for person in left if counts else ():
        ids = person.ids | {loose(entry.id) for entry in person.counting(assignment.name)}
        if found := [counts[id] for id in ids & counts.keys()]:
            left[person] = SlipDays(min(found), min(found))


def _available(
    assignment: TermAssignment,
    entry: TermSubmission,
    authors: list[SlipDays],
    left: dict[TermStudent, SlipDays],
    absent: list[TermStudent],
) -> SlipDays:
    """A team has as many days as its member with the fewest."""
    policy = assignment.policy
    if policy and (own := policy.slip_days_left.get(entry.id.casefold())) is not None:
        return SlipDays(own, own)
    if policy and not assignment.in_term:
        return SlipDays(policy.slip_days, policy.slip_days)
    possible = (
        [left[person] for person in absent] if entry.has_unknown_authors or not authors else []
    )
    poorest = min([*authors, *possible], key=lambda days: days.fewest)
    most = min(days.most for days in authors) if authors else max(days.most for days in possible)
    if poorest in authors:
        return SlipDays(poorest.fewest, most, poorest.doubt)
    return SlipDays(poorest.fewest, most, f"It is not known who all its authors are. {GIVE_IDS}")
