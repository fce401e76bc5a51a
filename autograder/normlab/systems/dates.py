"""Reading a time such as `maandag, 28 december 2026, 15:56`, in whichever language it is."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from functools import cache
from typing import NamedTuple

YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
CLOCK = re.compile(r"(?s)(.*)(?<!\d)(\d{1,2})[:.h](\d\d)(?!\d)(.*)")


class Language(NamedTuple):
    """A language's names, as `_words` spells them. `halves` has the hours to add for am and pm."""

    months: set[tuple[str, int]]
    weekdays: set[tuple[str, int]]
    halves: dict[str, int]


def looks_like_time(text: str) -> bool:
    return len(text) < 200 and bool(YEAR.search(text) and CLOCK.match(text))


@cache
def read(text: str) -> datetime | None:
    """The time, if its weekday fits its date. A word can name other months in other languages."""
    if not looks_like_time(text):
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(text).replace(tzinfo=None)
    clock = CLOCK.match(text)
    assert clock
    before, hour, minute, after = _words(clock[1]), int(clock[2]), int(clock[3]), _words(clock[4])
    for language in _languages():
        if len(days := set(_days(before, language))) == 1:
            for half, added in language.halves.items():
                if half == after or (not after.strip() and before.endswith(half)):
                    hour, after = hour % 12 + added, ""
                    break
            # A word that is not known may mean the afternoon.
            if minute < 60 and hour < 24 and (hour > 12 or not after.strip()):
                return datetime.combine(days.pop(), time(hour, minute))
    return None


def _days(text: str, language: Language) -> Iterator[date]:
    """Each way to read the text as a weekday, a month, and two numbers that agree with them."""
    for weekday_name, weekday in language.weekdays:
        if weekday_name not in text:
            continue
        rest = text.replace(weekday_name, " ", 1)
        for name, month in language.months:
            numbers = re.findall(r"\d+", rest.replace(name, " ", 1)) if name in rest else []
            with suppress(ValueError):
                day, year = sorted(map(int, numbers))
                if 2000 < year < 2100 and date(year, month, day).weekday() == weekday:
                    yield date(year, month, day)


def _words(text: str) -> str:
    """Words and numbers in lower case, each between spaces."""
    text = unicodedata.normalize("NFKC", text).casefold()
    # \w would drop the vowel possible_match_keys of Indian scripts.
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    words = re.findall(r"\d+|[^ \d]+", kept)
    return f" {' '.join(str(int(word)) if word.isdecimal() else word for word in words)} "


def _languages() -> Iterator[Language]:
    from babel import localedata

    yield _language("en")
    yield from (_language(id) for id in sorted(localedata.locale_identifiers()) if "_" not in id)


@cache
def _language(code: str) -> Language:
    from babel import Locale

    locale = Locale(code)
    months, weekdays = (
        {
            (_words(name), number)
            for context in ("format", "stand-alone")
            for width in ("wide", "abbreviated")
            for number, name in names[context][width].items()
        }
        for names in (locale.months, locale.days)
    )
    # Some scripts put no space around the weekday.
    weekdays |= {(_words(name).strip(), day) for day, name in locale.days["format"]["wide"].items()}
    own = locale.day_periods["format"]["abbreviated"]
    halves = {" am ": 0, " pm ": 12}
    halves |= {_words(own[half]): added for half, added in (("am", 0), ("pm", 12)) if half in own}
    return Language(months, weekdays, halves)
