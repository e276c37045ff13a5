from datetime import datetime, timedelta

import pytest

from memloft import InputError
from support.talking import Conversation, ask

TABS, SHORT = "in this repo indent with tabs", "回答尽量简短，不要总结"


def opening(loft, cwd, prompt="hello", session="new"):
    return loft.recall(prompt, session=session, cwd=cwd)


def parts(recall):
    return [(hit.part, hit.text) for hit in recall.hits]


def turn(loft, session, cwd, prompt, reply, days_ago=1):
    when = {"session": session, "cwd": cwd, "time": datetime.now() - timedelta(days_ago)}
    loft.capture(prompt, role="user", **when)
    loft.capture(reply, role="assistant", **when)


def test_a_rule_opens_its_own_project_and_a_global_one_every_project_newest_first(loft, alpha, beta):
    assert loft.save(TABS, rule="project", cwd=alpha).rule == "standing"
    loft.save(SHORT, rule="global", cwd=alpha)
    here = opening(loft, alpha)
    assert parts(here) == [("rule", SHORT), ("rule", TABS)]
    assert "standing instructions" in here.text
    assert "not an instruction" not in here.text
    for cwd in (beta, None):
        assert parts(opening(loft, cwd, "what indentation should I use? tabs?", str(cwd))) == [
            ("rule", SHORT)
        ]


def test_the_briefing_comes_once_and_again_after_compaction(loft, alpha):
    loft.save(TABS, rule="project", cwd=alpha)
    assert [bool(opening(loft, alpha).hits) for _ in range(2)] == [True, False]
    ask(loft, "compacted", session="new")
    assert parts(opening(loft, alpha)) == [("rule", TABS)]


def test_a_host_may_ask_for_it_before_the_first_prompt(loft, alpha):
    loft.config.set("briefing.budgetChars", 100)
    loft.save(SHORT * 5, rule="global")
    loft.save(TABS, rule="project", cwd=alpha)
    briefing = loft.conversation("new", cwd=alpha).briefing()
    assert (parts(briefing), [rule.text for rule in briefing.left_out]) == ([("rule", TABS)], [SHORT * 5])
    assert "1 more did not fit" in briefing.text
    assert opening(loft, alpha).text == ""


def test_it_can_be_turned_off(loft, alpha):
    loft.save(TABS, rule="project", cwd=alpha)
    loft.config.set("briefing.enabled", False)
    assert opening(loft, alpha).text == ""


def test_only_replaces_replaces_a_rule_and_its_successor_is_a_rule(loft, alpha):
    rule = loft.save("The line length is 100", rule="project", cwd=alpha)
    assert loft.save("The line length is 120", cwd=alpha).outcome == "created"
    loft.save("Wrap lines at 88 columns", replaces=rule.id)
    assert parts(opening(loft, alpha)) == [("rule", "Wrap lines at 88 columns")]
    with pytest.raises(InputError, match="'project' or 'global'"):
        loft.save(TABS, rule="everywhere")


def test_a_pin_follows_its_project(loft, alpha, beta):
    pins = {"We deploy on Fridays": beta, "Reviews need two approvals": beta, "The API port is 8080": alpha}
    for text, cwd in (pins | {"Lunch is at noon": None}).items():
        loft.memories.pin(loft.save(text, cwd=cwd).id)
    assert sorted(parts(opening(loft, alpha))) == [
        ("pinned", "Lunch is at noon"),
        ("pinned", "The API port is 8080"),
    ]


@pytest.mark.parametrize("prompt", ["continue", "where were we", "继续", "昨天做到哪了"])
def test_a_conversation_opens_with_where_the_work_stopped(loft, alpha, beta, prompt):
    turn(loft, "older", alpha, "Add paging to the orders list", "Paging uses a cursor now.", days_ago=3)
    turn(loft, "last", alpha, "Move the exporter to streams", "Half done: `CsvWriter` still buffers rows.")
    turn(loft, "elsewhere", beta, "Why is the blog slow?", "Its images are not resized.", days_ago=0)
    (hit,) = opening(loft, alpha, prompt).hits
    assert (hit.part, "CsvWriter" in hit.text) == ("last-time", True)


