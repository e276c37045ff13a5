from datetime import datetime

import pytest

from memloft.text.dates import with_dates

THURSDAY = datetime(2026, 3, 5, 9)


@pytest.mark.parametrize(
    "dated",
    [
        "I have the visa interview tomorrow{ (2026-03-06)}",
        "Tomorrow{ (2026-03-06)} we undo what broke yesterday{ (2026-03-04)}.",
        "Ship it the day after tomorrow{ (2026-03-07)}, please",
        "Move tomorrow's{ (2026-03-06)} demo to next Tuesday{ (2026-03-10)}",
        "The audit is next Friday{ (2026-03-06 or 2026-03-13)}",
        "I fly to Oslo in three days{ (2026-03-08)}",
        "I have an exam in 3 days{ (2026-03-08)}",
        "It broke two days ago{ (2026-03-03)}…",
        "明天{（2026-03-06）}面试",
        "ﬁ…好，下周三{（2026-03-11）}上线，后天{（2026-03-07）}封版",
        "下週三{（2026-03-11）}上線",
        "三天后{（2026-03-08）}发布",
    ],
)
def test_a_relative_day_gets_its_date_once(dated):
    said = "".join(part.rpartition("}")[2] for part in dated.split("{"))
    expected = dated.replace("{", "").replace("}", "")
    assert with_dates(said, THURSDAY) == expected
    assert with_dates(expected, datetime(2026, 4, 20)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "What shall we do today? Now is fine.",
        "今天先这样，目前天气不错",
        "We deploy every Friday, and never on Fridays in December",
        "每周三开会",
        "Every night the job loads yesterday's orders",
        "每天凌晨汇总昨天的订单",
        "It is due on 9 March, or 2026-03-10, or 3月11日",
        "We talked on Monday and will talk next week",
        "We built it in three days",
        "Run `date -d tomorrow` or git log --since=yesterday, and read logs/yesterday.txt",
        "```\nat noon tomorrow\n明天\n```",
        'Rename the button to "Tomorrow"',
    ],
)
def test_other_words_about_time_stay_as_they_are(text):
    assert with_dates(text, THURSDAY) == text
