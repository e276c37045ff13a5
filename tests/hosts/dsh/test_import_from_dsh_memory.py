import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hosts.dsh.old_stores import KEY, encrypted_store, envelope, event, plaintext_store
from memloft.api.memories import Memories
from memloft.api.transfer import import_path
from memloft.errors import InputError
from memloft.hosts.dsh.dsh_memory_store import mention_dsh_memory
from memloft.text.placeholders import ENGLISH
from memloft.text.times import to_seconds
from support.outside import Served
from support.pool import json_values, stored, texts

FULL = {
    "id": "0a1b2c3d",
    "text": "测试数据库监听 5433 端口。",
    "kind": "note",
    "tags": ["环境", "数据库"],
    "category": "plan",
    "categorySource": "user",
    "importance": 0.85,
    "source": {"sessionId": "s-1", "cwd": "C:\\code\\shop"},
    "createdAt": "2025-01-02T03:04:05.678Z",
    "updatedAt": "2025-02-03T04:05:06.789Z",
    "pinned": True,
    "blocked": True,
    "feedbackUseful": 2,
    "feedbackUseless": 4,
    "hits": 7,
    "mergedCount": 1,
    "lastHitAt": None,
    "entities": ["dropped"],
}
FORMS = {
    "snapshot": lambda folder, records: encrypted_store(folder, records, []),
    "journal": lambda folder, records: encrypted_store(
        folder, events=[event("put", n, memory=record) for n, record in enumerate(records, 1)]
    ),
    "plaintext": lambda folder, records: plaintext_store(folder, {"version": 1, "memories": records}),
    "bare list": plaintext_store,
}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "dsh-home" / "storages" / "dsh-memory"


def note(id, text):
    return {"id": id, "text": text}


