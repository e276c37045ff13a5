import json
from datetime import datetime, timedelta

import pytest

from memloft import InputError
from memloft.doors.cli.typed_days import iso_date
from support.terminal import invoke

A_WEDNESDAY = datetime(2026, 3, 11, 9)


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        ("Yesterday", "2026-03-10", "2026-03-10"),
        (" the day  before yesterday", "2026-03-09", "2026-03-09"),
        ("3 days ago", "2026-03-08", "2026-03-08"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("friday", "2026-03-06", "2026-03-06"),
        ("tomorrow", "2026-03-12", "2026-03-12"),
        ("February", "2026-02-01", "2026-02-28"),
        ("may", "2025-05-01", "2025-05-31"),
        ("2025/3/5", "2025-03-05", "2025-03-05"),
        ("昨天", "2026-03-10", "2026-03-10"),
        ("上個月", "2026-02-01", "2026-02-28"),
        ("１２月２０日", "2025-12-20", "2025-12-20"),
        ("2025-03-05T14:30", "2025-03-05T14:30", "2025-03-05T14:30"),
    ],
)
def test_a_phrase_gives_its_first_or_its_last_day(typed, first, last):
    assert (iso_date(typed, "first", A_WEDNESDAY), iso_date(typed, "last", A_WEDNESDAY)) == (first, last)


@pytest.mark.parametrize(
    "typed", ["03/04/2025", "2025-13", "2025-02-30", "yesterday 14:00", "not yesterday", "3 days", "soon"]
)
def test_what_is_not_surely_a_day_is_refused(typed):
    with pytest.raises(InputError, match="does not name a day"):
        iso_date(typed, "first", A_WEDNESDAY)


def test_list_and_search_take_days_in_words(home, loft):
    for days_ago, text in [(3, "The kestrel cache uses Redis."), (1, "I named the kestrel queue orders-v2.")]:
        loft.capture(text, role="user", session=text, time=datetime.now() - timedelta(days_ago))
    listed = invoke(home, "list", "--since", "yesterday").stdout
    assert "orders-v2" in listed and "Redis" not in listed
    hits = json.loads(invoke(home, "search", "kestrel", "--until", "前天", "--json").stdout)["hits"]
    assert [hit["text"] for hit in hits] == ["The kestrel cache uses Redis."]
    assert "last week" in invoke(home, "list", "--since", "soon", code=2).stderr
