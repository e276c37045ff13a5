from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft.text.dates import find_dates
from memloft.text.fold import fold, fold_keeping_case

NOW = datetime(2025, 6, 18, 15, 30)  # a Wednesday


def read(text, now=NOW):
    """Each mention as `first..last`, or one day, with a star if it holds for any year."""
    return " ".join(
        f"{found.first}{f'..{found.last}' if found.last != found.first else ''}{'*' * found.any_year}"
        for found in find_dates(fold_keeping_case(text), now)
    )


def cases(table):
    """Each row is `phrase | phrase = reading`."""
    rows = (row.strip().split(" = ") for row in table.strip().splitlines())
    return pytest.mark.parametrize(
        ("text", "expected"), [(text, expected) for texts, expected in rows for text in texts.split(" | ")]
    )


@cases("""
    2024-03-05 | 2024/3/5 | 2024.3.5 | 20240305 | 2024-03-05T10:00:00Z | notes/2024-03-05.md = 2024-03-05
    5 March 2024 | March 5, 2024 | Mar. 5th 2024 | the 5th of March, 2024 | 05-Mar-2024 = 2024-03-05
    5MAR2024 | 5-Mar-24 | Tuesday, March 5, 2024 | the fifth of March 2024 | 5 march,2024 = 2024-03-05
    2024年3月5日 | 2024 年 3 月 5 号 | 二〇二四年三月五日 | 24年3月5号 | 民國113年3月5日 = 2024-03-05
    ２０２４／０３／０５ | 去年3月5號 = 2024-03-05
    March 5 last year | 2024年03月05日(周二) | 在2024-03-05那天 = 2024-03-05
    March 5th | on march 5 | 5 Mar | 3月5号 | 三月五日 | 3.5号 | 3/5那天 | March 5 at 10:30 = 2025-03-05*
    十二月二十五 | 12月25 | December twenty-fifth | on 12/25 | 12月25日晚上 = 2025-12-25*
    5/3/2024 | 5.3.2024 | 05-03-2024 | 5/3/24 = 2024-05-03 2024-03-05
    25/3/2024 | 3/25/2024 = 2024-03-25
    3/3/2024 = 2024-03-03
    February 29 | 2月29日 = 2024-02-29*
""")
def test_a_day_is_read_however_it_is_spelled(text, expected):
    assert read(text) == expected


@cases("""
    Mar. 2024 | March of 2024 | 2024-03 = 2024-03-01..2024-03-31
    03/2024 | 二〇二四年三月 | 2024年3月份 | Mar '24 = 2024-03-01..2024-03-31
    in June | during june | 6月 | 六月份 | in June I moved = 2025-06-01..2025-06-30*
    in May | in may? | our May trip | in May we moved = 2025-05-01..2025-05-31*
    October | 十月 = 2025-10-01..2025-10-31*
    in 2022 | 2022年 | 二零二二年 | photos from 2022 | In 2022, we moved = 2022-01-01..2022-12-31
    summer 2023 | the summer of 2023 | 2023年夏天 | 前年夏天 = 2023-06-01..2023-08-31
    in the fall | 秋天 = 2025-09-01..2025-11-30*
    winter 2023 = 2022-12-01..2023-02-28 2023-12-01..2024-02-29
    Q2 | 第二季度 | the second quarter = 2025-04-01..2025-06-30*
    Q2 2024 | 2024Q2 | 2024-Q2 | 去年二季度 = 2024-04-01..2024-06-30
    上半年 = 2025-01-01..2025-06-30*
    H2 2024 | the second half of 2024 | 2024年下半年 = 2024-07-01..2024-12-31
""")
def test_months_seasons_and_years(text, expected):
    assert read(text) == expected


@cases("""
    early May | 5月上旬 | 5月初 | 五月月初 | the beginning of May = 2025-05-01..2025-05-10*
    mid-May | 5月中旬 | 5月中 = 2025-05-11..2025-05-20*
    5月底 | late May | the end of May | 五月下旬 = 2025-05-21..2025-05-31*
    the first week of May | 5月第一周 = 2025-05-01..2025-05-07*
    the last week of May 2023 | 2023年5月的最后一周 = 2023-05-25..2023-05-31
    the last two weeks of August 2023 = 2023-08-18..2023-08-31
    the second weekend of May 2023 = 2023-05-13..2023-05-14
    the last Friday of May 2023 | 2023年5月最后一个周五 = 2023-05-26
    early 2024 | 去年年初 | 2024年初 = 2024-01-01..2024-04-30
    年底 | the end of the year = 2025-09-01..2025-12-31
    上个月底 | the end of last month = 2025-05-21..2025-05-31
    3月下半月 = 2025-03-16..2025-03-31*
""")
def test_part_of_a_period(text, expected):
    assert read(text) == expected


