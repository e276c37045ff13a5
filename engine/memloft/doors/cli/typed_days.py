"""`--since` and `--until` as a person types them. The library's filters take only ISO 8601."""

from contextlib import suppress
from datetime import date, datetime
from typing import Literal

from memloft.errors import InputError
from memloft.messages import say
from memloft.search.filter import Filter
from memloft.text.dates import DateMention, find_dates
from memloft.text.fold import fold

MAX_PHRASE_CHARS = 200


def iso_date(typed: str, edge: Literal["first", "last"], now: datetime) -> str:
    """A phrase such as "last week" gives its first or its last day. Of several meanings, the latest that has begun."""
    with suppress(InputError):
        Filter.of(since=typed)
        return typed
    phrase = " ".join(fold(typed).split()).removeprefix("the ")
    meanings = _meanings(phrase, now) if len(phrase) <= MAX_PHRASE_CHARS else []
    # Nothing says whether 03/04/2025 is in March or in April.
    if not meanings or (len(meanings) > 1 and not any(map(str.isalpha, phrase))):
        raise InputError(say("doors.bad_day", date=typed))
    if all(days.any_year and days.first > now.date() for days in meanings):
        meanings = _meanings(phrase, datetime(now.year - 1, 12, 31))
    meant = max(meanings, key=lambda days: (days.first <= now.date(), days.first))
    day: date = getattr(meant, edge)
    return day.isoformat()


def _meanings(phrase: str, now: datetime) -> list[DateMention]:
    """The whole phrase must be a date, or "yesterday 14:00" would lose its time without a word."""
    for lead in ("", "in "):  # a bare "may" or "march" is a month only after such a word
        text = lead + phrase
        if whole := [m for m in find_dates(text, now) if m.start <= len(lead) and m.end == len(text)]:
            return whole
    return []
