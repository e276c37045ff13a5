"""Holidays by name, in Chinese and English."""

import re
from datetime import date, timedelta

from memloft.text.dates.rules import Period, Reading, Rules, days_of_month, months, nth, one_day

RULES = Rules()

# The month and day of each lunar festival, year by year.
_FIRST_LUNAR_YEAR = 2010
_NEW_YEAR = (
    "0214 0203 0123 0210 0131 0219 0208 0128 0216 0205 0125 0212 0201 0122 0210 0129 0217 0206 0126 0213 "
    "0203 0123 0211 0131 0219 0208 0128 0215 0204 0124 0212 0201 0122 0210 0130 0217 0206 0126 0214 0202"
)
_DRAGON_BOAT = (
    "0616 0606 0623 0612 0602 0620 0609 0530 0618 0607 0625 0614 0603 0622 0610 0531 0619 0609 0528 0616 "
    "0605 0624 0612 0601 0620 0610 0530 0618 0607 0527 0614 0603 0622 0611 0531 0619 0608 0529 0615 0604"
)
_QIXI = (
    "0816 0806 0823 0813 0802 0820 0809 0828 0817 0807 0825 0814 0804 0822 0810 0829 0819 0808 0826 0816 "
    "0805 0824 0812 0801 0820 0810 0828 0817 0807 0826 0814 0803 0822 0811 0731 0819 0808 0827 0816 0805"
)
_MID_AUTUMN = (
    "0922 0912 0930 0919 0908 0927 0915 1004 0924 0913 1001 0921 0910 0929 0917 1006 0925 0915 1003 0922 "
    "0912 1001 0919 0908 0927 0916 1004 0924 0913 1002 0920 0910 0928 0917 1005 0925 0915 1004 0922 0911"
)


def _lunar(table: str, shift: int = 0, days: int = 1) -> Reading:
    def in_year(year: int) -> Period:
        known = table.split()
        if not 0 <= year - _FIRST_LUNAR_YEAR < len(known):
            raise ValueError(f"no lunar calendar for {year}")
        first = date(year, *divmod(int(known[year - _FIRST_LUNAR_YEAR]), 100)) + timedelta(shift)
        return first, first + timedelta(days - 1)

    return Reading(in_year, kind="lunar")


def _nth_weekday(month: int, weekday: int, index: int, shift: int = 0) -> Reading:
    return Reading(lambda year: one_day(nth(months(year, month), weekday, index)[0], shift))


def _easter(year: int) -> Period:
    """Gauss's rule, with its constants for 1900 to 2099."""
    moon = (19 * (year % 19) + 24) % 30
    sunday = (2 * (year % 4) + 4 * (year % 7) + 6 * moon + 5) % 7
    week_early = sunday == 6 and (moon == 29 or (moon == 28 and year % 19 > 10))
    return one_day(date(year, 3, 22), moon + sunday - 7 * week_early)


# Each holiday has the words, characters or pairs of characters that cue it, its names and its days.
_HOLIDAYS = [
    ("eve 跨", r"new year'?s eve|跨年(?![度级])夜?", days_of_month(12, 31)),
    (
        "chinese lunar festival 春节 过年",
        r"(?:chinese|lunar) new year|spring festival|春节|(?<![不超经通难错度去])过年(?![龄度薪级])",
        _lunar(_NEW_YEAR, -1, 8),
    ),
    (
        "year years 旦",
        r"(?<!chinese )(?<!lunar )new year(?:'?s day|'s(?! eve| resolution))|元旦节?",
        days_of_month(1, 1),
    ),
    ("除夕 年三", "除夕夜?|大?年三十", _lunar(_NEW_YEAR, -1)),
    *(
        ("大年 正月", f"(?:大年|正月)初{day}", _lunar(_NEW_YEAR, shift))
        for shift, day in enumerate("一二三四五六七八九十")
    ),
    ("lantern 宵", "lantern festival|元宵节", _lunar(_NEW_YEAR, 14)),
    ("valentine valentines 情", r"valentine'?s(?: day)?|(?<!七夕)情人节", days_of_month(2, 14)),
    ("women womens 妇", r"women'?s day|(?:三八)?妇女节", days_of_month(3, 8)),
    ("patrick patricks", r"(?:st\.?|saint) patrick'?s day", days_of_month(3, 17)),
    ("fool fools 愚", r"april fool'?s'?(?: day)?|愚人节", days_of_month(4, 1)),
    ("qingming 清", "qingming|清明(?:节|(?=假期|期间|小长假))", days_of_month(4, 4, 6)),
    ("easter 活", "easter(?! egg)|复活节", Reading(_easter)),
    (
        "may 劳动 五一",
        r"may day|(?:五一)?劳动节|(?<![周期拜十第\d])五一(?![路十起直点个下定般些样])",
        days_of_month(5, 1, 5),
    ),
    ("mother mothers 母", r"mother'?s day|母亲节", _nth_weekday(5, 6, 1)),
    ("memorial", "memorial day", _nth_weekday(5, 0, -1)),
    ("童", "(?:六一)?儿童节", days_of_month(6, 1)),
    ("dragon 端午", "dragon boat festival|(?<![前后终云户])端午节?", _lunar(_DRAGON_BOAT)),
    ("father fathers 父", r"father'?s day|父亲节", _nth_weekday(6, 6, 2)),
    ("independence", "independence day", days_of_month(7, 4)),
    ("qixi 夕", "qixi|七夕(?:情人节|节)?", _lunar(_QIXI)),
    ("labor", "labor day", _nth_weekday(9, 0, 0)),
    ("师", "教师节", days_of_month(9, 10)),
    ("festival 秋", "(?:mid[- ]autumn|moon) festival|中秋节?", _lunar(_MID_AUTUMN)),
    (
        "国庆 十一",
        r"(?:十一)?国庆节?(?!祝)|(?<![二三四五六七八九双])十一(?=假期|长假|期间|黄金周)",
        days_of_month(10, 1, 7),
    ),
    ("双", "双十节", days_of_month(10, 10)),
    ("halloween 圣", "halloween|万圣[节夜]", days_of_month(10, 31)),
    ("singles 双 棍", r"singles'? day|双(?:十一|11(?!\d))|光棍节", days_of_month(11, 11)),
    ("thanksgiving 恩", "thanksgiving|感恩节", _nth_weekday(11, 3, 3)),
    ("black 黑", "black friday|黑色星期五", _nth_weekday(11, 3, 3, shift=1)),
    ("双", r"双(?:十二|12(?!\d))", days_of_month(12, 12)),
    ("冬", "冬至", days_of_month(12, 21, 22)),
    ("eve 夜", "(?:christmas|xmas) eve|平安夜|[圣耶]诞夜", days_of_month(12, 24)),
    ("christmas xmas 诞", "(?:christmas|xmas)(?: day)?|[圣耶]诞节?", days_of_month(12, 25)),
    ("boxing", "boxing day", days_of_month(12, 26)),
]


def _register(cues: str, names: str, holiday: Reading) -> None:
    @RULES.add(cues.split(), rf"(?<![a-z](?=[a-z]))(last |this |next )?(?:{names})(?!(?<=[a-z])[a-z])")
    def read(match: re.Match[str], today: date) -> list[Reading]:
        if not match[1]:
            return [holiday]
        first, last = holiday.in_year(today.year)
        shift = {"last ": -(last >= today), "this ": 0, "next ": first <= today}[match[1].lower()]
        return [Reading(holiday.in_year, today.year + shift)]


for _holiday in _HOLIDAYS:
    _register(*_holiday)
