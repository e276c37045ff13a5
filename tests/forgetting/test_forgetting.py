import json
import random
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft import InputError, Memloft
from memloft.forgetting import forget as forgetting
from memloft.memories import rows, tombstones
from memloft.memories.conversations import mark_compacted
from memloft.store import database
from memloft.store.marks import wording
from support.inside import engine_of
from support.outside import write
from support.stores import cli, everything_readable, fill, filler, texts, word
from support.talking import Conversation, in_every_order

FACT = "The locker code at the climbing gym is quixotrel 4471"
MARKER = rb"zq[a-z]{10}"


def is_forgotten(loft, text, halves=()):
    with engine_of(loft).store.read() as db:
        return tombstones.is_forgotten(db, text, halves)


def markers_in(home):
    return set(re.findall(MARKER, everything_readable(home)))


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """3,000 memories. Every tenth has a marker, in twin words so that an index page may begin between them."""
    home, chance = tmp_path_factory.mktemp("crowd") / "home", random.Random(7)
    said = filler(3000)
    for number in range(0, 3000, 10):
        marker = f"zq{word(chance, 10)}"
        said[number] += "".join(f" {marker}{ending}0" for ending in range(8))
    with Memloft(home) as loft:
        ids = fill(loft, said, lambda number: "other" if number % 10 else "marked")
        loft.sync()
        with engine_of(loft).store.write() as db:  # as eviction does, which shuffles rows between pages
            rows.delete(db, [rows.by_uid(db, uid) for n, uid in enumerate(ids) if n % 10 > 3 and n < 900])
        loft.backups.create()
    return home, ids, said


@pytest.fixture
def crowded(crowd, home):
    shutil.copytree(crowd[0], home)
    with Memloft(home) as loft:
        yield loft


def test_deleting_rows_alone_leaves_markers_that_the_search_finds(crowded, home):
    shutil.rmtree(home / "backups")
    store = engine_of(crowded).store
    with store.write() as db:
        rows.delete(db, rows.select(db, "session = 'marked'"))
    assert store.empty_wal()
    assert markers_in(home)


def test_no_page_of_the_store_its_wal_or_its_backups_holds_a_forgotten_conversation(crowded, home):
    before = texts(crowded)
    query = "SELECT vector FROM embeddings JOIN memory_items USING (text_hash) WHERE session = 'marked'"
    with engine_of(crowded).store.read() as db:
        vectors = [vector for (vector,) in db.execute(query)]
    assert crowded.memories.forget_conversation("marked").count == len(vectors) == 300
    readable = everything_readable(home)
    assert not re.findall(MARKER, readable)
    assert not [vector for vector in vectors if vector in readable]
    assert texts(crowded) == {text for text in before if " zq" not in text or not text.endswith("70")}
    assert crowded.doctor().findings == []


def test_one_memory_among_thousands_goes_with_its_history_copies_and_recall_log(crowded, home):
    old = crowded.save("The locker code at the climbing gym is vorpalith 1180", tags=["jabberwick"])
    fact = crowded.save(FACT, replaces=old.id)
    crowded.capture("How do I get my bag back?", session="talk", role="user")
    copy = crowded.capture(f"Go downstairs. {FACT}, so try that first.", session="talk", role="assistant")
    assert fact.id in {hit.id for hit in crowded.recall(FACT, session="later").hits}
    crowded.backups.create()
    assert b"quixotrel" in everything_readable(home)

    forgot = crowded.forget(fact.id)

    assert (forgot.id, [turn.id for turn in forgot.trimmed], forgot.not_reached) == (fact.id, [copy], [])
    assert not re.findall(rb"quixotrel|vorpalith|jabberwick", everything_readable(home))
    assert not crowded.sql("SELECT 1 FROM recalls WHERE memory = ?", [fact.id]).rows


def test_clear_everywhere_leaves_nothing(crowded, home):
    crowded.memories.clear()
    assert len(markers_in(home)) == 300
    removed = crowded.memories.clear(everywhere=True)
    assert (removed.not_reached, crowded.backups.list(), markers_in(home)) == ([], [], set())
    assert crowded.sql("SELECT count(*) FROM embeddings").rows[0][0] == 0
    assert crowded.doctor().findings == []


