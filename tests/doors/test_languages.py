"""What the engine says reaches a client with its code, and in the language that the client asks for."""

import json

import msgspec
import pytest

from memloft import InputError
from memloft.doors.rpc.server import Server


@pytest.fixture
def ask(loft):
    server = Server(lambda: loft)

    def answer(method, **params):
        request = {"id": 1, "method": method, "params": params}
        return json.loads(msgspec.json.encode(server.answer(json.dumps(request).encode())))

    return answer


def test_an_error_has_the_same_code_and_arguments_in_python_and_in_either_language(loft, ask):
    with pytest.raises(InputError) as raised:
        loft.search("tea", limit=0)
    english, chinese = (ask("search", query="tea", limit=0, language=each)["error"] for each in ("en", "zh"))
    assert (
        english["data"] == chinese["data"] == {"code": "api.bad_limit", "arguments": raised.value.arguments}
    )
    assert english["message"] == str(raised.value)
    assert chinese["message"].startswith("数量上限 0 无效")


def test_an_error_does_not_echo_a_huge_input(ask):
    assert len(json.dumps(ask("x" * 100_000))) < 2000


def test_a_searchs_notes_follow_the_query_unless_chinese_is_asked_for(loft, ask):
    loft.save("The kettle is in the left cupboard.")
    assert ask("search", query="zebra")["result"]["notes"][0] == "Nothing matches."
    assert ask("search", query="斑马")["result"]["notes"][0] == "没有找到匹配的内容。"
    assert ask("search", query="zebra", language="zh")["result"]["notes"][0] == "没有找到匹配的内容。"


def test_the_users_own_text_is_never_taken_for_a_message(loft, ask):
    loft.save("Nothing matches.")
    assert ask("search", query="matches", language="zh")["result"]["hits"][0]["text"] == "Nothing matches."


def test_stored_reasons_are_worded_when_read_and_are_text_in_sql(loft, ask, vault):
    vault.mkdir(exist_ok=True)
    (vault / "picture.md").write_bytes(b"\0\1\2" * 100)
    loft.notes.add(vault)
    saved = loft.save("Answer briefly.")
    loft.memories.pin(saved.id)
    loft.recall("thanks", session="monday")

    folder = ask("status", language="zh")["result"]["folders"][0]
    assert folder["skipped"][0]["reason"] == "二进制文件，不是文本"
    assert loft.notes.list()[0].skipped[0].reason == "binary, not text"
    assert loft.sql("SELECT skipped FROM files").rows[0][0] == "binary, not text"
    assert json.loads(loft.sql("SELECT reasons FROM recalls").rows[0][0]) == ["pinned"]
    assert [reason.code for reason in loft.memories.list()[0].category_reasons] == ["category.no_cue"]
