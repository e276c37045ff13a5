import json
from datetime import datetime, timedelta

import pytest

from memloft import InputError
from support.outside import write
from support.talking import ask
from support.terminal import invoke

TABS = "Indent with Tabs"


@pytest.fixture(autouse=True)
def _in_a_project(alpha, monkeypatch):
    monkeypatch.chdir(alpha)


def listed(home, *arguments):
    return json.loads(invoke(home, "rules", *arguments, "--json").stdout)


def test_rules_are_added_moved_reordered_and_dropped(home):
    assert f"is a rule for alpha: {TABS}" in invoke(home, "rules", "add", TABS).stdout
    assert "(rule, all projects)" in invoke(home, "save", "--rule", "--global", "用中文回答").stdout
    chinese, tabs = (rule["id"] for rule in listed(home)["rules"])
    invoke(home, "rules", "reorder", tabs)
    invoke(home, "rules", "move", chinese, "--project", ".")
    assert [(r["id"], r["project"]) for r in listed(home, "list", "--all")["rules"]] == [
        (tabs, "alpha"),
        (chinese, "alpha"),
    ]
    assert TABS in invoke(home, "rules", "briefing").stdout
    assert "stays as a blocked memory" in invoke(home, "rules", "drop", tabs).stdout
    assert TABS not in invoke(home, "rules").stdout
    invoke(home, "rules", "move", chinese, code=2)


def test_suggestions_are_listed_accepted_and_dismissed(home, loft):
    dark, small = (loft.save(text).id for text in ("I prefer dark themes", "I prefer small commits"))
    assert "Suggestions" in invoke(home, "rules").stdout
    invoke(home, "rules", "accept", small)
    invoke(home, "rules", "dismiss", dark)
    assert ([rule["id"] for rule in listed(home)["rules"]], listed(home)["suggestions"]) == ([small], [])


def test_every_way_of_adding_says_what_does_not_fit(home, loft, alpha):
    loft.config.set("briefing.budgetChars", 100)
    long = "Describe each change in the past tense, " * 3
    for arguments in (
        ["rules", "add", long],
        ["save", "--rule", long],
        ["pin", loft.save("x y " * 99).id],
        ["rules"],
    ):
        assert "no room" in invoke(home, *arguments).stderr
    assert "no room" in ask(loft, "command", session="s", cwd=str(alpha), input=f"rule {long}")["text"]


@pytest.mark.parametrize(
    ("add", "everywhere", "show", "drop", "answer"),
    [
        ("Rule ", "global rule ", "rules", "drop", "is a rule for alpha"),
        ("規則：", "全局规则 ", "规则", "撤销", "已成为规则"),
    ],
)
def test_the_slash_command_keeps_rules_in_either_language(
    loft, alpha, tmp_path, add, everywhere, show, drop, answer
):
    def typed(text, session="s"):
        return ask(loft, "command", session=session, cwd=str(alpha), input=text)["text"]

    assert answer in typed(add + TABS)
    typed(everywhere + "Be brief")
    brief, tabs = loft.rules.list()
    assert [(rule.text, rule.project) for rule in (brief, tabs)] == [("Be brief", None), (TABS, "alpha")]
    typed(f"{drop} #{brief.id}")
    assert (TABS in typed(show), "Be brief" in typed(show)) == (True, False)
    loft.config.set("sessionMap", str(write(tmp_path, "map.json", '{"qq:2": {"sessionId": "guest"}}')))
    with pytest.raises(InputError, match="Only the owner"):
        typed(show, "guest")


def test_the_timeline_prints_each_days_conversations_and_read_a_turn(home, loft, alpha):
    said = {"session": "s", "cwd": alpha, "time": datetime.now() - timedelta(1)}
    loft.capture("Why is the blog slow?", role="user", **said)
    id = loft.capture("Its images are not resized.", role="assistant", **said)
    day, conversation, turn = invoke(home, "timeline", "yesterday", "--project", "alpha").stdout.splitlines()
    assert (day, conversation) == (str(said["time"].date()), "  alpha, conversation s")
    assert id in turn and "not resized" in turn
    for typed in (id[:5], f"#{id}", f"memory:#{id}:1"):
        assert "Its images are not resized." in invoke(home, "read", typed).stdout
    assert "Nothing from" in invoke(home, "timeline", "today").stderr
    assert "names no day" in invoke(home, "timeline", "whenever", code=2).stderr


def test_a_list_names_each_memorys_project(home):
    invoke(home, "rules", "add", TABS)
    invoke(home, "save", "--global", "I live in Porto")
    porto, tabs = invoke(home, "list").stdout.splitlines()
    assert tabs.endswith(f"(alpha)  § {TABS}") and "(" not in porto


def test_an_explanation_ends_with_all_that_the_prompt_would_be_given(home, loft):
    assert invoke(home, "search", "--explain", "continue").stdout.endswith("would be given nothing.\n")
    rule = loft.rules.add(TABS, project="*")
    assert invoke(home, "search", "--explain", "continue").stdout.endswith(f"#{rule.id} (rule) {TABS}\n")


def test_adding_a_rule_names_the_older_ones_that_it_does_not_replace(home):
    assert invoke(home, "rules", "add", TABS).stderr.count("rules drop") == 0
    told = invoke(home, "rules", "add", "Indent with spaces").stderr
    assert "rules drop" in told and TABS in told and "spaces" not in told
