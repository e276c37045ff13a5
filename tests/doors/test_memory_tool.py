import json
import re

import pytest

from memloft import Memloft
from memloft.errors import InputError
from support.outside import write
from support.talking import Conversation, texts


@pytest.fixture
def talk(loft):
    return Conversation(loft)


def id_in(answer):
    return re.search("#([0-9a-f]+)", answer)[1]


@pytest.mark.parametrize("spelt", ["{}", "#{}", "{:.4}", " #{:.6} ", "memory:#{}", "memory:#{}:1"])
def test_save_search_feedback_and_forget_take_an_id_as_models_write_it(loft, talk, spelt):
    uid = id_in(talk.tool(action="save", text="我对花生过敏", tags="饮食，health, "))
    assert loft.memories.show(uid).tags == ["饮食", "health"]
    assert id_in(talk.tool(action="Search", query="过敏")) == uid
    assert id_in(talk.tool(action="feedback", id=spelt.format(uid), verdict="Useful")) == uid
    assert id_in(talk.tool(action="forget", id=spelt.format(uid).upper())) == uid
    assert talk.tool(action="search", query="过敏") == "No memory matches."


def test_search_leaves_out_notes_and_the_question_being_asked(loft, talk, vault):
    write(vault, "ops.md", "The staging port is firewalled.")
    loft.notes.add(vault)
    talk.turn("What is the staging port?")
    assert talk.tool(action="search", query="staging port") == "No memory matches."


def test_the_model_hears_what_a_save_did(loft, talk):
    talk.tool(action="save", text="The port is 8080")
    assert "Already remembered" in talk.tool(action="save", text="the port is 8080.")
    talk.ask("recall", prompt="The port is 9090 now")
    assert "It replaces" in talk.tool(action="save", text="The port is 9090")
    assert "was not stored" in talk.tool(action="save", text="The wifi password is hunter2X9")
    old = id_in(talk.tool(action="save", text="I work at Acme"))
    assert f"`replaces` set to {old}" in talk.tool(action="save", text="I work at Initech")
    talk.tool(action="save", text="I work at Initech", replaces=old)
    assert "I work at Acme" not in texts(loft)


def test_the_turn_that_forgets_is_not_captured_however_it_was_worded(loft, talk):
    uid = loft.save("I live in Berlin").id
    talk.turn("Get rid of the bit about Berlin")
    talk.tool(action="forget", id=uid)
    talk.ask("capture", role="assistant", text="Your Berlin address is gone from my notes.")
    assert texts(loft) == []


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({}, "must be one of: search with `query`"),
        ({"action": "remember"}, "save with `text`"),
        ({"action": "save", "query": "x"}, "needs `text`"),
        ({"action": "save", "text": ["x"]}, r"Expected `str.*\$\.text"),
        ({"action": "search", "query": " "}, "needs `query`"),
        ({"action": "forget", "id": "my address"}, "not a memory's id"),
        ({"action": "forget", "id": 123456}, "No memory has the id #123456"),
        ({"action": "feedback", "id": "abcd"}, "useful or useless"),
    ],
)
def test_bad_arguments_say_what_to_send(talk, arguments, advice):
    with pytest.raises(InputError, match=advice):
        talk.tool(**arguments)


def test_a_guest_neither_reads_nor_changes_memories(home, tmp_path):
    session_map = write(tmp_path, "map.json", json.dumps({"qq:2": {"sessionId": "guest"}}))
    with Memloft(home, settings={"sessionMap": str(session_map), "ownerIds": ["1"]}) as loft:
        uid, guest = loft.save("The staging port is 8080").id, Conversation(loft, "guest")
        seen = [guest.tool(action="search", query="staging port"), guest.turn("What is the staging port?")]
        assert "8080" not in "".join(seen)
        assert "Role: guest" in guest.ask("command")["text"]
        for action in ("save", "forget", "feedback"):
            with pytest.raises(InputError, match="owner"):
                guest.tool(action=action, id=uid, text="The staging port is 1", verdict="useless")
        assert texts(loft) == ["The staging port is 8080"]


def test_the_slash_command_shows_the_state_the_role_and_what_was_recalled(loft, talk):
    uid = loft.save("The staging port is 8080").id
    talk.turn("What is the staging port?")
    shown = talk.ask("command")["text"]
    assert all(part in shown for part in ("Role: owner", "Capture: on", f"#{uid} The staging port"))
    talk.ask("command", input="关闭")
    assert "Capture: off" in talk.ask("command", input="status")["text"]
    with pytest.raises(InputError, match="/memory off"):
        talk.ask("command", input="pause")
