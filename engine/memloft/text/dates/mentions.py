"""The days and periods that a query names, in Chinese or English.

No library does this job within a search's budget. dateparser takes about half a second to import and tens of
milliseconds for a prompt, gives instants rather than periods, and reads "may I" as a month.

Each language's rules find plain phrases ("May", "去年"). Here neighbours are put together: with a year, then
as a part ("early May"), then as a range, then as a starting point ("since May").
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from operator import add
from typing import NamedTuple

from memloft.text.dates import chinese, english, holidays, numeric
from memloft.text.dates.rules import Period, Reading, after, before, compiled, fixed, one_day

_RULES = (numeric.RULES, english.RULES, chinese.RULES, holidays.RULES)
_YEAR_FIRST = r" ?的? ?"
_YEAR_LAST = r" ?, ?| (?:of |in )?|-|"
_RANGE = r" ?(?:[-~–—〜]{1,2}|一?直?到|至) ?| (?:to|through|thru|until|till) "
_BETWEEN = r" and |[和与跟]"
_MAX_GAP_CHARS = 9
# Leap days are at most eight years apart.
_YEARS_TO_TRY = 9
_LUNAR_YEARS = 3


class DateMention(NamedTuple):
    """`text[start:end]` names the days from `first` to `last`, in every year if `any_year`."""

    start: int
    end: int
    first: date
    last: date
    any_year: bool


class _Phrase(NamedTuple):
    start: int
    end: int
    readings: Sequence[Reading]


_Join = Callable[[str, _Phrase, _Phrase], Sequence[Reading]]


def find_dates(text: str, now: datetime) -> list[DateMention]:
    """Read text from `fold_keeping_case` or `fold`. An ambiguous phrase gives one mention for each meaning.

    A phrase without a year is placed in the latest year up to `now`'s that has it. A lunar festival moves
    too far for that, so it gives its exact days in each of the last three years.
    """
    today = now.date()
    phrases = _joined(text, _plain_phrases(text, today), _with_year_or_week)
    phrases = _widened(text, phrases, lambda *place: _part(text, *place))
    phrases = _joined(text, phrases, _as_range)
    phrases = _widened(text, phrases, lambda *place: _counted_from(text, today, *place))
    found = (
        DateMention(start, end, *period, any_year)
        for start, end, readings in _confirmed(text, phrases)
        for reading in readings
        for period, any_year in _placed(reading, today)
    )
    return list(dict.fromkeys(found))


def _plain_phrases(text: str, today: date) -> list[_Phrase]:
    cues = {*text, *compiled("[a-z]{2,}").findall(text.lower())}
    if not text.isascii():
        cues.update(map(add, text, text[1:]))
    found = [_Phrase(*phrase) for rules in _RULES for phrase in rules.read(text, cues, today)]
    kept: list[_Phrase] = []
    for phrase in sorted(found, key=lambda phrase: (phrase.start, -phrase.end)):
        if not kept or phrase.start >= kept[-1].end:
            kept.append(phrase)
    return kept


def _joined(text: str, phrases: list[_Phrase], join: _Join) -> list[_Phrase]:
    kept: list[_Phrase] = []
    for phrase in phrases:
        if kept and phrase.start - kept[-1].end <= _MAX_GAP_CHARS and (both := join(text, kept[-1], phrase)):
            kept[-1] = _Phrase(kept[-1].start, phrase.end, both)
        else:
            kept.append(phrase)
    return kept


def _widened(
    text: str, phrases: list[_Phrase], widen: Callable[[int, int, Sequence[Reading]], _Phrase | None]
) -> list[_Phrase]:
    """Let each phrase take in the words around it, even those that were read as a phrase of their own."""
    kept: list[_Phrase] = []
    for phrase in phrases:
        if kept and phrase.start < kept[-1].end:
            continue
        phrase = widen(*phrase) or phrase
        while kept and kept[-1].end > phrase.start:
            kept.pop()
        kept.append(phrase)
    return kept


def _gap_is(pattern: str, text: str, left: _Phrase, right: _Phrase) -> bool:
    return compiled(pattern).fullmatch(text, left.end, right.start) is not None


def _with_year_or_week(text: str, left: _Phrase, right: _Phrase) -> Sequence[Reading]:
    year_first = "-" if after(text, left.end, r"-[qh]\d") else _YEAR_FIRST  # 2024-Q2 is no range
    for outer, inner, gap in ((left, right, year_first), (right, left, _YEAR_LAST)):
        frame, first = outer.readings[0], inner.readings[0]
        if frame.year is None or not _gap_is(gap, text, left, right):
            continue
        if frame.kind == "year" and first.year is None:
            # "Winter 2023" is said of both winters that touch the year.
            years = (frame.year, frame.year + 1) if first.kind == "winter" else (frame.year,)
            return [Reading(reading.in_year, year) for reading in inner.readings for year in years]
        if frame.kind == "week" and first.kind == "weekday":
            return [fixed(one_day(frame.in_year(0)[0], first.in_year(0)[0].weekday()))]
    # In "Tuesday, 5 March" and "3月5日(周二)" the weekday only repeats the date.
    for weekday, day in ((left, right), (right, left)):
        repeats = weekday.readings[0].kind == "weekday" and day.readings[0].kind in ("", "day")
        if repeats and not day.readings[0].doubtful and _gap_is(r",? ?\(?", text, left, right):
            return day.readings
    return ()


def _part(text: str, start: int, end: int, readings: Sequence[Reading]) -> _Phrase | None:
    found = chinese.part_after(text, end) or english.part_before(text, start)
    if not found:
        return None
    words, narrow = found

    def narrowed(reading: Reading) -> Reading:
        return Reading(lambda year: narrow(reading.in_year(year)), reading.year)

    return _Phrase(min(start, words.start()), max(end, words.end()), [*map(narrowed, readings)])


def _as_range(text: str, left: _Phrase, right: _Phrase) -> Sequence[Reading]:
    if left.readings[0].kind == "range":
        return ()
    between = _gap_is(_BETWEEN, text, left, right) and (
        before(text, left.start, r"\bbetween ") or text.startswith("之间", right.end)
    )
    if not (between or _gap_is(_RANGE, text, left, right)):
        return ()
    if len(left.readings) == len(right.readings):  # 5/3/2024 to 8/3/2024 keeps one order of day and month
        return [*map(_range, left.readings, right.readings)]
    return [_range(opening, closing) for opening in left.readings for closing in right.readings]


def _range(opening: Reading, closing: Reading) -> Reading:
    def in_year(year: int) -> Period:
        first = opening.in_year(opening.year or year)[0]
        last = closing.in_year(closing.year or year)[1]
        if last < first and opening.year is None:
            first = opening.in_year(year - 1)[0]
        elif last < first and closing.year is None:
            last = closing.in_year(year + 1)[1]
        if closing.kind == "weekday":
            last = one_day(first, (last.weekday() - first.weekday()) % 7)[0]
        return min(first, last), max(first, last)

    # Two doubtful months confirm each other; "2000-2020" may still be any pair of numbers.
    doubtful = opening.doubtful and closing.doubtful and opening.kind == "year"
    return Reading(in_year, opening.year or closing.year, "range", doubtful)


def _counted_from(
    text: str, today: date, start: int, end: int, readings: Sequence[Reading]
) -> _Phrase | None:
    if found := english.offset_before(text, start) or chinese.offset_after(text, end):
        words, move = found

        def moved(reading: Reading) -> Reading:
            return Reading(lambda year: move(reading.in_year(year)), reading.year)

        return _Phrase(min(start, words.start()), max(end, words.end()), [*map(moved, readings)])
    if since := english.since_before(text, start) or chinese.since_after(text, end):
        firsts = (next(_begun(reading, today), None) for reading in readings)
        if periods := [fixed((first, today)) for first in firsts if first]:
            return _Phrase(min(start, since.start()), max(end, since.end()), periods)
    return None


def _confirmed(text: str, phrases: list[_Phrase]) -> list[_Phrase]:
    """Keep a doubtful phrase only after a preposition or another date: "in May and June"."""
    kept: list[_Phrase] = []
    for phrase in phrases:
        if (
            not phrase.readings[0].doubtful
            or english.is_introduced(text, phrase.start)
            or (kept and _gap_is(",? (?:and|or) ", text, kept[-1], phrase))
        ):
            kept.append(phrase)
    return kept


def _periods(reading: Reading, today: date) -> Iterator[Period]:
    """The reading in its own year, or else in each year back from today's."""
    for year in [reading.year] if reading.year else range(today.year, today.year - _YEARS_TO_TRY, -1):
        try:
            first, last = reading.in_year(year)
        except (ValueError, OverflowError):  # 30 February, or a year beyond the calendar
            continue
        if first <= last:
            yield first, last


def _begun(reading: Reading, today: date) -> Iterator[date]:
    return (first for first, _ in _periods(reading, today) if first <= today)


def _placed(reading: Reading, today: date) -> Iterator[tuple[Period, bool]]:
    lunar = reading.kind == "lunar"
    for _, period in zip(range(_LUNAR_YEARS if lunar else 1), _periods(reading, today), strict=False):
        yield period, reading.year is None and not lunar