def files_in(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.mark.parametrize("form", FORMS)
def test_everything_decided_about_a_memory_comes_over_once_and_the_source_is_untouched(engine, folder, form):
    FORMS[form](folder, [FULL, {"text": "Without an id or a time."}])
    before = files_in(folder)
    assert [import_path(engine, folder).added for _ in range(2)] == [2, 0]
    assert files_in(folder) == before
    m = stored(engine)[0]
    assert (m.uid, m.text, m.tags, m.kind) == (FULL["id"], FULL["text"], FULL["tags"], "saved")
    assert (m.stored_at, m.time) == (to_seconds(FULL["createdAt"]), to_seconds(FULL["updatedAt"]))
    assert (m.category, m.category_is_manual, m.importance, m.pinned, m.blocked) == ("plan", 1, 0.85, 1, 1)
    assert (m.useful, m.useless, m.muted, m.recalls, m.merges) == (2, 4, False, 7, 1)
    assert (m.session, Memories(engine).show(m.uid).project) == ("s-1", "shop")


def test_a_suppressed_memory_stays_muted(engine, folder):
    import_path(engine, plaintext_store(folder, [{"text": "Tea at four.", "feedbackUseless": 3}]))
    assert stored(engine)[0].muted


def test_captured_text_takes_memlofts_form(engine, folder):
    records = [
        {"kind": "dialogue", "text": "用户：We deploy on Fridays."},
        {"kind": "dialogue", "text": "用户：Which branch is staging built from?"},
        {"kind": "dialogue", "text": "助手：The cache lives in Redis."},
        {"kind": "episode", "text": "用户：Why is CI slow?\n助手：It has no cache."},
    ]
    import_path(engine, plaintext_store(folder, records))
    assert {(m.text, m.statement, bool(m.only_asks)) for m in stored(engine, "kind = 'captured'")} == {
        ("We deploy on Fridays.", "We deploy on Fridays.", False),
        ("Which branch is staging built from?", None, True),
        ("The cache lives in Redis.", None, False),
        (f"{ENGLISH.prompt}Why is CI slow?\n{ENGLISH.reply}It has no cache.", None, False),
    }


def test_the_journal_is_replayed_over_the_snapshot_as_the_plugin_does(engine, folder):
    snapshot = [note("a", "Kept"), note("b", "Deleted"), note("c", "Old wording"), note("d", "Same  TEXT")]
    snapshot += [note("a", "Second with its id"), note("e", "kept"), note("f", " "), "not a record"]
    events = [
        event("delete", 5, id="a"),  # from before the snapshot
        event("delete", 9, generation="another", id="a"),
        event("delete", 8, id="b"),
        event("put", 6, memory=note("c", "New wording")),  # below the event before it, which is no matter
        event("put", 9, memory=note("g", "same text")),
        event("recall", 10, entries=[]),
    ]
    import_path(engine, encrypted_store(folder, snapshot, events, revision=5))
    assert sorted(texts(engine)) == ["Kept", "New wording", "same text"]


def test_without_a_snapshot_every_generation_counts_and_a_torn_last_line_does_not(engine, folder):
    events = [event("put", 1, "x", memory=note("a", "Cleared")), event("clear", 2, "y")]
    encrypted_store(folder, events=[*events, event("put", 3, "z", memory=note("b", "Kept"))])
    with (folder / "memories.json.journal.jsonl").open("a") as journal:
        journal.write('{"format":"dsh-mem\n\n')
    import_path(engine, folder)
    assert texts(engine) == ["Kept"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("key.bin", None, "key.bin is missing"),
        ("key.bin", KEY[::-1], "not its key"),
        ("key.bin", KEY.hex().encode(), "has 64 bytes"),
        ("memories.json", b'{"memories": 3}', "no list of `memories`"),
        ("memories.json.journal.jsonl", b"torn\n" + envelope({}).encode(), "line 1 is not JSON"),
        ("memories.json.journal.jsonl", envelope({}, KEY[::-1]).encode(), "Cannot decrypt .* line 1"),
    ],
    ids=["no key", "wrong key", "key as text", "other JSON", "torn middle", "foreign last line"],
)
def test_an_unreadable_store_names_the_cause_and_adds_nothing(engine, folder, name, content, cause):
    encrypted_store(folder, [FULL], [])
    (folder / name).unlink() if content is None else (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        import_path(engine, folder)
    assert stored(engine) == []


def test_a_folder_of_something_else_is_refused(engine, vault):
    with pytest.raises(InputError, match="notes add"):
        import_path(engine, vault)


def test_files_saved_again_as_utf16_with_crlf_can_be_named_in_place_of_their_folder(engine, folder):
    encrypted_store(folder, [FULL], [event("put", n, memory=note(f"{n}", f"Fact {n}")) for n in (1, 2)])
    for path in folder.glob("memories.*"):
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert import_path(engine, (folder / "memories.json").rename(folder / "Memories.JSON")).added == 3


def test_a_secret_is_masked_and_half_an_emoji_is_no_obstacle(engine, folder):
    token = "ghp_" + "a1B2" * 9
    report = import_path(engine, encrypted_store(folder, [note("a", f"Deploy with {token} \ud83d")]))
    assert (report.added, report.masked) == (1, 1)
    assert token not in repr(stored(engine))


def test_a_secret_does_not_slip_in_as_a_tag_that_the_plugin_cut_from_the_text(engine, folder):
    record = {"text": "The wifi password is Hunter2Tulip9", "tags": ["hunter2tulip9", "wifi"]}
    import_path(engine, plaintext_store(folder, [record]))
    assert stored(engine)[0].tags == ["wifi"]
    assert "hunter2" not in repr(stored(engine)).lower()


def test_capture_that_was_off_is_pointed_out(engine, folder):
    plaintext_store(folder, [FULL])
    (folder / "config.json").write_text(json.dumps({"capture": False}))
    assert "memory.capture false" in import_path(engine, folder).warnings[0]


@given(st.dictionaries(st.sampled_from(sorted(FULL)), json_values, max_size=2), json_values)
def test_any_value_in_a_record_or_event_is_read_or_refused(engine, folder, fields, junk):
    events = [junk, event("put", junk, junk, memory=junk), event("delete", 1, id=junk), event(junk, 2)]
    encrypted_store(folder, [FULL | fields, junk], events)
    with contextlib.suppress(InputError):
        assert import_path(engine, folder, dry_run=True).added <= 1


def test_serve_mentions_the_store_the_first_time_only(home, folder):
    plaintext_store(folder, [FULL])
    notices = []
    for _ in range(2):
        with (home.parent / "stderr").open("w+") as stderr:
            with Served(home, stderr=stderr) as served:
                served.call("status")
            stderr.seek(0)
            notices.append(stderr.read().count(f'memloft import "{folder}"'))
    assert notices == [1, 0]


def test_nothing_is_mentioned_without_a_store_or_after_its_import(engine, folder, monkeypatch):
    said = []
    monkeypatch.setattr("memloft.hosts.dsh.dsh_memory_store.notice", said.append)
    mention_dsh_memory(engine.store.home)
    import_path(engine, plaintext_store(folder, [FULL]))
    mention_dsh_memory(engine.store.home)
    assert said == []