def test_clear_keeps_a_backup_and_says_how_to_undo_it(home):
    with Memloft(home) as loft:
        loft.save(FACT)
    name = re.search(r"memloft restore (\S+)", cli(home, "clear", "--yes").stdout)[1]
    cli(home, "clear", "--yes")
    cli(home, "restore", name)
    with Memloft(home) as loft:
        assert texts(loft) == {FACT}


def test_no_routine_backup_follows_clear_everywhere(home):
    with Memloft(home) as loft:
        loft.config.set("recall.limit", 1)
        loft.save(FACT)
    cli(home, "clear", "--everywhere", "--yes")
    assert list((home / "backups").iterdir()) == []


def test_clear_asks_first(loft, home):
    loft.save(FACT)
    cli(home, "clear", "--everywhere", input="n\n", code=1)
    assert texts(loft) == {FACT}


def test_forget_lists_the_notes_and_memories_that_still_say_it(loft, home, vault):
    note = write(vault, "gym.md", f"# Gym\n\nRemember: {FACT}.\n")
    write(vault, "other.md", "The climbing wall opens at nine.\n")
    loft.notes.add(vault)
    fact, twin, _ = fill(loft, [FACT, "Quixotrel 4471 opens my locker at the gym", "I like climbing"])
    answer = json.loads(cli(home, "forget", fact, "--json").stdout)
    assert {echo["path"] or echo["id"] for echo in answer["stillSaid"]} == {str(note), twin}


def test_talk_about_a_longer_number_is_not_a_copy(loft):
    (fact,) = fill(loft, ["staging database port is 5432"])
    fill(loft, ["The other staging database port is 54321 now"], kind="captured")
    assert loft.forget(fact).copies == []


def test_a_chinese_fact_takes_the_talk_that_quotes_it(loft):
    (fact,) = fill(loft, ["我的储物柜密码是四四七一"])
    copies = fill(loft, ["你说过我的儲物櫃密碼是四四七一。"], kind="captured")
    assert loft.forget(fact).copies == copies


def test_the_reply_to_a_forgotten_prompt_is_not_kept(loft):
    loft.forget(loft.capture(FACT, session="talk", role="user"))
    assert loft.capture("Noted: quixotrel 4471 is for your locker.", session="talk", role="assistant") is None


@in_every_order
def test_no_conversation_that_knew_it_can_tell_it_again(loft, order):
    told, shown, stranger = (Conversation(loft, name, order) for name in ("told", "shown", "stranger"))
    told.turn(FACT)
    assert "quixotrel" in shown.ask("recall", prompt=FACT)["text"]
    loft.forget(loft.memories.list()[0].id)
    for talk in (told, shown):
        talk.turn("Ready for tomorrow?", "Yes.")
        talk.turn("What should I bring?", "Bring a towel, and open your locker with quixotrel 4471.")
    told.turn("My bicycle is a green Brompton")
    stranger.turn("Why does the build fail?", "Its linker needs the flag -mno-outline-atomics.")
    assert not [text for text in texts(loft) if "4471" in text]
    assert len(texts(loft)) == 2


def test_replies_are_kept_again_once_the_conversation_is_compacted(loft):
    talk = Conversation(loft)
    talk.turn(FACT)
    loft.forget(loft.memories.list()[0].id)
    with engine_of(loft).store.write() as db:
        mark_compacted(db, "talk")
    talk.turn("Why does the build fail?", "Its linker needs the flag -mno-outline-atomics.")
    assert len(texts(loft)) == 1


def test_vectors_too_many_to_rewrite_are_named(loft, monkeypatch):
    monkeypatch.setattr("memloft.forgetting.traces.MOST_VECTORS_REWRITTEN", 0)
    fact, _ = fill(loft, [FACT, "My bicycle is a green Brompton"])
    loft.sync()
    assert "stray copy of a vector" in loft.forget(fact).describe()


def test_a_backup_that_was_elsewhere_does_not_bring_it_back(loft, tmp_path):
    fact = loft.save(FACT)
    loft.save("My bicycle is a green Brompton")
    elsewhere = shutil.copy(loft.backups.create().path, tmp_path / "copy.db")
    loft.forget(fact.id)
    loft.backups.restore(str(elsewhere))
    assert texts(loft) == {"My bicycle is a green Brompton"}


def test_it_stays_forgotten_when_the_store_that_knew_is_destroyed(home, tmp_path):
    with Memloft(home) as loft:
        fact = loft.save(FACT)
        elsewhere = shutil.copy(loft.backups.create().path, tmp_path / "copy.db")
        loft.forget(fact.id)
    (home / "memloft.db").write_bytes(b"")
    cli(home, "restore", elsewhere)
    with Memloft(home) as loft:
        assert texts(loft) == set()
        assert is_forgotten(loft, FACT)


