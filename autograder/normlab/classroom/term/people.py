"""Who is who across a term's assignments."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from ...systems.gradebook import letters, words
from ...systems.identity import Author
from ...systems.registry import SYSTEMS
from ...systems.sheets import loose
from .assignment import TermAssignment, TermSubmission
from .file import Term

FIXED_IDS = {system.name for system in SYSTEMS if system.has_fixed_ids}
UNDER_MEMBER = {system.name for system in SYSTEMS if system.files_under_member}


@dataclass(eq=False)
class TermStudent:
    """One student of the term, or else a submission whose authors are all unknown.

    Attributes:
        ids: all their ids, as `loose` spells them.
        entries: their submissions, by assignment. More than one needs attention.
        is_stated: the term file names them.
    """

    label: str
    ids: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    systems: set[str] = field(default_factory=set)
    entries: dict[str, list[TermSubmission]] = field(default_factory=dict)
    is_stated: bool = False

    def counting(self, assignment: str) -> list[TermSubmission]:
        """Their submissions that count. One that the instructor gave them wins over the others."""
        live = [entry for entry in self.entries.get(assignment, ()) if not entry.is_dropped]
        return [entry for entry in live if entry.is_stated] or live

    def may_be(self, other: "TermStudent") -> bool:
        """Whether two students who share no id may be one person."""
        if (self.is_stated and other.is_stated) or not (self.ids and other.ids):
            return False
        if any(self.counting(name) and other.counting(name) for name in self.entries):
            return False
        if not (shared := self.systems & other.systems):
            return True
        if shared & FIXED_IDS:
            return False
        return any(_resemble(one, two) for one in self.names for two in other.names)


# An assignment's name, a submission to it, and one of that submission's authors.
Authorship = tuple[str, TermSubmission, Author]


def identify(term: Term, assignments: Sequence[TermAssignment]) -> list[TermStudent]:
    """Everyone in the term. It also updates each submission's authors from the term file."""
    for assignment in assignments:
        for entry in assignment.entries:
            _apply_stated(term, assignment.name, entry)
    authorships = [
        (a.name, e, author) for a in assignments for e in a.entries for author in e.authors
    ]
    keys = [_ids(entry, author) for _, entry, author in authorships]
    _link_by_name(authorships, keys)
    stated = {loose(label): label for label in term.students}
    groups: dict[int, list[int]] = defaultdict(list)
    for index, group in enumerate(_groups(keys)):
        groups[group].append(index)
    people = [
        _person([authorships[i] for i in group], {id for i in group for id in keys[i]}, stated)
        for group in groups.values()
    ]
    return people + [
        TermStudent(entry.id, entries={assignment.name: [entry]})
        for assignment in assignments
        for entry in assignment.entries
        if not entry.authors
    ]


def unused(term: Term, assignments: Sequence[TermAssignment]) -> list[str]:
    """The ids under [students] that no submission has."""
    found = {id for a in assignments for entry in a.entries for id in _spellings(a.name, entry)}
    return [id for ids in term.students.values() for id in ids if loose(id) not in found]


def _spellings(assignment: str, entry: TermSubmission) -> set[str]:
    return {loose(entry.id), loose(f"{assignment}/{entry.id}")}


def _apply_stated(term: Term, assignment: str, entry: TermSubmission) -> None:
    spellings = _spellings(assignment, entry)
    labels = [label for label, ids in term.students.items() if spellings & {*map(loose, ids)}]
    if not labels:
        return
    if len(labels) == len(entry.authors) == 1:
        entry.authors = [Author(entry.authors[0].name, (*entry.authors[0].ids, *labels))]
    else:
        entry.authors = [Author("", (label,)) for label in labels]
        entry.is_team = entry.is_team or len(labels) > 1
    entry.has_unknown_authors, entry.is_stated = False, True


def _ids(entry: TermSubmission, author: Author) -> set[str]:
    return {loose(id) for id in (author.ids if entry.is_team else (entry.id, *author.ids))}


def _link_by_name(authorships: Sequence[Authorship], keys: list[set[str]]) -> None:
    """Add an author's name to their keys, unless two different people may have that name."""
    bearers: dict[str, list[int]] = defaultdict(list)
    for index, (_, _, author) in enumerate(authorships):
        bearers[words(author.name)].append(index)
    bearers.pop("", None)
    groups = _groups(keys)
    for name, indices in bearers.items():
        with_ids = {groups[i] for i in indices if authorships[i][2].ids}
        live = Counter(authorships[i][0] for i in indices if not authorships[i][1].is_dropped)
        if len(with_ids) <= 1 and max(live.values(), default=0) <= 1:
            for index in indices:
                keys[index].add(f"name {name}")
    for index, ids in enumerate(keys):
        ids.add(f"claim {index}")


def _groups(keys: Sequence[Iterable[str]]) -> list[int]:
    """A number for each set of keys. Sets that are joined by shared keys get the same number."""
    parents = list(range(len(keys)))

    def root(index: int) -> int:
        while parents[index] != index:
            index = parents[index]
        return index

    first: dict[str, int] = {}
    for index, ids in enumerate(keys):
        for id in ids:
            low, high = sorted((root(first.setdefault(id, index)), root(index)))
            parents[high] = low
    return [root(index) for index in range(len(keys))]


def _person(
    authorships: Sequence[Authorship], ids: set[str], stated: dict[str, str]
) -> TermStudent:
    own = [entry for _, entry, _ in authorships if not entry.is_team]
    given = [stated[id] for id in sorted(ids & stated.keys())]
    _, entry, author = authorships[0]
    labels = [*given, *(each.id for each in own), *author.ids, author.name or entry.id]
    person = TermStudent(labels[0], ids, is_stated=bool(given))
    for assignment, entry, author in authorships:
        if entry not in person.entries.setdefault(assignment, []):
            person.entries[assignment].append(entry)
        person.systems.add(entry.system)
        person.names.update(filter(None, [author.name]))
    # Work under their id but with quite another name may be a team's.
    for _, entry, author in authorships:
        if entry.system in UNDER_MEMBER and entry in own and not entry.is_stated:
            names = person.names if author.name == entry.name else {author.name}
            entry.has_unknown_authors |= not all(_resemble(entry.name, name) for name in names)
    return person


def _resemble(one: str, other: str) -> bool:
    """Whether two names differ only by a new first or last name, or by a typing error."""
    if {*words(one).split()} & {*words(other).split()}:
        return True
    one, other = letters(one), letters(other)
    is_close = SequenceMatcher(None, one, other).ratio() >= 0.75
    return is_close or one[:3] == other[:3] or one[-3:] == other[-3:]
