"""Dates in Simplified Chinese.

Chinese has no spaces, so many rules name the neighbours that make their characters part of other words:
目前天气 holds no 前天, and 看一下周报 no 下周.
"""

import re
from collections.abc import Callable
from datetime import date, timedelta

from memloft.text.dates import rules as calendar
from memloft.text.dates.numeric import full_year
from memloft.text.dates.rules import Period, Reading, Rules, after, before, fixed, one_day

RULES = Rules()
Change = tuple[re.Match[str], Callable[[Period], Period]]

_FIGURES = str.maketrans("〇零○一二两三四五六七八九", "0001223456789")
_UNITS = {
    "天": "day",
    "日": "day",
    "周": "week",
    "星期": "week",
    "礼拜": "week",
    "月": "month",
    "季度": "quarter",
    "年": "year",
}
_NEAR_DAYS = {"大前": -3, "前": -2, "昨": -1, "今": 0, "明": 1, "后": 2, "大后": 3}
_NEAR_YEARS = _NEAR_DAYS | {"去": -1, "上一": -1, "本": 0, "下一": 1}
_THIRDS = {"初": 0, "上旬": 0, "中": 1, "中旬": 1, "底": 2, "末": 2, "下旬": 2}
_ROC_YEAR_ZERO = 1911

_NUMERALS = "一二三四五六七八九十"
# A pattern that opens by looking ahead for its first character skips other text much faster.
_OPEN = rf"(?=[\d{_NUMERALS}〇零○两元好几半])(?<![\d.{_NUMERALS}百千万第])"
_MONTH = r"(1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九元])"
_DAY = r"(3[01]|[12]\d|0?[1-9]|(?:[二三]?十|廿)[一二三四五六七八九]?|[一二三四五六七八九])"
_COUNT = rf"(\d{{1,3}}|[{_NUMERALS}两]{{1,3}}|好?几|半)"
_UNIT = r" ?个?多? ?(天|日|周|星期|礼拜|(?<=[个多半])月|季度|年)"
_TO = r" ?(?:到|至|[-~–—〜]{1,2}) ?"
_WEEK = r"(?:周|星期|礼拜)"
_WEEKDAY = (
    r"([一二三四五六1-7](?![次个遍些\d])(?<!一(?=[直起共般定样切]))"
    r"|日(?![志程报记常期历本语])|天(?![气天]))"
)
_WHICH = (
    r"(?=[上下这本])((?<![加马晚早网线以身路楼手赶遇碰])上上?|(?<![一以线楼剩留记写私])下下?"
    r"|这|(?<![版成基根文脚日样副资])本)一?个?"
)
# After a figure without 日 or 号, these show that it counts something.
_COUNTED = r"(?![\d.:%a-z个次天人元块万千百点条份件台位名岁年月周号日])"


def _number(word: str) -> int:
    word = word.replace("廿", "二十").replace("元", "一")
    tens, ten, ones = word.translate(_FIGURES).partition("十")
    return int(tens or 1) * 10 + int(ones or 0) if ten else int(tens)


def _count(word: str) -> tuple[int, int]:
    """The fewest and the most that a count can mean: 两三 is two or three."""
    if word.endswith("几"):
        return 2, 6
    if len(word) == 2 and not word.isdigit() and "十" not in word:
        return _number(word[0]), _number(word[1])
    return _number(word), _number(word)


def _shift(which: str) -> int:
    return which.count("下") - which.count("上")


def _weekday_number(word: str) -> int:
    return 6 if word in "日天" else _number(word) - 1


def _is_lunar(match: re.Match[str]) -> bool:
    return before(match.string, match.start(), "[农阴旧]历的?|闰", 3) is not None


@RULES.add("年", rf"(民国 ?)?{_OPEN}(\d{{2,4}}|[〇零○一二三四五六七八九]{{2,4}}) ?年(?:度|份)?")
def _year(match: re.Match[str], today: date) -> list[Reading]:
    year, figures = _number(match[2]), len(match[2])
    if match[1]:
        return [calendar.whole_year(year + _ROC_YEAR_ZERO)]
    if figures == 4:
        return [calendar.whole_year(year)] if 1900 <= year < 2100 else []
    # 24年 alone is a length of time.
    dated = after(
        match.string, match.end(), rf"的? ?(?:{_MONTH} ?月|[初底末春夏秋冬]|年[初底]|[上下]半年|q\d|第?.季度)"
    )
    return [calendar.whole_year(full_year(year, today))] if figures == 2 and dated else []


@RULES.add(
    "年",
    r"(?=[大前去今明后本上下])(大前|大后|(?<![目之以提当从眼\d年月天周])前"
    r"|(?<![过失除减])去|(?<![如至])今|(?<![说证表声聪文发注])明"
    r"|(?<![然之以最随此\d年月天周])后|(?<![版成基根日资])本|上一|下一)年(?![级轻龄纪薪])度?",
)
def _near_year(match: re.Match[str], today: date) -> list[Reading]:
    return [calendar.whole_year(today.year + _NEAR_YEARS[match[1]])]