def test_saving_it_again_works_and_is_backed_up_like_any_other(loft):
    first = loft.save(FACT)
    loft.forget(first.id)
    without = loft.backups.create()
    loft.save(FACT)
    assert not is_forgotten(loft, FACT)
    undo = loft.backups.restore(without.name).safety_backup
    loft.backups.create()
    loft.backups.restore(undo.name)
    assert texts(loft) == {FACT}


def test_an_offline_backup_folder_is_named_and_cleaned_when_it_is_back(loft, home, tmp_path):
    drive = tmp_path / "drive"
    loft.config.set("backup.folder", str(drive / "backups"))
    fact = loft.save(FACT)
    loft.backups.create()
    drive.rename(tmp_path / "unplugged")
    assert [copy.path for copy in loft.forget(fact.id).not_reached] == [str(drive / "backups")]
    (tmp_path / "unplugged").rename(drive)
    assert "forgotten" in loft.doctor().findings[0].problem
    assert loft.doctor(repair=True).healthy
    shutil.copytree(drive, home / "drive")
    assert b"quixotrel" not in everything_readable(home)


def test_an_unreadable_backup_is_named(loft):
    fact = loft.save(FACT)
    backup = loft.backups.create()
    Path(backup.path).write_bytes(b"x" * 8192)
    assert backup.path in loft.forget(fact.id).describe()


def test_a_reader_that_holds_the_old_pages_is_named(loft, home, monkeypatch):
    monkeypatch.setattr(database, "WAL_WAIT_SECONDS", 0)
    fact = loft.save(FACT)
    with closing(Memloft(home)) as other, engine_of(other).store.read():
        assert "memloft compact" in loft.forget(fact.id).not_reached[0].reason
    assert loft.compact().not_reached == []
    assert b"quixotrel" not in everything_readable(home)


def test_forgetting_that_was_cut_short_is_finished_by_the_next_process(loft, home, monkeypatch):
    fact = loft.save(FACT)
    loft.backups.create()
    monkeypatch.setattr(forgetting, "wipe_traces", lambda store: [])
    loft.forget(fact.id)
    assert b"quixotrel" in everything_readable(home)
    Memloft(home).close()
    assert b"quixotrel" not in everything_readable(home)


def test_a_conversation_also_leaves_backups_that_hold_more_of_it_than_the_store(loft, home):
    evicted, _ = fill(loft, [FACT, "We also talked about tea"], lambda number: "talk")
    loft.backups.create()
    with engine_of(loft).store.write() as db:
        rows.delete(db, [rows.by_uid(db, evicted)])
    loft.memories.forget_conversation("talk")
    assert b"quixotrel" not in everything_readable(home)


def test_the_tombstone_knows_other_spellings_and_both_halves_and_survives_rotation(loft):
    Conversation(loft).turn("Which tea was it?", "Lapsang from Wuyi.")
    loft.forget([loft.memories.list()[0].id, *fill(loft, [FACT, "我住在臺北"])])
    loft.key.rotate()
    for text in (f" {FACT.upper()}.", "which tea  was it", "我住在 台北。"):
        assert is_forgotten(loft, text), text
    assert is_forgotten(loft, f"Q: {FACT}\nA: Noted.", [FACT, "Noted."])
    assert not is_forgotten(loft, FACT.replace("4471", "4472"))
    assert not is_forgotten(loft, "Q: Which tea was it?\nA: Sencha.", ["Which tea was it?", "Sencha."])


@settings(max_examples=50)
@given(st.lists(st.text("abc12门口", min_size=1), min_size=1), st.sampled_from([" ", "\t", "\r\n", "\u3000"]))
def test_spacing_and_case_never_change_the_wording(words, gap):
    assert wording(gap.join(words).upper()) == wording(" ".join(words)) != wording(" ".join([*words, "x"]))


def test_an_unknown_id_changes_nothing(loft):
    loft.save(FACT)
    with pytest.raises(InputError):
        loft.forget("not an id")
    assert texts(loft) == {FACT}


def test_a_note_that_still_says_it_has_the_id_that_a_search_gives_it(loft, vault):
    write(vault, "bike.md", "My bicycle is a green Brompton.")
    loft.notes.add(vault)
    (echo,) = loft.forget(loft.save("My bicycle is a green Brompton").id).still_said
    assert [hit.id for hit in loft.search("Brompton").hits] == [echo.id]