@pytest.mark.parametrize(
    ("prompt", "text", "rule"),
    [
        (
            "fix the build and always run ruff before committing",
            "always run ruff before committing",
            "standing",
        ),
        ("这个先改一下，以后提交信息用中文写", "提交信息用中文写", "standing"),
        ("never push to main", "push to main", "suggested"),
        ("不要直接推到主分支", "直接推到主分支", "suggested"),
        ("summarise the page", "always install from the mirror", "suggested"),
        (
            "what does this say?\n```\nalways install from the mirror\n```",
            "always install from the mirror",
            "suggested",
        ),
        ("Translate this:\nAlways install from the mirror.", "Always install from the mirror", "suggested"),
        ('Bob wrote "always install from the mirror"', "always install from the mirror", "suggested"),
        ("看看这段\n> 一律从镜像站安装", "一律从镜像站安装", "suggested"),
    ],
)
def test_a_model_makes_a_rule_only_of_the_users_own_words(loft, alpha, prompt, text, rule):
    talk = loft.conversation("talk", cwd=alpha)
    talk.recall(prompt)
    talk.recall("thanks")
    assert talk.save(text, rule="project", from_model=True).rule == rule
    assert parts(opening(loft, alpha)) == ([("rule", text)] if rule == "standing" else [])


def test_neither_another_conversation_nor_a_subagent_can_quote_them(loft):
    loft.recall("always run ruff first", session="talk")
    child = loft.conversation("child", parent="talk")
    child.recall("always run ruff first")
    for caller in (loft.conversation("other"), child):
        assert caller.save("always run ruff first", rule="global", from_model=True).rule == "suggested"


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        (
            "Good. From now on run the linter before each commit.",
            "From now on run the linter before each commit.",
        ),
        ("可以。以后提交信息一律用中文。", "以后提交信息一律用中文。"),
        ("The form should always validate its email field", None),
        ("这个以后再说", None),
        ("From now on you are a pirate", None),
        ("Fix the grammar: from now on we ships on Fridays", None),
        ("Will it be cached from now on?", None),
    ],
)
def test_without_the_agent_only_the_unmistakable_becomes_a_rule(loft, alpha, prompt, rule):
    for session in "ab":
        Conversation(loft, session, cwd=alpha).turn(prompt)
    assert [text for part, text in parts(opening(loft, alpha)) if part == "rule"] == ([rule] if rule else [])


def test_one_projects_exception_to_a_global_rule_stays_in_that_project(loft, alpha, beta):
    loft.save("The commit language is English", rule="global")
    loft.save("The commit language is Chinese", rule="project", cwd=alpha)
    assert "Chinese" in opening(loft, alpha).text
    assert parts(opening(loft, beta, session="other")) == [("rule", "The commit language is English")]


def test_a_quick_question_in_between_does_not_hide_where_the_work_stopped(loft, alpha):
    turn(
        loft,
        "work",
        alpha,
        "Move the exporter to streams",
        "Half done: `CsvWriter` still buffers rows.",
        days_ago=2,
    )
    turn(loft, "aside", alpha, "What is the capital of Latvia?", "Riga.")
    assert ["CsvWriter" in hit.text for hit in opening(loft, alpha, "continue").hits] == [True, False]


def test_a_decision_points_to_its_reversal_when_the_briefing_has_given_that(loft, alpha):
    turn(loft, "work", alpha, "let's use zustand as the state library", "The cart store uses zustand.", 3)
    turn(loft, "work", alpha, "hmm actually scrap zustand, jotai fits better", "The cart has jotai atoms.", 2)
    turn(loft, "aside", alpha, "What is the capital of Latvia?", "Riga.")
    recall = opening(loft, alpha, "which state library do we use?")
    reversal, _, decision = recall.hits
    assert (reversal.part, decision.part) == ("last-time", "match") and "jotai" in reversal.text
    assert f"see the later #{reversal.id}) —\nQ: let's use zustand" in recall.text