@RULES.add(
    "月",
    rf"{_OPEN}{_MONTH} ?月份? ?{_DAY}"
    rf"(?: ?[日号]?(?:{_TO}|[和、]){_DAY} ?[日号]| ?[日号]|(?<=[\d十]){_COUNTED}|(?<=十.){_COUNTED})",
)
def _month_and_day(match: re.Match[str], today: date) -> list[Reading]:
    if _is_lunar(match):
        return []
    month, first, last = _number(match[1]), _number(match[2]), _number(match[3] or match[2])
    if re.search("[和、]", match[0]) and not after(match.string, match.end(), "之间"):
        return [calendar.days_of_month(month, day) for day in (first, last)]
    return [calendar.days_of_month(month, first, last)]


@RULES.add(
    "月",
    rf"{_OPEN}(?<!每)(?:{_MONTH}(?:{_TO}|、))?{_MONTH} ?月份?"
    r"(?![薪租供饼亮光卡]|一次|初[一二三四五六七八九十](?![直起共次个]))",
)
def _month(match: re.Match[str], today: date) -> list[Reading]:
    # 30元月费 is a price, and 五月天 a band.
    if (
        _is_lunar(match)
        or before(match.string, match.end(), r"\d ?元月", 4)
        or after(match.string, match.start(), "五月天(?!气)")
    ):
        return []
    last = _number(match[2])
    count = (last - _number(match[1] or match[2])) % 12 + 1
    return [calendar.months_of_year(last - count + 1, count)]


@RULES.add("月", rf"{_WHICH}月份?(?![薪租供饼亮光卡球])(?:的? ?{_DAY}(?: ?[日号]?{_TO}{_DAY})? ?[日号])?")
def _near_month(match: re.Match[str], today: date) -> list[Reading]:
    first, last = calendar.calendar_unit(today, "month", _shift(match[1]))
    if match[2]:
        first, last = (first.replace(day=_number(day)) for day in (match[2], match[3] or match[2]))
    return [fixed((first, last))]


@RULES.add("周期拜", rf"{_WHICH}{_WEEK}(?![期围边到年岁])(?:(?:的?周)?(末)|{_WEEKDAY})?")
def _near_week(match: re.Match[str], today: date) -> list[Reading]:
    if match[3]:
        return [fixed(calendar.weekday_of_week(today, _weekday_number(match[3]), _shift(match[1])))]
    return [calendar.shifted(today, "weekend" if match[2] else "week", _shift(match[1]))]


@RULES.add("周期拜", rf"(?=[周星礼])(?<![每逢两几\d{_NUMERALS}])(?<!每个){_WEEK}{_WEEKDAY}")
def _weekday(match: re.Match[str], today: date) -> list[Reading]:
    if before(match.string, match.start(), rf"每个?{_WEEK}.[到至和、]", 6):
        return []
    return [fixed(one_day(calendar.latest_weekday(today, _weekday_number(match[1]))), "weekday")]


@RULES.add("季", rf"{_WHICH}季度?(?<=度)|第?([一二三四1-4]) ?季度|第([一二三四1-4])季(?=财报|营收)")
def _quarter(match: re.Match[str], today: date) -> list[Reading]:
    if match[1]:
        return [calendar.shifted(today, "quarter", _shift(match[1]))]
    return [calendar.months_of_year(3 * _number(match[2] or match[3]) - 2, 3)]


@RULES.add("半", r"(?<![加花用等])([上下])半年")
def _half_year(match: re.Match[str], today: date) -> list[Reading]:
    return [calendar.months_of_year(1 if match[1] == "上" else 7, 6)]


@RULES.add("春夏秋冬暑寒", r"([春夏秋冬])[天季]|(?<=年)([春夏秋冬])(?![节运晚至令招游])|(暑假)|寒假")
def _season(match: re.Match[str], today: date) -> list[Reading]:
    if name := match[1] or match[2]:
        return [calendar.season("春夏秋冬".index(name))]
    return [calendar.months_of_year(7 if match[3] else 1, 2)]


@RULES.add(
    "前昨今明后",
    r"(?=[大前昨今明后])(大前|大后|(?<![目之以提当从眼年月天周])前(?=天|晚)|昨|(?<![如至])今|(?<![说证表声聪文发注])明"
    r"|(?<![然之以最随此年月天周])后(?=天(?![性的天])))(?:天(?!天)|日(?!志)|晚|早|夜|晨|儿)",
)
def _near_day(match: re.Match[str], today: date) -> list[Reading]:
    return [calendar.shifted(today, "day", _NEAR_DAYS[match[1]])]