@pytest.mark.parametrize(
    ("named", "other", "left"),
    [
        (
            "check the nightly backup job",
            "Check the nightly backup job. We release on 3 May.",
            "We release on 3 May.",
        ),
        ("检查夜间备份任务", "检查夜间备份任务，另外发布日期定在五月三日", "另外发布日期定在五月三日"),
    ],
)
def test_another_turn_loses_only_the_words_that_say_it_in_the_backups_too(loft, home, named, other, left):
    uid = loft.capture(named, session="a", role="user")
    turn = loft.capture(other, session="b", role="user")
    backup = loft.backups.create()
    planned = loft.forget(uid, dry_run=True)
    assert texts(loft) == {named, other}
    forgot = loft.forget(uid)
    assert [(cut.id, cut.text) for cut in forgot.trimmed] == [(turn, left)]
    assert (planned.trimmed, planned.removed, forgot.copies) == (forgot.trimmed, forgot.removed, [])
    assert named[1:].encode() not in everything_readable(home)
    loft.backups.restore(backup.name)
    assert texts(loft) == {left}


def test_a_trimmed_turn_comes_back_trimmed_from_an_earlier_or_a_later_export(loft, tmp_path):
    uid = loft.save(FACT).id
    loft.capture(f"{FACT}. We release on 3 May.", session="b", role="user")
    earlier = write(tmp_path, "earlier.jsonl", "".join(loft.export()))
    loft.forget(uid)
    later = write(tmp_path, "later.jsonl", "".join(loft.export()))
    for export in (earlier, later):
        loft.memories.clear()
        assert (loft.import_(export).added, texts(loft)) == (1, {"We release on 3 May."})


def test_several_ids_go_together_or_not_at_all(loft, home):
    ids = fill(loft, [FACT, "My bicycle is a green Brompton", "Lunch is at noon"])
    cli(home, "forget", ids[0], "ffffffff", code=2)
    assert "Would forget" in cli(home, "forget", *ids[:2], "--dry-run").stdout
    assert len(texts(loft)) == 3
    answer = json.loads(cli(home, "forget", *ids[:2], "--json").stdout)
    assert ([gone["id"] for gone in answer["removed"]], texts(loft)) == (ids[:2], {"Lunch is at noon"})


@pytest.mark.parametrize("text", ["We deploy with Ansible", "我们用 Ansible 部署服务"])
@pytest.mark.parametrize("how", ["save", "say"])
def test_forgetting_a_project_spares_and_names_what_another_said_too(loft, home, alpha, beta, text, how):
    for cwd in (alpha, beta):
        kept = (
            loft.save(text, cwd=cwd).id
            if how == "save"
            else loft.capture(text, session=cwd[-4:], role="user", cwd=cwd)
        )
    backup = loft.backups.create()
    assert loft.memories.forget_project("alpha", dry_run=True).count == 1
    removed = loft.memories.forget_project("alpha")
    assert (removed.count, [memory.id for memory in removed.kept]) == (1, [kept])
    assert b"/alpha" not in everything_readable(home)
    loft.backups.restore(backup.name)
    assert [memory.project for memory in loft.memories.list()] == ["beta"]


@pytest.mark.parametrize(("forgotten", "other"), [("first", "second"), ("second", "first")])
def test_forgetting_a_conversation_spares_what_another_said_too_until_that_goes(loft, home, forgotten, other):
    for session in ("first", "second"):
        loft.capture(FACT, session=session, role="user")
    backup = loft.backups.create()
    assert f"also said in the conversation {other}" in cli(home, "forget", "--conversation", forgotten).stdout
    loft.backups.restore(backup.name)
    assert [origin.session for origin in loft.memories.list()[0].origins] == [other]
    assert loft.memories.forget_conversation(other).count == 1
    assert b"quixotrel" not in everything_readable(home)


def test_forgetting_a_conversation_brings_back_the_value_that_it_replaced(loft):
    old = loft.save("The staging port is 8080", session="first")
    loft.save("The staging port is 9090", session="second")
    backup = loft.backups.create()
    assert [memory.id for memory in loft.memories.forget_conversation("second").kept] == [old.id]
    assert texts(loft) == {old.text}
    loft.backups.restore(backup.name)
    assert texts(loft) == {old.text}
