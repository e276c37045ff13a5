import json

import pytest

from support.terminal import invoke


def data(home, *arguments):
    return json.loads(invoke(home, *arguments, "--json").stdout)


def listed(home, *arguments):
    return [memory["text"] for memory in data(home, "list", *arguments)]


@pytest.fixture
def uid(home):
    return data(home, "save", "The staging port is 8080", "--tags", "infra,端口")["id"]


def test_a_saved_memory_is_listed_and_shown(home, uid):
    assert f"#{uid}" in invoke(home, "list").stdout
    shown = invoke(home, "show", f"#{uid[:5]}").stdout
    assert all(
        part in shown for part in ("The staging port is 8080", "infra, 端口", "environment", "because")
    )


def test_save_says_what_it_merged_replaced_or_may_contradict(home, uid):
    assert f"Merged into #{uid}" in invoke(home, "save", "the", "staging", "port", "is", "8080").stdout
    assert f"memloft revert {uid}" in invoke(home, "save", "The staging port is 9090").stdout
    old = data(home, "save", "I work at Acme")["id"]
    assert f"--replaces {old}" in invoke(home, "save", "I work at Initech").stderr
    invoke(home, "save", "I work at Initech", "--replaces", old)
    invoke(home, "revert", uid)
    assert listed(home) == ["The staging port is 8080", "I work at Initech"]


def test_edit_keeps_the_id_and_the_old_text(home, uid):
    edited = data(home, "edit", uid, "Staging is behind the gateway", "--tags", "", "--category", "项目")
    assert (edited["id"], edited["tags"], edited["category"]) == (uid, [], "project")
    assert [version["text"] for version in edited["history"]] == ["The staging port is 8080"]
    assert (listed(home, "gateway"), listed(home, "8080")) == ([edited["text"]], [])


@pytest.mark.parametrize(("command", "state"), [("pin", "pinned"), ("block", "blocked")])
def test_a_switch_goes_on_and_off(home, uid, command, state):
    assert [data(home, command, uid, *flag)[state] for flag in ((), ("--off",))] == [True, False]


def test_feedback_says_when_recall_stops(home, uid):
    answers = [invoke(home, "feedback", uid, "Useless").stdout for _ in range(3)]
    assert ["no longer recalled" in answer for answer in answers] == [False, False, True]


def test_list_filters_pages_and_searches(home, loft, uid, alpha):
    loft.capture("我喜欢简洁的回答", session="talk", role="user", cwd=alpha)
    loft.memories.pin(uid)
    for chosen in (
        "--kind captured",
        "--category 偏好",
        "--conversation talk",
        "--project alpha",
        "-n 1",
        "简洁",
    ):
        assert listed(home, *chosen.split()) == ["我喜欢简洁的回答"], chosen
    for chosen in ("--pinned", "--offset 1", "staging port", "port --kind saved"):
        assert listed(home, *chosen.split()) == ["The staging port is 8080"], chosen
    assert "No memory matches" in invoke(home, "list", "port", "--kind", "captured").stderr


def test_forget_takes_a_memory_a_conversation_or_a_project_and_clear_takes_the_rest(home, loft, uid, alpha):
    loft.capture("I am vegan", session="talk", role="user")
    loft.save("We deploy on Fridays", cwd=alpha)
    loft.save("Lunch is at noon")
    for chosen in ([uid], ["--conversation", "talk"], ["--project", "alpha"]):
        invoke(home, "forget", *chosen)
    invoke(home, "clear", input="n\n", code=1)
    assert listed(home) == ["Lunch is at noon"]
    invoke(home, "clear", "--yes")
    assert listed(home) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["save", " "], "empty"),
        (["show", "zz"], "not a memory's id"),
        (["pin", "00000000"], "No memory has"),
        (["edit", "0000"], "Give the new text"),
        (["list", "--category", "misc"], "preference"),
        (["list", "-n", "-1"], "negative"),
    ],
)
def test_bad_input_is_explained(loft, home, arguments, message):
    assert message in invoke(home, *arguments, code=2).stderr