@RULES.add("前后", rf"{_OPEN}(?<!月){_COUNT}{_UNIT}(半)?多?[之以]?([前后])(?![端台面缀])")
def _ago(match: re.Match[str], today: date) -> list[Reading]:
    unit, sign = _UNITS[match[2]], 1 if match[4] == "前" else -1
    # 15日前 is a deadline, and 重启三天后 counts from the restart rather than from today.
    if match[2] == "日" or (
        sign < 0 and not before(match.string, match.start(), r"(?:^|[\s,。?!;我在是约])", 1)
    ):
        return []
    if match[1] == "半" or (match[3] and unit == "year"):
        halves = 1 if match[1] == "半" else 2 * _count(match[1])[0] + 1
        if unit == "month":
            return [calendar.ago(today, "day", sign * 12, sign * 18)]
        return [calendar.ago(today, "half", sign * halves, sign * halves)] if unit == "year" else []
    fewest, most = _count(match[1])
    return [calendar.ago(today, unit, sign * fewest, sign * (most + ("多" in match[0])))]


@RULES.add(
    "近去这未接前",
    rf"(?=[最过近这未接前])"
    rf"(最近|过去|(?<![将接附靠])近|这|未来|接下来|(?<![目之以提])前(?=[几两]))的?这? ?{_COUNT}{_UNIT}",
)
def _stretch(match: re.Match[str], today: date) -> list[Reading]:
    unit, sign = _UNITS[match[3]], 1 if match[1] in ("未来", "接下来") else -1
    if match[2] == "半":
        length = {"year": ("month", 6), "month": ("day", 15)}.get(unit)
        return [calendar.stretch(today, length[0], sign * length[1])] if length else []
    if match[1] == "这" and match[2] == "一":
        return [] if unit == "day" else [calendar.shifted(today, unit, 0)]
    if match[1] == "前":  # 前两天 is "the other day", not exactly two
        return [calendar.ago(today, unit, 1, 7 if unit == "day" else 3)]
    count = (7 if unit == "day" else 3) if "几" in match[2] else _count(match[2])[1]
    return [calendar.stretch(today, unit, sign * count)]


@RULES.add(
    "年月",
    rf"(?=[年月])(?<![每个\d{_NUMERALS}两几半当那同次成青少老童过新全])([年月])(?=[初底末]|中旬|[上下]旬)",
)
def _this_year_or_month(match: re.Match[str], today: date) -> list[Reading]:
    """The 年 of a bare 年底. `part_after` reads the rest."""
    repeats = before(match.string, match.start(), "[年月]份?的?", 3)
    if repeats or not part_after(match.string, match.end()):
        return []
    return [calendar.shifted(today, _UNITS[match[1]], 0)]


def part_after(text: str, end: int) -> Change | None:
    """Words such as 下旬 or 的第一周, and what they make of a period."""
    if text[end - 1].isascii() and text[end - 1 : end] not in "1234":
        return None
    thirds = (
        r"(?:的?[年月])?(初(?![中级始步一二三四五六七八九十])|底(?![层部下薪])|末(?![尾班])"
        r"|(?<=[年月])中(?![旬国文午心间秋奖学介断])|[上中下]旬)"
    )
    if words := after(text, end, thirds):
        index = _THIRDS[words[1]]
        return words, lambda period: calendar.third(period, index)
    if words := after(text, end, "的?([上下前后])半个?月"):
        later = words[1] in "下后"
        return words, lambda period: calendar.half(period, later)
    if words := after(
        text, end, rf"的?(?:第([一二三四五1-5])|最后一)个?(?:(周末)|{_WEEK}{_WEEKDAY}?|(天)|(月))"
    ):
        index = _number(words[1]) - 1 if words[1] else -1
        name = "weekend" if words[2] else "day" if words[4] else "month" if words[5] else "week"
        unit = _weekday_number(words[3]) if words[3] else name
        return words, lambda period: calendar.nth(period, unit, index)
    return None


def offset_after(text: str, end: int) -> Change | None:
    """Words such as 前一天 or 那周, and where they lead from a period."""
    if text[end : end + 1] not in "的之前后那这":
        return None
    if words := after(text, end, rf"的?[那这]一?个?{_WEEK}(末)?"):
        unit = "weekend" if words[1] else "week"
        return words, lambda period: calendar.calendar_unit(period[0], unit, 0)
    if words := after(text, end, rf"[的之]?([前后])的?([一两二三四五六七几]|[1-9]\d?)个?(天|{_WEEK})"):
        days, earlier = _count(words[2])[1] * (1 if words[3] == "天" else 7), words[1] == "前"

        def move(period: Period) -> Period:
            first = period[0] - timedelta(days) if earlier else period[1] + timedelta(1)
            return first, first + timedelta(days - 1)

        return words, move
    return None


def since_after(text: str, end: int) -> re.Match[str] | None:
    return after(text, end, "以来|至今|到现在")