@cases("""
    5月3日到7日 | 5月3-7号 | 五月三日至五月七日 | 5月3日和5月7日之间 = 2025-05-03..2025-05-07*
    from May 3 to May 7 | May 3-7 | 3–7 May | between May 3 and 7 = 2025-05-03..2025-05-07*
    between May 3 and May 7, 2023 | 2023年5月3日到5月7日 | 2023-05-03~2023-05-07 = 2023-05-03..2023-05-07
    from March to May | 3到5月 | 三月至五月 = 2025-03-01..2025-05-31*
    December 28 to January 3 = 2024-12-28..2025-01-03*
    2023年12月28日到1月3日 | Dec 28 - Jan 3, 2024 = 2023-12-28..2024-01-03
    from 2020 to 2022 | between 2020 and 2022 | 2020年到2022年 | 2020-2022年 = 2020-01-01..2022-12-31
    May 3 and May 7 | May 3 and 7 = 2025-05-03* 2025-05-07*
    5月3日和7日 | 5月3、7号 = 2025-05-03* 2025-05-07*
    in May and June = 2025-05-01..2025-05-31* 2025-06-01..2025-06-30*
    上周一到周五 = 2025-06-09..2025-06-13
    since March | 3月以来 = 2025-03-01..2025-06-18
    since October = 2024-10-01..2025-06-18
""")
def test_ranges(text, expected):
    assert read(text) == expected


@cases("""
    today | this morning | 今天 | 今晚 = 2025-06-18
    yesterday | last night | 昨天 | 昨晚 = 2025-06-17
    前天 | the day before yesterday | two days ago | on Monday | 周一 | 这周一 = 2025-06-16
    三天前 | 3 days ago | 大前天 | 上周日 | 上个礼拜天 = 2025-06-15
    后天 | the day after tomorrow | this Friday | 两天后 | due in two days = 2025-06-20
    last week | 上周 | 上個星期 | a week ago | 一周前 = 2025-06-09..2025-06-15
    上上周 | the week before last | two weeks ago = 2025-06-02..2025-06-08
    last weekend | 上周末 | 上个周末 | over the weekend = 2025-06-14..2025-06-15
    last Friday | 上周五 | Friday last week | 上周的周五 = 2025-06-13
    last Monday = 2025-06-16 2025-06-09
    上周三 | last Wednesday = 2025-06-11
    下周二 | next Tuesday = 2025-06-24
    上个月 | last month = 2025-05-01..2025-05-31
    上个月5号 | the 5th of last month = 2025-05-05
    two months ago | 两个月前 = 2025-04-01..2025-04-30
    两三个月前 | a couple of months ago = 2025-03-01..2025-04-30
    半年前 | half a year ago = 2024-11-01..2025-01-31
    去年五月 | May last year = 2024-05-01..2024-05-31
    last May = 2025-05-01..2025-05-31
    last summer | 去年夏天 = 2024-06-01..2024-08-31
    last year | 去年 = 2024-01-01..2024-12-31
    last quarter | 上个季度 = 2025-01-01..2025-03-31
    最近几天 | the past week | in the last few days | 过去7天 | 近一周 = 2025-06-11..2025-06-18
    最近三个月 | the last 3 months = 2025-03-18..2025-06-18
    前几天 | the other day = 2025-06-11..2025-06-17
""")
def test_relative_to_now(text, expected):
    assert read(text) == expected


@cases("""
    the Friday before 5 March 2024 = 2024-03-01
    two days after March 5, 2024 = 2024-03-07
    the week before 5 March 2024 | 2024年3月5日前一周 = 2024-02-27..2024-03-04
    the week of March 5, 2024 | 2024年3月5日那周 = 2024-03-04..2024-03-10
""")
def test_relative_to_another_date(text, expected):
    assert read(text) == expected


