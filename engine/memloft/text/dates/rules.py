"""What the date readers of both languages share: their rules, and calendar arithmetic."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

Period = tuple[date, date]
Yearly = Callable[[int], Period]

_MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12}


class Reading(NamedTuple):
    """One meaning of a phrase. It stays a function of the year, which a neighbouring phrase may supply."""

    in_year: Yearly
    year: int | None = None
    # What lets neighbours combine: a unit such as "year" or "week", "weekday", "winter" or "lunar".
    kind: str = ""
    # "May" or "2022" alone may be no date at all; it counts once the words around it confirm it.
    doubtful: bool = False


Reader = Callable[[re.Match[str], date], Sequence[Reading]]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    # With ASCII, \b also falls between a Chinese character and a digit or letter.
    return re.compile(pattern, re.ASCII | re.IGNORECASE)


class Rules:
    """Patterns with their readers. Each is compiled and run only for a text that holds one of its cues."""

    def __init__(self) -> None:
        self._rules: list[tuple[frozenset[str], str, Reader]] = []

    def add(self, cues: Iterable[str], pattern: str) -> Callable[[Reader], Reader]:
        def register(reader: Reader) -> Reader:
            self._rules.append((frozenset(cues), pattern, reader))
            return reader

        return register

    def read(self, text: str, cues: set[str], today: date) -> Iterator[tuple[int, int, Sequence[Reading]]]:
        for wanted, pattern, reader in self._rules:
            if not wanted.isdisjoint(cues):
                for match in compiled(pattern).finditer(text):
                    try:
                        readings = reader(match, today)
                    except (ValueError, OverflowError):  # a day that the calendar does not have
                        continue
                    if readings:
                        yield match.start(), match.end(), readings


def before(text: str, place: int, pattern: str, reach: int = 40) -> re.Match[str] | None:
    """Match a pattern that ends at `place`."""
    return compiled(rf"(?:{pattern})\Z").search(text, max(0, place - reach), place)


def after(text: str, place: int, pattern: str) -> re.Match[str] | None:
    return compiled(pattern).match(text, place)


def fixed(period: Period, kind: str = "") -> Reading:
    return Reading(lambda _: period, period[0].year, kind)


def whole_year(year: int, doubtful: bool = False) -> Reading:
    return Reading(lambda _: months(year, 1, 12), year, "year", doubtful)


def days_of_month(month: int, first: int, last: int | None = None, year: int | None = None) -> Reading:
    return Reading(lambda y: (date(y, month, first), date(y, month, last or first)), year)


def months_of_year(month: int, count: int = 1, doubtful: bool = False) -> Reading:
    return Reading(lambda year: months(year, month, count), doubtful=doubtful)


def season(index: int, doubtful: bool = False) -> Reading:
    """Northern seasons, from 0 for spring. A year's winter is the one that ends in it."""
    month = (3, 6, 9, 0)[index]
    return Reading(lambda year: months(year, month, 3), None, "winter" if index == 3 else "", doubtful)


def one_day(day: date, shift: int = 0) -> Period:
    return day + timedelta(shift), day + timedelta(shift)


def months(year: int, month: int, count: int = 1) -> Period:
    """`count` whole months. A month outside 1 to 12 runs into the years around."""
    first, following = (divmod(year * 12 + month - 1 + step, 12) for step in (0, count))
    return date(first[0], first[1] + 1, 1), date(following[0], following[1] + 1, 1) - timedelta(1)


def calendar_unit(today: date, unit: str, shift: int) -> Period:
    """The day, week (from Monday), weekend, month, quarter, half or year that is `shift` from today's."""
    if unit == "day":
        return one_day(today, shift)
    if unit in _MONTHS_IN:
        size = _MONTHS_IN[unit]
        return months(today.year, (today.month - 1) // size * size + 1 + shift * size, size)
    monday = today + timedelta(7 * shift - today.weekday())
    return monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6)


def shifted(today: date, unit: str, shift: int) -> Reading:
    return fixed(calendar_unit(today, unit, shift), unit)


def ago(today: date, unit: str, fewest: int, most: int) -> Reading:
    """From `most` units ago to `fewest` units ago; negative counts lie ahead."""
    if unit == "half":  # nobody means a half of the calendar year by "half a year ago"
        unit, fewest, most = "month", 6 * fewest - 1, 6 * most + 1
    ends = (*calendar_unit(today, unit, -most), *calendar_unit(today, unit, -fewest))
    return fixed((min(ends), max(ends)))


def stretch(today: date, unit: str, count: int) -> Reading:
    """From today to the same day `count` units ahead, or back if negative."""
    if unit in _MONTHS_IN:
        first, last = months(today.year, today.month + count * _MONTHS_IN[unit])
        other = first.replace(day=min(today.day, last.day))
    else:
        other = today + timedelta(count * (1 if unit == "day" else 7))
    return fixed((min(today, other), max(today, other)))


def latest_weekday(day: date, weekday: int) -> date:
    """The last such weekday (0 is Monday) on or before the day."""
    return day - timedelta((day.weekday() - weekday) % 7)


def weekday_of_week(today: date, weekday: int, shift: int) -> Period:
    return one_day(today, 7 * shift + weekday - today.weekday())


def third(period: Period, index: int) -> Period:
    """The beginning (0), middle or end of a period. A month divides at its 10th and 20th."""
    first, last = period
    size = (last - first).days + 1
    if size > 80 and first.day == 1 and (count := round(size / 30.4)) % 3 == 0:
        return months(first.year, first.month + index * count // 3, count // 3)
    if size < 3:
        return period
    step = 10 if 28 <= size <= 31 else size // 3
    return first + timedelta(index * step), last if index == 2 else first + timedelta((index + 1) * step - 1)


def half(period: Period, index: int) -> Period:
    first, last = period
    size = (last - first).days + 1
    if size >= 365:
        return months(first.year, first.month + 6 * index, 6)
    middle = first + timedelta(15 if 28 <= size <= 31 else size // 2)
    return (middle, last) if index else (first, max(first, middle - timedelta(1)))


def nth(period: Period, unit: str | int, index: int, count: int = 1) -> Period:
    """A period's first (0), second, ... or last (-1) day, week, weekend, month or numbered weekday."""
    first, last = period
    if unit == "month":
        anchor, step = (last, 1 - count) if index < 0 else (first, index)
        return months(anchor.year, anchor.month + step, count)
    if unit in ("day", "week"):
        size = count * (7 if unit == "week" else 1)
        start = last - timedelta(size - 1) if index < 0 else first + timedelta(index * size)
        return max(start, first), min(start + timedelta(size - 1), last)
    weekday = unit if isinstance(unit, int) else 5
    day = latest_weekday(last if index < 0 else first + timedelta(7 * index + 6), weekday)
    return day, day + timedelta(1 if unit == "weekend" else 0)
