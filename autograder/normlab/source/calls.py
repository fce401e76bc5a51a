"""Who calls whom among the top-level definitions of some files.

It goes by the words in each definition, so it needs no parsing, and a syntax error hides nothing.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")

BEGINNING = re.compile(r"^(?:(?:def|class) +(\w+)|(\w+) *(?::.*)?=)", re.MULTILINE)
NICKNAME = re.compile(r"\b(\w+) as (\w+)")
PROSE = re.compile(r"(?s)'''.*?(?:'''|\Z)|" r'""".*?(?:"""|\Z)|#[^\n]*')
WORD = re.compile(r"[A-Za-z_]\w*")


def top_level(name: str) -> str:
    """The definition that holds a subject: `Conv` for "Conv.forward", and `make` for "make()"."""
    return name.partition(".")[0].removesuffix("()")


def reachable(start: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> list[T]:
    """Some nodes of a graph, and then all that they lead to, the nearest first."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for node in found:  # it grows on the way
        found += [each for each in dict.fromkeys(neighbours(node)) if each not in seen]
        seen.update(found[len(seen) :])
    return found


class CallGraph:
    """Args:
        subjects: names to know besides the top-level ones, such as "Conv.forward" and "make()".

    Attributes:
        texts: the source of each definition of each name.
    """

    def __init__(self, sources: Mapping[str, str], subjects: Iterable[str] = ()) -> None:
        self.texts: dict[str, list[str]] = {}
        self._mentions: dict[str, list[str]] = {}
        for source in sources.values():
            beginnings = list(BEGINNING.finditer(source))
            ends = [*(each.start() for each in beginnings[1:]), len(source)]
            for beginning, end in zip(beginnings, ends, strict=False):
                text = source[beginning.start() : end]
                self.texts.setdefault(beginning[1] or beginning[2], []).append(text)
        for name, nickname in NICKNAME.findall("\n".join(sources.values())):
            if name in self.texts:
                self.texts.setdefault(nickname, []).append(name)
        inner = sorted({name for name in subjects if top_level(name) != name})
        self._word = re.compile("|".join([*(rf"{re.escape(n)}\b" for n in inner), WORD.pattern]))
        for name in inner:
            self._add_inner(name)

    def _add_inner(self, name: str) -> None:
        """A method leads to the rest of its class only if it names the class, `cls` or `self`."""
        owner, method = top_level(name), name.partition(".")[2]
        whole = "\n".join(self.texts.get(owner, ()))
        pattern = rf"(?ms)^([ \t]+)(def +{re.escape(method)}\b.*?)(?=^\1def |\Z)"
        texts = [re.sub(r"\b(cls|self)\b", owner, text) for _, text in re.findall(pattern, whole)]
        self.texts[name] = texts or [owner]  # It may be inherited, or assigned.
        if texts:
            self.texts[owner].append(name)

    def reach(self, *names: str, without: Collection[str] = ()) -> frozenset[str]:
        """These definitions and all that they may run, by ways that avoid some others."""

        def callees(name: str) -> list[str]:
            return [each for each in self._mentioned_in(name) if each not in without]

        return frozenset(reachable(names, callees))

    def functions(self, names: Iterable[str]) -> frozenset[str]:
        """Those of some names that are functions or classes, and not constants."""
        texts = ((name, "".join(self.texts.get(name, ()))) for name in names)
        return frozenset(name for name, text in texts if text.startswith(("def ", "class ")))

    def _mentioned_in(self, name: str) -> list[str]:
        if name not in self._mentions:
            code = PROSE.sub("", "\n".join(self.texts.get(name, ())))
            self._mentions[name] = sorted(self.texts.keys() & self._word.findall(code))
        return self._mentions[name]
