"""Dates written in figures, told apart from versions, addresses, fractions and plain numbers."""

import re
from datetime import date

from memloft.text.dates.rules import Reading, Rules, after, before, fixed, months, one_day, whole_year

RULES = Rules()

_YEAR = r"(?:19|20)\d\d"
_MONTH = r"(?:1[0-2]|0?[1-9])"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_OPEN = r"(?=\d)(?<![\da-z#$¥€£=@])(?<!\d[.,:/])"
_CLOSE = r"(?!\d|[.,/]\d|(?!t\d)[a-z%])"
_NOT_A_DATE = (
    r"(?:\b(?:v|ver|version|port|pid|id|no|number|code|issue|ticket|order|seed|error|rfc|cve)\.?"
    r"|版本号?|端口号?|编号|单号|尾号|号码|密码|工号|学号)(?: is|是|为)? ?[:#-]? ?"
)
UNITS = (
    r" ?(?:%|(?:ms|px|[kmg]i?b|k|m|km|kg|rpm|usd|rmb|(?:byte|bit|row|line|item|file|user|word|token|char|step"
    r"|character|request|record|case|test|time|second|millisecond|minute|hour|day|week|month|year|dollar|euro"
    r"|point|page|mile|meter|iteration)s|people|yuan)\b|[元块个条次行人米字张份秒版]|毫秒)"
)
# A bare number further ahead than this is more likely a size (2048) than a year.
_YEARS_AHEAD = 15


def _is_other_number(match: re.Match[str]) -> bool:
    text = match.string
    return bool(before(text, match.start(), _NOT_A_DATE, 16) or after(text, match.end(), UNITS))


def _day(year: int, month: int, day: int) -> list[Reading]:
    exists = 1 <= month <= 12 and 1 <= day <= months(year, month)[1].day
    return [fixed(one_day(date(year, month, day)), "day")] if exists else []


def full_year(two_digits: int, today: date) -> int:
    return two_digits + (2000 if 2000 + two_digits <= today.year + _YEARS_AHEAD else 1900)


@RULES.add("12", rf"{_OPEN}({_YEAR})( ?[-/._] ?)({_MONTH})\2({_DAY}){_CLOSE}")
def _year_month_day(match: re.Match[str], today: date) -> list[Reading]:
    is_version = "." in match[2] and _is_other_number(match)
    return [] if is_version else _day(int(match[1]), int(match[3]), int(match[4]))


@RULES.add("12", rf"{_OPEN}({_YEAR})(\d\d)(\d\d){_CLOSE}")
def _eight_digits(match: re.Match[str], today: date) -> list[Reading]:
    if int(match[1]) > today.year + _YEARS_AHEAD or _is_other_number(match):
        return []
    return _day(*map(int, match.groups()))


@RULES.add("/.-", rf"{_OPEN}({_DAY})([-/.])({_DAY})\2({_YEAR}|(?<=/)\d\d){_CLOSE}")
def _day_and_month_in_either_order(match: re.Match[str], today: date) -> list[Reading]:
    one, other, year = int(match[1]), int(match[3]), int(match[4])
    if year < 100:
        year = full_year(year, today)
        # "10/20/30" is more often three sizes than a day far from now.
        if not -30 <= year - today.year <= 1:
            return []
    if match[2] == "." and _is_other_number(match):
        return []
    return _day(year, one, other) + _day(year, other, one)


@RULES.add(
    "12", rf"{_OPEN}(?:({_YEAR})(?:/|-(?=\d\d)|\.(?=0))({_MONTH})|(0[1-9]|1[0-2])/({_YEAR})){_CLOSE}(?!-\d)"
)
def _year_and_month(match: re.Match[str], today: date) -> list[Reading]:
    year, month = int(match[1] or match[4]), int(match[2] or match[3])
    if year > today.year + _YEARS_AHEAD or _is_other_number(match):
        return []
    return [fixed(months(year, month))]


@RULES.add("/号", rf"{_OPEN}({_DAY})(?:/|[.-](?=\d\d?号))({_DAY}){_CLOSE}([号日])?")
def _day_without_a_year(match: re.Match[str], today: date) -> list[Reading]:
    text, one, other = match.string, int(match[1]), int(match[2])
    if match[3] or after(text, match.end(), " ?(?:那天|当天)"):
        orders = [] if "-" in match[0] else [(one, other)]
    elif before(text, match.start(), r"\b(?:on|since|until|due) ") and match[0] != "24/7":
        counts = after(text, match.end(), r" (?:of|[a-z]{3,}s)\b|" + UNITS)
        orders = [] if counts else [(one, other), (other, one)]
    else:
        orders = []

    def reading(month: int, day: int) -> Reading:
        return Reading(lambda year: one_day(date(year, month, day)))

    return [reading(month, day) for month, day in orders if month <= 12]


@RULES.add("12", rf"(?=\d)(?<![\d_#$¥€£=@:/])(?<!\d\.)(?<!\d\d\d,)({_YEAR})(?!\d|[.,:/]\d|(?![qh]\d)[a-z_])")
def _bare_year(match: re.Match[str], today: date) -> list[Reading]:
    year = int(match[1])
    if after(match.string, match.end(), rf"(?: to | and | ?- ?)\d+{UNITS}"):
        return []
    # What is left of an impossible date such as 2024-13-45 is no year.
    if (
        year > today.year + _YEARS_AHEAD
        or after(match.string, match.end(), r"-\d\d?\b")
        or _is_other_number(match)
    ):
        return []
    return [whole_year(year, doubtful=True)]