@cases("""
    Christmas | 圣诞节 | 耶誕節 = 2025-12-25*
    last Christmas | 去年圣诞 | Christmas 2024 = 2024-12-25
    New Year's Eve | 跨年 = 2025-12-31*
    New Year's Day | 元旦 = 2025-01-01*
    国庆 | 十一假期 = 2025-10-01..2025-10-07*
    Thanksgiving 2023 = 2023-11-23
    Easter 2024 = 2024-03-31
    Easter 1981 = 1981-04-19
    2024年春节 | Chinese New Year 2024 = 2024-02-09..2024-02-16
    去年大年初三 = 2024-02-12
    去年端午 = 2024-06-10
    中秋节 = 2025-10-06 2024-09-17 2023-09-29
""")
def test_holidays(text, expected):
    assert read(text) == expected


NOT_DATES = """
    may I ask | May I ask | this may fail | step 5 may fail | log in may fail | you may 2x it | we march on
    march on | April said so | ask June | June's laptop | Jan wrote it | dec 10 times | in Spring Boot
    in Spring | fall back | the sun is out | I sat down | every Friday | on Fridays | the last day of work
    employee of the month | an easter egg | a second may pass | sep=','
    oct(8) | Q1: why | q4_k_m | an h1 tag
    v2024.3.5 | version 2024.3.5 | black==2024.3.5 | 3.11.7
    1.2.2024.1 | python 3.12 | 2024.3 | CVE-2024-1234
    port 2024 | localhost:2024 | 10.1.12.24 | 192.168.1.1 | 10.3.5.0/24 | 3/5 | 1/2 cup | on 3/5 of them
    on 24/7 | 2024 | 12345678 | order 20240305 | 120240305 | in 2048 | in 2000 ms | from 2000 to 2020 rows
    $2024 | 1920x1080 | 10/20/30 | 2024-13-45 | 2023-02-29 | February 30 | 2月30日 | 13月 | 10:30
    目前天气 | 然后天黑了 | 说明天气 | 看一下周报 | 版本周期
    加上周末 | 每周五 | 一周一次 | 3个月 | 工作了24年
    目前年薪 | 五月天的歌 | 30元月费 | 5号线 | 农历三月五日
    十一个人 | 前端午休 | 不过年轻 | 每月底 | 重启三天后
    built in three days
"""


@pytest.mark.parametrize(
    "text", [text for row in NOT_DATES.strip().splitlines() for text in row.strip().split(" | ")]
)
def test_what_only_looks_like_a_date(text):
    assert read(text) == ""


def test_offsets_cover_each_whole_phrase():
    text = "İ 去年五月底和 Early May 2023, 还有3月5日到8日的事"
    found = [text[mention.start : mention.end] for mention in find_dates(text, NOW)]
    assert found == ["去年五月底", "Early May 2023", "3月5日到8日"]


def test_relative_dates_cross_the_turn_of_the_year():
    new_year = datetime(2025, 1, 1)
    assert read("上个月", new_year) == "2024-12-01..2024-12-31"
    assert read("last week", new_year) == "2024-12-23..2024-12-29"
    assert read("the past month", datetime(2025, 3, 31)) == "2025-02-28..2025-03-31"


@given(
    st.dates(date(1970, 1, 1), date(2035, 12, 31)),
    st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%Y年%m月%d日"]
    ),
    st.sampled_from(["{}", "what happened on {}?", "我在{}做了什么"]),
    st.sampled_from([fold, fold_keeping_case, str.upper]),
)
def test_any_day_survives_being_written_and_read(day, spelling, sentence, case):
    assert read(case(sentence.format(day.strftime(spelling)))) == str(day)


WORDS = (
    "2024|31|999|0000|May |march |last |next |the |first |week |of | to | ago| days|early |since "
    "|Friday| before |winter|Q4|春节|去年|最近|第五|周末|以来|民国|Christmas|2月29日|9999年|一两"
)
FRAGMENTS = st.sampled_from([*"0123/-.,' 年月日号周天前后上下个半十两几到初底的İſK", *WORDS.split("|")])


@settings(max_examples=500)
@given(st.lists(FRAGMENTS | st.text(max_size=2), max_size=12).map("".join), st.just(NOW) | st.datetimes())
def test_any_text_at_any_time_gives_sound_mentions(text, now):
    for mention in find_dates(text, now):
        assert 0 <= mention.start < mention.end <= len(text)
        assert mention.first <= mention.last
