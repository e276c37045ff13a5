"""`memloft eval` on a story, and the floors under the one that ships with it."""

import json

import pytest

from support.outside import write
from support.terminal import invoke

STORY = [
    {"day": -2, "session": "1", "project": "shop", "user": "keep prices in cents", "rule": "in cents"},
    {
        "day": -1,
        "session": "2",
        "project": "shop",
        "user": "why is it slow?",
        "assistant": "The query on `orders` lacks an index, so it reads every row. "
        "I added `orders_by_day`, and the page now loads in 40 ms.",
    },
    {"day": 0, "session": "3", "project": "shop", "user": "add a coupon", "need": ["cents"], "kind": "rule"},
    {"day": 0, "session": "3", "project": "shop", "user": "who is the courier?", "need": ["Posten"]},
]


@pytest.fixture
def story(tmp_path):
    return write(tmp_path, "shop.jsonl", "".join(json.dumps(turn) + "\n" for turn in STORY))


def test_a_story_is_scored_for_both_agents_with_the_stage_of_each_miss(home, story):
    printed = invoke(home, "eval", story).stdout
    rows = [line.split() for line in printed.splitlines()]
    assert ["needs", "met", "2", "0.000", "0.500"] in rows and ["rule", "1", "0.000", "1.000"] in rows
    assert "add a coupon — rule /cents/ not found" in printed
    assert "who is the courier? — fact /Posten/ not stored" in printed


def test_a_setting_can_be_compared(home, story):
    arguments = ["eval", story, "--compare", "briefing.enabled=false"]
    reports = json.loads(invoke(home, *arguments, "--json").stdout)
    assert [(report["name"], report["agent"], report["met"]["count"]) for report in reports[1::2]] == [
        ("shop", "diligent", 1),
        ("shop briefing.enabled=false", "diligent", 0),
    ]
    assert "-0.500" in invoke(home, *arguments).stdout


def test_the_shipped_story_has_not_got_worse(home):
    (report,) = json.loads(invoke(home, "eval", "--json").stdout)
    passive, diligent = report["story"]
    assert passive["met"]["count"] >= 25 and diligent["met"]["count"] >= 36
    for agent in (passive, diligent):
        assert agent["stale"]["count"] <= 3 and agent["wrong"]["count"] <= 1 and agent["noise"]["count"] <= 3
        assert agent["chars"]["count"] <= 2500 * agent["chars"]["of"]
