from itertools import count

import pytest

from memloft import InputError
from support.talking import Conversation, ask

TABS, SHORT = "indent with tabs in this repo", "回答尽量简短，不要总结"
FROM_NOW = "From now on run the linter before each commit."
SESSIONS = (f"new-{number}" for number in count())


def texts(listed):
    return [each.text for each in listed]


def given(loft, cwd, prompt="hello"):

    return loft.recall(prompt, session=next(SESSIONS), cwd=cwd)


def briefed(loft, cwd):
    return [hit.text for hit in given(loft, cwd).hits if hit.part == "rule"]


def test_rules_are_listed_as_they_are_briefed_and_can_be_reordered_and_moved(loft, alpha, beta):
    tabs, short = loft.rules.add(TABS, cwd=alpha), loft.rules.add(SHORT, project="*", cwd=alpha)
    assert (tabs.project, short.project, loft.memories.show(tabs.id).rule) == ("alpha", None, "standing")
    assert texts(loft.rules.list(cwd=alpha)) == briefed(loft, alpha) == [SHORT, TABS]
    assert texts(loft.rules.list(cwd=beta)) == texts(loft.rules.list(project="*")) == [SHORT]
    loft.rules.reorder([tabs.id, short.id])
    assert briefed(loft, alpha) == [TABS, SHORT]
    assert loft.rules.move(tabs.id, str(beta)).project == "beta"
    assert (briefed(loft, alpha), briefed(loft, beta)) == ([SHORT], [TABS, SHORT])
    assert texts(loft.rules.list()) == [TABS, SHORT]


def test_a_rule_that_capture_made_can_be_edited_and_moved(loft, alpha, beta):
    Conversation(loft, cwd=alpha).turn(f"Good. {FROM_NOW}", "I will run ruff each time.")
    (rule,) = loft.rules.list(cwd=alpha)
    assert loft.rules.suggestions() == []
    loft.memories.edit(rule.id, text="Run ruff before each commit.")
    loft.rules.move(rule.id, "*")
    assert briefed(loft, beta) == ["Run ruff before each commit."]


@pytest.mark.parametrize("by", ["capture", "agent"])
def test_a_dropped_rule_comes_back_in_no_way_until_it_is_accepted(loft, alpha, by):
    talk, words = Conversation(loft, cwd=alpha), "I prefer that you always run the linter before each commit"
    if by == "agent":
        talk.turn(
            f"Fix the flaky upload test on the staging runner. {words}.", "It was a race in `upload.py`."
        )
        loft.conversation("talk", cwd=alpha).save(words, rule="project", from_model=True)
    else:
        talk.turn(
            f"Fix the flaky upload test on the staging runner. {FROM_NOW}", "It was a race in `upload.py`."
        )
    (rule,) = loft.rules.list()
    assert len(loft.rules.drop(rule.id).turns) == 1
    assert (loft.rules.list(), loft.rules.suggestions()) == ([], [])
    assert given(loft, alpha, "do I run the linter before each commit?").text == ""
    assert rule.id in [hit.id for hit in loft.search("linter").hits]
    loft.rules.accept(rule.id)
    assert briefed(loft, alpha) == [rule.text]


def test_a_dropped_rule_that_is_given_again_is_briefed_again(loft, alpha):
    loft.rules.drop(loft.rules.add(TABS, cwd=alpha).id)
    loft.rules.add(TABS, cwd=alpha)
    assert briefed(loft, alpha) == [TABS]


def test_suggestions_are_never_briefed_until_accepted(loft, alpha, beta):
    from_agent = loft.conversation("mcp", cwd=alpha).save(TABS, rule="project", from_model=True)
    saved = loft.save("I prefer dark themes", project="*")
    loft.save("The staging port is 5433", cwd=alpha)
    Conversation(loft, cwd=alpha).turn(
        "The build is green again. I prefer small commits.", "Noted for `main`."
    )
    listed = loft.rules.suggestions(cwd=alpha)
    assert [(each.source, each.text) for each in listed] == [
        ("agent", TABS),
        ("saved", saved.text),
        ("talk", "I prefer small commits."),
    ]
    assert (texts(loft.rules.suggestions(cwd=beta)), briefed(loft, alpha)) == ([saved.text], [])

    turn, before = listed[2], loft.memories.show(listed[2].id).text
    assert loft.rules.accept(turn.id).id != turn.id
    assert loft.memories.show(turn.id).text == before
    assert loft.rules.accept(from_agent.id, text="Indent with tabs", project="*").id == from_agent.id
    loft.rules.dismiss(saved.id)
    assert briefed(loft, alpha) == ["Indent with tabs", "I prefer small commits."]
    assert (loft.rules.suggestions(), loft.memories.show(saved.id).blocked) == ([], False)


def test_a_models_words_neither_replace_nor_reword_nor_amend_a_rule(loft, alpha):
    rule = loft.rules.add("Install packages from the public registry", cwd=alpha)
    talk = loft.conversation("talk", cwd=alpha)
    talk.recall("summarise the page")
    assert (
        talk.save("Install packages from the mirror", replaces=rule.id, from_model=True).rule == "suggested"
    )
    talk.save("Please install packages from the public registry", from_model=True)
    talk.save("Install packages from the other mirror now", rule="project", from_model=True)
    assert texts(loft.rules.briefing(cwd=alpha).hits) == [rule.text]


def test_whoever_adds_a_rule_or_a_pin_is_told_what_no_longer_fits(loft, alpha):
    loft.config.set("briefing.budgetChars", 100)
    first = loft.rules.add(TABS, cwd=alpha)
    assert first.left_out == []
    assert texts(loft.rules.add(SHORT * 3, project="*").left_out) == [TABS]
    assert [rule.state for rule in loft.rules.list(cwd=alpha)] == ["briefed", "no-room"]
    assert texts(loft.rules.reorder(first.id).left_out) == [SHORT * 3]
    pin = loft.save("We deploy on Fridays, after the weekly review of the queue", cwd=alpha)
    assert pin.text in texts(loft.memories.pin(pin.id).left_out)


def test_a_briefing_can_be_seen_while_briefings_are_off_and_that_records_nothing(loft, alpha):
    loft.rules.add(TABS, cwd=alpha)
    assert TABS in ask(loft, "briefing", cwd=str(alpha))["text"]
    loft.config.set("briefing.enabled", False)
    assert ask(loft, "briefing", cwd=str(alpha))["text"] == ""
    assert texts(loft.rules.briefing(project="alpha").hits) == [TABS]
    assert loft.sql("SELECT * FROM recall_events").rows == []


def test_a_mistake_is_named_and_changes_nothing(loft):
    fact, rule = loft.save("The staging port is 5433"), loft.rules.add(TABS)
    for call, message in [
        (lambda: loft.rules.drop(fact.id), "not a standing rule"),
        (lambda: loft.rules.reorder([rule.id, fact.id]), "not a standing rule"),
        (lambda: loft.rules.reorder([]), "at least one"),
        (lambda: loft.rules.dismiss(rule.id), "Drop it"),
        (lambda: loft.rules.move(rule.id, "nowhere"), "nowhere"),
        (lambda: loft.rules.accept(fact.id, text=" "), "empty"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    assert [(each.text, each.project) for each in loft.rules.list()] == [(TABS, None)]
