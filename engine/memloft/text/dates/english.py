"""Dates in English words."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from memloft.text.dates import rules as calendar
from memloft.text.dates.numeric import UNITS, full_year
from memloft.text.dates.rules import Period, Reading, Rules, after, before, fixed, one_day

RULES = Rules()
Change = tuple[re.Match[str], Callable[[Period], Period]]


def _numbered(words: str, first: int) -> dict[str, int]:
    return {word: number for number, forms in enumerate(words.split(), first) for word in forms.split("/")}


_MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sept/sep "
    "october/oct november/nov december/dec",
    1,
)
_WEEKDAYS = _numbered(
    "monday/mon tuesday/tues/tue wednesday/wed thursday/thurs/thur/thu friday/fri saturday/sat sunday/sun", 0
)
_SEASONS = _numbered("spring summer autumn/fall winter", 0)
_COUNTS = _numbered("one/an/a two three four five six seven eight nine ten eleven twelve", 1)
_ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    1,
) | {"thirtieth": 30}
_SHIFTS = {"last": -1, "previous": -1, "past": -1, "this": 0, "current": 0, "next": 1, "coming": 1}
_THIRDS = _numbered("early/beginning/start mid/middle late/end", 0)
_UNIT_WORDS = ("day", "weekend", "week", "fortnight", "month", "quarter", "year")
_UNIT_CUES = (*_UNIT_WORDS, *(unit + "s" for unit in _UNIT_WORDS))
# These are also people's names or everyday words.
_DOUBTFUL_MONTHS = frozenset(["march", "april", "may", "june", "august"])

_MONTH = rf"({'|'.join(_MONTHS)})(?![a-z])"
_WEEKDAY = "|".join(_WEEKDAYS)
_UNIT = "|".join(_UNIT_WORDS)
_DAY = rf"(\d\d?(?:st|nd|rd|th)?|(?:twenty[- ]|thirty[- ])?(?:{'|'.join(_ORDINALS)}))"
_COUNT = rf"(\d{{1,3}}|(?:a )?couple(?: of)?|(?:a )?few|several|{'|'.join(_COUNTS)})"
_TO = r"(?: ?[-–~] ?| (?:to|through|until|till|and) )"
_CLAUSE_GOES_ON = (
    r"(?![ '-]?[a-z])| (?:and|or|to|through|until|of|in|at|on|for|with|about|when|while|that|but"
    r"|last|this|next|i|we|you|he|she|they|it|the|my|our|was|is|did|before|after)\b"
)


def _day_number(word: str) -> int:
    if word[0].isdigit():
        return int(word.rstrip("stndrhSTNDRH"))
    *tens, ordinal = word.lower().replace("-", " ").split()
    return _ORDINALS[ordinal] + (0 if not tens else 20 if tens[0] == "twenty" else 30)


def _count(words: str) -> tuple[int, int]:
    """The fewest and the most that a count can mean."""
    words = words.lower()
    if words.isdigit() or words in _COUNTS:
        exact = _COUNTS.get(words) or int(words)
        return exact, exact
    return (2, 3) if "couple" in words else (2, 6)


def _is_verb(word: str, match: re.Match[str]) -> bool:
    """Whether the match ends in the "may" of "this may fail" or the "march" of "we march north"."""
    return word in ("may", "march", "mar", "MAY") and not after(match.string, match.end(), _CLAUSE_GOES_ON)


@RULES.add(_MONTHS, rf"\b{_MONTH}\.?[ -]?(?:the )?{_DAY}(?:{_TO}{_DAY})?\b(?![.:]\d)")
def _month_then_day(match: re.Match[str], today: date) -> list[Reading]:
    text = match.string
    is_verb = match[1] in ("may", "march") and (
        before(text, match.start(), r"\b(?:i|you|we|they|he|she|it|this|that) ")
        or not after(text, match.end(), _CLAUSE_GOES_ON)
    )
    if (is_verb and not is_introduced(text, match.start(), "on|by")) or after(text, match.end(), UNITS):
        return []
    month, first = _MONTHS[match[1].lower()], _day_number(match[2])
    last = _day_number(match[3] or match[2])
    if " and " in match[0] and not before(text, match.start(), r"\bbetween "):
        return [calendar.days_of_month(month, day) for day in (first, last)]
    return [calendar.days_of_month(month, first, last)]


@RULES.add(_MONTHS, rf"(?<![\w.:/$#])(?:{_DAY}{_TO}(?:the )?)?{_DAY}( of |[ -]?){_MONTH}(?:-(\d\d)\b)?")
def _day_then_month(match: re.Match[str], today: date) -> list[Reading]:
    text = match.string
    if _is_verb(match[4], match) and not is_introduced(text, match.start(), "on|by"):
        return []
    if match[2].isalpha() and match[3] != " of ":  # "my first March in Oslo"
        return []
    month, last = _MONTHS[match[4].lower()], _day_number(match[2])
    first = _day_number(match[1] or match[2])
    year = full_year(int(match[5]), today) if match[5] and match[3] == "-" else None
    if " and " in match[0] and not before(text, match.start(), r"\bbetween (?:the )?"):
        return [calendar.days_of_month(month, day) for day in (first, last)]
    if first > last:  # "28 to 3 May" began in April
        return [
            Reading(lambda y: (calendar.months(y, month - 1)[0].replace(day=first), date(y, month, last)))
        ]
    return [calendar.days_of_month(month, first, last, year)]


@RULES.add(_MONTHS, rf"\b{_MONTH}(?:\.(?= ?\d{{4}}))?(?: ?'(\d\d)\b|(?!'s|_|\())")
def _month(match: re.Match[str], today: date) -> list[Reading]:
    word = match[1].lower()
    asks = word == "may" and after(match.string, match.end(), r" (?:i|we)\b")
    # "In May I moved" is still a date.
    if _is_verb(match[1], match) or (asks and not is_introduced(match.string, match.start())):
        return []
    if match[2]:
        return [fixed(calendar.months(full_year(int(match[2]), today), _MONTHS[word]))]
    return [
        calendar.months_of_year(
            _MONTHS[word], doubtful=word in _DOUBTFUL_MONTHS or (len(word) <= 4 and word != "july")
        )
    ]


@RULES.add(_SEASONS, r"\b(spring|summer|autumn|fall|winter)(?:time)?\b(?![-_'])")
def _season(match: re.Match[str], today: date) -> list[Reading]:
    text, word = match.string, match[1].lower()
    if word in ("spring", "fall") and not after(text, match.end(), _CLAUSE_GOES_ON):
        return []
    if match[1] == "Spring" and not after(text, match.end(), r",? (?:of )?\d{4}"):  # the Java framework
        return []
    return [calendar.season(_SEASONS[word], doubtful=True)]


@RULES.add(
    [*_MONTHS, *_SEASONS], rf"\b(last|this past|this|next) ({'|'.join([*_MONTHS, *_SEASONS])})\b(?! \d)"
)
def _last_or_next_month_or_season(match: re.Match[str], today: date) -> list[Reading]:
    word, shift = match[2].lower(), _SHIFTS[match[1].lower().split()[-1]]
    if word in ("may", "march", "mar", "fall", "spring") and match[2] != word.title():
        if not after(match.string, match.end(), _CLAUSE_GOES_ON):
            return []
    elif match[2] == "Spring":
        return []
    reading = calendar.season(_SEASONS[word]) if word in _SEASONS else calendar.months_of_year(_MONTHS[word])
    periods = [reading.in_year(today.year + step) for step in (-1, 0, 1, 2)]
    if shift < 0:
        return [fixed(max(period for period in periods if period[1] < today))]
    if shift > 0:
        return [fixed(min(period for period in periods if period[0] > today))]
    return [fixed(periods[2] if word == "winter" and today.month >= 7 else periods[1])]


@RULES.add("qQ", r"(?<![a-z_])q([1-4])\b(?![:)]|\.\d)")
def _quarter(match: re.Match[str], today: date) -> list[Reading]:
    return [calendar.months_of_year(3 * int(match[1]) - 2, 3)]


@RULES.add(["quarter"], r"\b(first|second|third|fourth|1st|2nd|3rd|4th) quarter\b")
def _quarter_in_words(match: re.Match[str], today: date) -> list[Reading]:
    return [calendar.months_of_year(3 * _day_number(match[1]) - 2, 3)]


@RULES.add("12", r"\bh([12])(?= \d{4}\b)|(?:(?<=\d{4})|(?<=\d{4}[ -]))h([12])\b")
def _half_year(match: re.Match[str], today: date) -> list[Reading]:
    return [calendar.months_of_year(6 * int(match[1] or match[2]) - 5, 6)]


@RULES.add(
    ["today", "tonight", "yesterday", "tomorrow", "night", "morning", "afternoon", "evening"],
    r"\b(?:(day before )?(yesterday)|(day after )?(tomorrow)|(last night)|today|tonight"
    r"|this (?:morning|afternoon|evening))\b",
)
def _near_day(match: re.Match[str], today: date) -> list[Reading]:
    shift = bool(match[3]) + bool(match[4]) - bool(match[1]) - bool(match[2] or match[5])
    return [calendar.shifted(today, "day", shift)]


@RULES.add(_WEEKDAYS, rf"\b(?:(last|this past|this coming|this|next|on|every|each) )?({_WEEKDAY})\b")
def _weekday(match: re.Match[str], today: date) -> list[Reading]:
    lead, word = (match[1] or "").lower(), match[2].lower()
    weekday = _WEEKDAYS[word]
    if lead in ("every", "each") or (word in ("sat", "sun", "wed", "mon") and not match[2].istitle()):
        return []
    if lead in ("", "on"):
        latest = fixed(one_day(calendar.latest_weekday(today, weekday)), "weekday")
        return [latest] if lead or word.endswith("day") else []
    shift = _SHIFTS[lead.split()[-1]]
    periods = [] if " " in lead else [calendar.weekday_of_week(today, weekday, shift)]
    if shift:  # said on a Saturday, "last Tuesday" is four days ago to some and eleven to others
        periods.insert(
            0, one_day(calendar.latest_weekday(today + timedelta(7 if shift > 0 else -1), weekday))
        )
    return [fixed(period) for period in periods]


@RULES.add(
    _UNIT_CUES,
    rf"\b(the )?(?:(last|previous|this past|past|this|current|next|coming) ({_UNIT})"
    rf"|({_UNIT}) (before last|after next))\b",
)
def _last_or_next_unit(match: re.Match[str], today: date) -> list[Reading]:
    if match[4]:
        return [calendar.shifted(today, match[4].lower(), -2 if "last" in match[5].lower() else 2)]
    lead, unit = match[2].lower().split()[-1], match[3].lower()
    if unit == "day" or (lead == "last" and match[1] and after(match.string, match.end(), " of ")):
        return []
    if unit == "fortnight":
        return [calendar.stretch(today, "week", 2 * _SHIFTS[lead] or -2)]
    if unit != "weekend" and (lead == "past" or (lead == "last" and match[1])):
        return [calendar.stretch(today, unit, -1)]
    return [calendar.shifted(today, unit, _SHIFTS[lead])]


@RULES.add(
    _UNIT_CUES,
    rf"\b(last|past|previous|next|coming|recent) (?:\w{{1,6}} (?:or|to) )?(?:{_COUNT} )?({_UNIT})s\b(?! of )",
)
def _stretch(match: re.Match[str], today: date) -> list[Reading]:
    unit, (fewest, most) = match[3].lower(), _count(match[2] or "few")
    count = 7 if unit == "day" and most - fewest > 1 else min(most, fewest + 1)
    return [calendar.stretch(today, unit, count * _SHIFTS.get(match[1].lower(), -1))]


@RULES.add(["ago", "back", "now"], rf"(?<![\w.,])(half )?{_COUNT} ({_UNIT})s? (ago|back|from now)\b")
def _ago(match: re.Match[str], today: date) -> list[Reading]:
    unit, (fewest, most) = match[3].lower(), _count(match[2])
    if match[1]:
        return [calendar.ago(today, "half", 1, 1)] if unit == "year" else []
    if unit == "fortnight":
        unit, fewest, most = "week", 2 * fewest, 2 * most
    sign = -1 if match[4].lower() == "from now" else 1
    return [calendar.ago(today, unit, sign * fewest, sign * most)]


@RULES.add(
    ["other", "weekend"],
    r"\b(?<!every )the other (?:day|night)\b|\b(?:over|at|on) the (weekend)\b(?! of| before| after)",
)
def _lately(match: re.Match[str], today: date) -> list[Reading]:
    if match[1]:
        return [calendar.shifted(today, "weekend", 0 if today.weekday() >= 5 else -1)]
    return [calendar.ago(today, "day", 1, 7)]


@RULES.add(["days", "weeks"], rf"\bin {_COUNT} (day|week)s\b")
def _ahead(match: re.Match[str], today: date) -> list[Reading]:
    # "We built it in three days" is a length of time.
    if not before(match.string, match.start(), r"\b(?:due|is|are|starts?|begins?|ends?|expires?) ", 10):
        return []
    fewest, most = _count(match[1])
    return [calendar.ago(today, match[2].lower(), -fewest, -most)]


@RULES.add(["st", "nd", "rd", "th"], r"\bon the (\d\d?)(?:st|nd|rd|th)\b(?! ?[a-z-])")
def _day_of_the_latest_month(match: re.Match[str], today: date) -> list[Reading]:
    day = int(match[1])
    first = calendar.months(today.year, today.month - (day > today.day))[0]
    return [fixed(one_day(first.replace(day=day)))]


@RULES.add(["year", "month"], r"(?<=\bof )the (year|month)\b(?! \d| of)")
def _this_year_or_month(match: re.Match[str], today: date) -> list[Reading]:
    """As in "the end of the year"; "employee of the month" is no date."""
    return [calendar.shifted(today, match[1].lower(), 0)] if part_before(match.string, match.start()) else []


def is_introduced(text: str, start: int, also: str = "in") -> bool:
    """Whether the words before a doubtful phrase show that it is a date."""
    words = rf"{also}|in|during|since|until|till|throughout|between|around|before|after|year|(?:month|as) of"
    if before(text, start, rf"\b(?:{words}) (?:the )?|\b(?:over|for) the ", 16):
        return True
    # A letter from June may be from a person, but a photo from 2019 is from that year.
    words = "from|by|for" if text[start].isdigit() else "my|our|your|their"
    return before(text, start, rf"\b(?:{words}) ", 8) is not None


def part_before(text: str, start: int) -> Change | None:
    """Words such as "early" or "the first week of", and what they make of a period."""
    if not before(text, start, r"(?:of|in|early|mid|late|end)[ -](?:the )?", 12):
        return None
    thirds = r"\b(?:(early|mid|late)(?: in)?|(beginning|start|middle|end) of|(end))[ -](?:the )?"
    if words := before(text, start, thirds):
        index = _THIRDS[(words[1] or words[2] or words[3]).lower()]
        return words, lambda period: calendar.third(period, index)
    counted = (
        rf"\b(?:{_DAY}|last|final|latter) (?:{_COUNT} )?"
        rf"(half|day|weekend|week|month|{_WEEKDAY})s? (?:of|in) (?:the )?"
    )
    if words := before(text, start, counted):
        index, unit = _day_number(words[1]) - 1 if words[1] else -1, words[3].lower()
        if unit == "half":
            return words, lambda period: calendar.half(period, index != 0)
        count = _count(words[2] or "1")[1]
        return words, lambda period: calendar.nth(period, _WEEKDAYS.get(unit, unit), index, count)
    if words := before(text, start, r"\b(\d\d?)(?:st|nd|rd|th) of "):
        day = int(words[1])
        return words, lambda period: one_day(period[0].replace(day=day))
    return None


def offset_before(text: str, start: int) -> Change | None:
    """Words such as "two days before" or "the week of", and where they lead from a period."""
    if not before(text, start, "(?:before|after|of) ", 7):
        return None
    words = before(
        text,
        start,
        rf"\b(?:{_COUNT}|the|last) (day|night|weekend|week|month|{_WEEKDAY})s? (before|after|of) ",
    )
    if not words:
        return None
    unit, relation = words[2].lower().replace("night", "day"), words[3].lower()
    if relation == "of" and (words[1] or unit not in ("week", "weekend")):
        return None
    sign = 1 if relation == "after" else -1
    fewest, most = _count(words[1] or "1")

    def move(period: Period) -> Period:
        if relation == "of":
            return calendar.calendar_unit(period[0], unit, 0)
        edge = period[1] if sign > 0 else period[0]
        if unit in _WEEKDAYS or unit == "weekend":
            day = calendar.latest_weekday(edge + timedelta(7 if sign > 0 else -1), _WEEKDAYS.get(unit, 5))
            return day, day + timedelta(unit == "weekend")
        if unit == "week" and not words[1]:
            return calendar.stretch(edge + timedelta(sign), "day", 6 * sign).in_year(0)
        return calendar.ago(edge, unit, -sign * fewest, -sign * most).in_year(0)

    return words, move


def since_before(text: str, start: int) -> re.Match[str] | None:
    return before(text, start, r"\bsince (?:the )?", 10)
