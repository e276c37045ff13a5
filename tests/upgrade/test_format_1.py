"""What the first release wrote opens whole. make_format_1.py says how it wrote these files."""

import gzip
import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from memloft import Memloft
from memloft.store.connection import connect
from support.inside import engine_of
from support.stores import cli, everything_readable, flip, texts

OLD = Path(__file__).parent / "format_1"
FACTS = json.loads(gzip.decompress((OLD / "facts.json.gz").read_bytes()))
IDS, ROWS = FACTS["ids"], FACTS["rows"]
MEMORIES = {row["uid"]: row for row in ROWS["memory_items"]}
BY_TEXT = {row["text"]: uid for uid, row in MEMORIES.items()}
CUT_OUT, CUT_BY = BY_TEXT["The staging port is 8080."], BY_TEXT["The staging port is 9090"]
# What each hidden memory is linked to. Another project's value does not amend it.
REVIVED = {IDS["hidden by talk"]: IDS["talk"], CUT_OUT: CUT_BY, IDS["hidden elsewhere"]: None}
CURRENT = {row["text"] for uid, row in MEMORIES.items() if uid in REVIVED or not row["replaced_by"]}


@pytest.fixture
def old_home(home):
    (home / "backups").mkdir(parents=True)
    shutil.copyfile(OLD / "backup.db", home / "backups" / FACTS["backup"])
    shutil.copyfile(OLD / "memloft.db", home / "memloft.db")
    shutil.copyfile(OLD / "key.bin", home / "key.bin")
    (home / "key.bin").chmod(0o600)
    return home


def table(loft, name):
    with engine_of(loft).store.read() as db:
        rows = [dict(row) for row in db.execute(f"SELECT * FROM {name}")]
    return json.loads(json.dumps(rows, default=bytes.hex))


def assert_rows_are_kept(loft, name):
    now = table(loft, name)
    assert ROWS[name] and [{k: row[k] for k in ROWS[name][0]} for row in now] == ROWS[name], name


def worded_json(stored):
    """An imported reason gets its code back, beside the same English."""
    return json.loads(stored, object_hook=lambda found: found.get("text", found))


def problems(loft):
    """The notes' folder was on the machine that wrote the files, so it is rightly called missing."""
    return [finding.problem for finding in loft.doctor().findings if finding.check != "folders"]


def assert_memories_are_whole(loft, *, but=()):
    now = {row["uid"]: row for row in table(loft, "memory_items")}
    assert now.keys() == MEMORIES.keys()
    assert all(MEMORIES[uid]["replaced_by"] for uid in (*REVIVED, IDS["editor before"]))
    for uid, was in MEMORIES.items():
        expected = was | {"replaced_by": None if uid in REVIVED else was["replaced_by"]}
        if uid == CUT_BY:  # talk that was relabelled when it hid a saved memory
            expected["kind"] = "captured"
        if was["prompt"] is None:  # a question is now stored apart too
            del expected["prompt"]
        assert loft.memories.show(uid).project == expected.pop("project")
        for name in expected.keys() - {"id", *but}:
            is_json = name in ("tags", "runners_up", "category_reasons")
            read = worded_json if is_json else lambda value: value
            value = read(expected[name])
            if isinstance(value, float):  # an export has microseconds
                value = pytest.approx(value, abs=2e-6, rel=0)
            assert read(now[uid][name]) == value, (was["text"], name)
    halves = [
        (memory.prompt, memory.reply)
        for memory in (loft.memories.show(IDS[f"episode {n}"]) for n in range(3))
    ]
    assert halves == [
        ("Why does the invoice export time out?", "It loads every row at once. Stream it with a server-side cursor."),
        ("订单服务为什么启动很慢？", "因为启动时要预热全部商品缓存，改成懒加载就好了。"),
        ("資料庫備份為什麼會失敗？", "因為磁碟配額已經用完，清掉舊的快照之後就恢復了。"),
    ]  # fmt: skip
    for uid, hider in REVIVED.items():
        memory = loft.memories.show(uid)
        assert uid in [hit.id for hit in loft.search(memory.text).hits]
        assert [newer.id for newer in memory.amended_by] == ([hider] if hider else [])
    assert problems(loft) == []


