import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft import Memloft
from memloft.errors import InputError, StoreError
from memloft.memories import tombstones
from support.inside import engine_of
from support.outside import RpcError, Served
from support.talking import Conversation, texts

TOKEN = "ghp_" + "a1B2" * 9


def test_an_acknowledged_save_survives_a_kill_and_reaches_another_workspace(home, tmp_path):
    with Served(home, stderr=subprocess.DEVNULL) as served:
        with pytest.raises(RpcError, match="empty"):
            served.call("save", text=" \n")
        saved = served.call("save", text="我对花生过敏", tags=["饮食"], session="a", cwd=str(tmp_path))
        served.process.kill()
    assert saved["outcome"] == "created"
    with Memloft(home) as loft:
        assert [hit.id for hit in loft.recall("我对什么过敏？", session="b", cwd=str(home)).hits] == [
            saved["id"]
        ]
        loft.forget(saved["id"])
        assert loft.recall("我对什么过敏？", session="c").text == ""


def test_a_save_that_cannot_be_written_is_an_error(loft):
    with engine_of(loft).store.read() as db:
        db.execute("PRAGMA query_only = 1")
    with pytest.raises(StoreError):
        loft.save("We deploy on Fridays")
    assert texts(loft) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": "\0 \r\n"}, "empty"),
        ({"text": "长" * 4001}, "4,001 characters; the limit is 4,000"),
        ({"tags": [f"t{number}" for number in range(21)]}, "21 tags"),
        ({"replaces": "ffffffff"}, "No memory has the id"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(loft, arguments, message):
    with pytest.raises(InputError, match=message):
        loft.save(**{"text": "We deploy on Fridays"} | arguments)
    assert texts(loft) == []


def test_secrets_are_masked_in_text_tags_and_edits(loft):
    saved = loft.save(f"CI pushes with {TOKEN}", tags=[TOKEN])
    edited = loft.memories.edit(saved.id, text="The mirror is https://bot:s3cretPw@git.example/x")
    assert not any(secret in repr(edited) for secret in ("ghp_a1", "s3cretPw"))
    assert "git.example" in edited.text


def test_near_duplicates_merge_and_are_counted(loft):
    first = loft.save("I prefer dark mode in my editor", tags=["ui"])
    again = loft.save("The user prefers dark mode in the editor.", tags=["UI", "theme"])
    (memory,) = loft.memories.list()
    assert (again.id, again.outcome, memory.merges, memory.tags) == (first.id, "merged", 1, ["ui", "theme"])


@pytest.mark.parametrize("step", [1, -1])
def test_a_merge_keeps_the_wording_that_says_more(loft, step):
    wordings = ["I like dark mode in my code editor", "I like dark mode in my editor"]
    assert [loft.save(text).outcome for text in wordings[::step]] == ["created", "merged"]
    assert texts(loft) == wordings[:1]


@pytest.mark.parametrize(
    "other",
    [
        "Ann keeps 4 old copies of every large table",
        "Bob keeps 3 old copies of every large table",
        "Ann never keeps 3 old copies of every large table",
    ],
)
def test_another_number_name_or_negation_is_never_merged(loft, other):
    loft.save("Ann keeps 3 old copies of every large table")
    assert loft.save(other).outcome != "merged"
    assert other in texts(loft)


def test_a_category_comes_with_its_reasons_and_a_manual_choice_wins(loft):
    memory = loft.memories.show(loft.save("我喜欢简洁的回答").id)
    assert (memory.category, bool(memory.category_reasons)) == ("preference", True)
    assert 0 < memory.confidence < 1
    loft.memories.edit(memory.id, category="计划")
    chosen = loft.memories.edit(memory.id, text="我喜欢非常简洁的回答")
    assert (chosen.category, chosen.confidence) == ("plan", 1.0)
    assert loft.memories.edit(memory.id, category="auto").category == "preference"


def test_a_conversation_with_memory_off_is_told_why_it_cannot_save(loft):
    talk = Conversation(loft)
    talk.ask("command", input="off")
    with pytest.raises(InputError, match="/memory on"):
        talk.ask("save", text="We deploy on Fridays")


def is_forgotten(loft, text):
    with engine_of(loft).store.read() as db:
        return tombstones.is_forgotten(db, text)


@pytest.mark.parametrize("how", ["save", "edit", "say"])
def test_the_user_can_bring_back_what_was_forgotten(loft, how):
    text = "I live in Berlin"
    loft.forget(loft.save(text).id)
    assert is_forgotten(loft, text)
    if how == "save":
        loft.save(text)
    elif how == "edit":
        loft.memories.edit(loft.save("Lunch is at noon").id, text=text)
    else:
        loft.capture(text, session="a", role="user")
    assert (texts(loft), is_forgotten(loft, text)) == ([text], False)


def test_an_old_transcript_or_the_assistant_cannot(loft):
    loft.forget(loft.save("The office is in Berlin").id)
    loft.capture("The office is in Berlin", session="a", role="user", time="2024-01-01T10:00")
    loft.capture("The office is in Berlin", session="b", role="assistant")
    assert texts(loft) == []


PIECES = (
    "The port is 8080|The port is 9090|I live in Berlin|I moved to Porto|What is the port?|我住在北京|我搬到上海了"
    "|thanks|Q: |A: |\n|. |，|, and |forget it|remember that "
)
messages = st.lists(st.sampled_from(PIECES.split("|")), min_size=1, max_size=4).map("".join).filter(str.strip)


@settings(max_examples=25)
@given(steps=st.lists(st.tuples(st.sampled_from(["user", "assistant", "save"]), messages), max_size=12))
def test_any_talk_leaves_the_store_in_order(tmp_path_factory, steps):
    with Memloft(tmp_path_factory.mktemp("home")) as loft:
        for how, text in steps:
            if how == "save":
                assert loft.memories.show(loft.save(text, session="a").id).replaced_by is None
            else:
                loft.capture(text, session="a", role=how)
        assert all(texts(loft))
        with engine_of(loft).store.read() as db:
            indexed = db.execute("SELECT items FROM index_sizes WHERE name = 'memories'").fetchone()[0]
            lost = "SELECT 1 FROM memory_items WHERE replaced_by NOT IN (SELECT uid FROM memory_items)"
            assert (indexed, db.execute(lost).fetchall()) == (len(texts(loft)), [])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        line.split(" | ")
        for line in """
The config is in ./config | The config is in ../config
Compare with == | Compare with ===
Accounts are in the table user | Accounts are in the table users
Rows go to the table order | Rows go to the table orders
Ann is the manager of Bob | Ann's manager is Bob
Ann is managed by Bob | Ann manages Bob
Ann paid Bob | Ann is paid by Bob
The field is userId | The field is userID
The pattern is *.log | The pattern is .log
The flag is --dry_run | The flag is --dry-run
Pin it with ^1.2 | Pin it with ~1.2
配置放在 ./config | 配置放在 ../config
比较用 == | 比较用 ===
表名是 user | 表名是 users
小王是小李的经理 | 小王的经理是小李
""".strip().splitlines()
    ],
)
def test_another_symbol_identifier_or_role_is_never_merged(loft, first, second):
    loft.save(first)
    assert loft.save(second).outcome != "merged"
    assert second in texts(loft)


@pytest.mark.parametrize("how", ["save", "say"])
def test_a_merge_keeps_the_other_wording_and_every_origin(loft, alpha, how):
    wordings = {"a": "We deploy the API on Fridays", "b": "On Fridays we deploy the API"}
    for session, text in wordings.items():
        where = {"session": session, "cwd": alpha}
        loft.save(text, **where) if how == "save" else loft.capture(text, role="user", **where)
    (memory,) = loft.memories.list()
    assert [memory.text, *(old.text for old in memory.history)] == list(wordings.values())
    assert [(origin.session, origin.project) for origin in memory.origins] == [("a", "alpha"), ("b", "alpha")]


def test_merging_stays_within_a_project(loft, alpha, beta):
    outcomes = [loft.save("We deploy with Ansible", cwd=cwd).outcome for cwd in (alpha, beta, None, beta)]
    assert outcomes == ["created", "created", "created", "merged"]
