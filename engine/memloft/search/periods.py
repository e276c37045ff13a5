"""The days that a query names, as spans of time and as a note might spell them."""

import calendar
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from memloft.store.term_counts import Statistics
from memloft.text.dates import DateMention

MOST_YEARS = 12
_EARLIEST, _LATEST = date(1971, 1, 1), date(2999, 12, 31)
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip


class Period(NamedTuple):
    first: date
    last: date

    def days_from(self, day: date) -> int:
        """0 inside the period, negative before it."""
        return min((day - self.first).days, 0) + max((day - self.last).days, 0)

    def for_sql(self, slack_days: int) -> dict[str, str | float]:
        """People often speak of a day on the days after it."""
        start = datetime.combine(self.first, time.min)
        end = datetime.combine(self.last + timedelta(slack_days), time.max)
        return {
            "first": str(self.first),
            "last": str(self.last),
            "from": start.timestamp(),
            "until": end.timestamp(),
        }


def _in_year(day: date, year: int) -> date:
    return day.replace(year=year, day=min(day.day, calendar.monthrange(year, day.month)[1]))


def _years_in_store(statistics: Statistics) -> range:
    times = statistics.db.execute(
        """SELECT min(day), max(day) FROM note_files f
           WHERE day IS NOT NULL AND EXISTS (SELECT 1 FROM note_chunks WHERE file_id = f.id AND level = 0)"""
        if statistics.public_only
        else """SELECT (SELECT min(time) FROM memory_items WHERE replaced_by IS NULL),
                  (SELECT max(time) FROM memory_items WHERE replaced_by IS NULL),
                  (SELECT min(day) FROM note_files WHERE day IS NOT NULL),
                  (SELECT max(day) FROM note_files WHERE day IS NOT NULL)"""
    ).fetchone()
    years = [datetime.fromtimestamp(t).year if isinstance(t, float) else int(t[:4]) for t in times if t]
    return range(max(min(years), max(years) - MOST_YEARS), max(years) + 1) if years else range(0)


def periods_of(statistics: Statistics, mentions: list[DateMention]) -> list[Period]:
    """A mention without a year stands for that time in each year that the store covers."""
    years = _years_in_store(statistics) if any(mention.any_year for mention in mentions) else range(0)
    periods = []
    for _, _, first, last, any_year in mentions:
        if any_year:
            periods += [Period(_in_year(first, y - last.year + first.year), _in_year(last, y)) for y in years]
        else:
            periods.append(Period(max(first, _EARLIEST), min(last, _LATEST)))
    return [
        period for period in dict.fromkeys(periods) if _EARLIEST <= period.first <= period.last <= _LATEST
    ]


def spellings_of(mention: DateMention) -> Iterator[tuple[str, re.Pattern[str]]]:
    """For one day: text to look up in the index, and the pattern that confirms it in folded text."""
    if mention.first != mention.last:
        return
    year, month, day = mention.first.year, mention.first.month, mention.first.day
    name = _MONTHS[month - 1]
    any_year = r"\d{4}" if mention.any_year else str(year)
    no_other_year = "" if mention.any_year else rf"(?!,? (?!{year})\d{{4}})"
    pattern = re.compile(
        rf"(?<!\d){any_year}(?:[-/.]0?{month}[-/.]0?{day}|{month:02}{day:02}| ?年 ?0?{month} ?月 ?0?{day})(?!\d)"
        rf"|(?<![\d年])0?{month} ?月 ?0?{day} ?[日号]"
        rf"|\b(?:{name[:3]}(?:{name[3:]}|\.)? {day}(?:st|nd|rd|th)?"
        rf"|{day}(?:st|nd|rd|th)?(?: of)? {name[:3]}(?:{name[3:]})?)"
        rf"\b{no_other_year}"
    )
    for spelling in (f"{month:02} {day:02}", f"{month}月{day}", f"{name} {day}", f"{name[:3]} {day}"):
        yield spelling, pattern
    if not mention.any_year:
        yield f"{year}{month:02}{day:02}", pattern
        yield f"{year} {month} {day}", pattern