def test_the_store_opens_with_every_field(old_home):
    with Memloft(old_home) as loft:
        # More letters are folded now, so the built-in embedder makes its vectors again.
        for name in ROWS.keys() - {"memory_items", "turns", "embeddings", "vector_progress"}:
            assert_rows_are_kept(loft, name)
        assert [turn["session"] for turn in table(loft, "turns")] == [
            turn["session"] for turn in ROWS["turns"]
        ]
        assert_memories_are_whole(loft)
        assert [backup.reason for backup in loft.backups.list()] == ["migration", "manual"]
        loft.sync()
        embedded = {row["text_hash"] for row in table(loft, "embeddings")}
        assert embedded >= {row["text_hash"] for row in ROWS["note_chunks"]}


def test_its_notes_are_found_and_its_conversations_go_on(old_home):
    with Memloft(old_home) as loft:
        assert "Ulvsund" in loft.search("ferry").hits[0].text
        assert "试车" in loft.search("发电机").hits[0].text
        assert "Marzipanko" not in loft.recall("What is my cat called?", session="asking").text
        assert "Marzipanko" in loft.recall("What is my cat called?", session="another").text
        assert loft.capture("My shoe size is 43", session="quiet", role="user") is None


def test_its_backup_restores_in_place(old_home):
    with Memloft(old_home) as loft:
        loft.memories.clear()
        loft.backups.restore(FACTS["backup"])
        assert_memories_are_whole(loft)


def test_its_backup_restores_on_a_new_machine(home, tmp_path):
    cli(home, "restore", shutil.copy(OLD / "backup.db", tmp_path), "--old-key", input=FACTS["key"])
    with Memloft(home) as loft:
        assert_memories_are_whole(loft)
        for name in ("settings", "added_folders", "conversations", "tombstones"):
            assert_rows_are_kept(loft, name)


def test_its_export_is_imported_once(loft):
    loft.import_(OLD / "export.jsonl")
    assert_memories_are_whole(loft, but={"project_key"})
    assert loft.import_(OLD / "export.jsonl").added == 0


def test_its_export_adds_nothing_to_the_upgraded_store(old_home):
    with Memloft(old_home) as loft:
        report = loft.import_(OLD / "export.jsonl")
        assert (report.added, report.updated, report.history) == (0, 0, 0)
        assert_memories_are_whole(loft)


@pytest.mark.parametrize(
    ("what", "word"),
    [("cat", "Marzipanko"), ("episode 1", "懒加载"), ("tea", "lapsang"), ("speaker", "Ingrid")],
)
def test_forgetting_reaches_the_old_backups(old_home, what, word):
    with Memloft(old_home) as loft:
        assert word.encode() in everything_readable(old_home)
        assert loft.forget(IDS[what]).not_reached == []
    assert word.encode() not in everything_readable(old_home)
    with Memloft(old_home) as loft:
        loft.backups.restore(FACTS["backup"])
        assert texts(loft) == CURRENT - {MEMORIES[IDS[what]]["text"]}


def test_forgetting_the_talk_leaves_what_it_had_hidden_in_the_old_backups(old_home):
    with Memloft(old_home) as loft:
        loft.forget(IDS["talk"])
        loft.memories.clear()
        loft.backups.restore(FACTS["backup"])
        assert texts(loft) == CURRENT - {MEMORIES[IDS["talk"]]["text"]}


def test_what_was_forgotten_then_stays_forgotten(old_home):
    with Memloft(old_home) as loft:
        old_talk = {"session": "log", "role": "user", "time": "2024-01-01T00:00:00Z"}
        assert loft.capture("The spare key is under the xylophone", **old_talk) is None
        assert loft.capture("The spare tyre is in the garage", **old_talk)


@pytest.mark.parametrize("command", [["restore"], ["doctor", "--repair"]])
def test_a_store_too_damaged_to_upgrade_has_its_memories_rescued(old_home, command):
    shutil.rmtree(old_home / "backups")
    with closing(connect(old_home / "memloft.db", (OLD / "key.bin").read_bytes())) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'turns'").fetchone()
    flip(old_home / "memloft.db", (page - 1) * 4096 + 100)
    assert "damaged" in cli(old_home, "status", code=1).stderr
    cli(old_home, *command, code=int(command[0] == "doctor"))
    with Memloft(old_home) as loft:
        assert_memories_are_whole(loft)
        assert table(loft, "settings") == ROWS["settings"]


def test_a_sentence_that_only_an_old_backup_holds_is_forgotten(old_home):
    with Memloft(old_home) as loft:
        turn = loft.memories.show(IDS["episode 1"])
        loft.memories.clear()
        loft.forget(loft.save(turn.prompt, project="*").id)
        assert turn.prompt.encode() not in everything_readable(old_home)
        loft.backups.restore(loft.backups.list()[-1].name)
        assert loft.memories.show(turn.id).text == turn.reply
