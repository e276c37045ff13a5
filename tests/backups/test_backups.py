import json
import os
import shutil
import time
from pathlib import Path

import pytest

from memloft import InputError, Memloft, StoreError
from memloft.backups.snapshot import kept_tables
from memloft.runtime import background
from memloft.store import migrate
from support.inside import engine_of
from support.outside import eventually, write
from support.stores import cli, fill, filler, flip, texts

TEA, BIKE = "My favourite tea is lapsang souchong", "My bicycle is a green Brompton"


def age(backup, hours):
    os.utime(backup.path, (time.time() - hours * 3600,) * 2)


def test_a_backup_is_encrypted_private_and_listed_in_status(loft):
    loft.save(TEA)
    backup = loft.backups.create()
    assert b"lapsang" not in Path(backup.path).read_bytes()
    assert os.name != "posix" or Path(backup.path).stat().st_mode & 0o077 == 0
    assert (loft.status().backups, loft.status().writable) == ([backup], True)
    assert [(check.ok, check.memories) for check in loft.backups.verify()] == [(True, 1)]


def test_notes_add_nothing_to_a_backup(loft, vault):
    empty = loft.backups.create()
    write(vault, "long.md", "\n\n".join(filler(2000)))
    loft.notes.add(vault)
    assert loft.backups.create().bytes == empty.bytes


def test_every_table_is_either_backed_up_or_known_to_be_derived(loft):
    derived = ("note_", "memory_index", "vector_", "recall_", "sqlite_", "embeddings", "released_texts")
    with engine_of(loft).store.read() as db:
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}
    rest = {table for table in tables if not table.startswith(derived)}
    assert rest - {"term_counts", "index_sizes", "turns", "store_facts", "announced_calls"} == set(
        kept_tables()
    )


def test_a_table_that_a_migration_adds_is_backed_up(monkeypatch):
    scripts = (*migrate.migrations(), "CREATE TABLE note_stars (path TEXT);")
    monkeypatch.setattr(migrate, "migrations", lambda: scripts)
    assert "note_stars" in kept_tables.__wrapped__()


def test_a_routine_backup_needs_six_hours_and_a_change(loft):
    assert engine_of(loft).backup_schedule.back_up_if_due() is None
    loft.save(TEA)
    first = engine_of(loft).backup_schedule.back_up_if_due()
    age(first, 7)
    assert engine_of(loft).backup_schedule.back_up_if_due() is None
    loft.save(BIKE)
    age(first, 5)
    assert engine_of(loft).backup_schedule.back_up_if_due() is None
    age(first, 7)
    assert engine_of(loft).backup_schedule.back_up_if_due().reason == "routine"


def test_the_terminal_and_a_running_host_both_take_routine_backups(home, monkeypatch):
    with Memloft(home) as loft:
        loft.save(TEA)
    monkeypatch.setattr(background, "FIRST_BACKUP_CHECK_SECONDS", 0)
    with Memloft(home) as loft:
        (first,) = loft.backups.list()
        age(first, 7)
        loft.save(BIKE)
        loft.watch()
        eventually(lambda: len(loft.backups.list()) == 2)


def test_sixteen_routine_backups_are_kept_and_never_push_out_a_forced_one(loft):
    forced = engine_of(loft).backup_schedule.back_up("import")
    routine = [engine_of(loft).backup_schedule.back_up("routine") for _ in range(18)]
    assert loft.backups.list() == [*reversed(routine[2:]), forced]


def test_the_latest_of_each_reason_outlasts_other_forced_ones(loft):
    loft.config.set("backup.keep", 2)
    for reason in ("clear", "manual", "manual", "manual"):
        engine_of(loft).backup_schedule.back_up(reason)
    assert [backup.reason for backup in loft.backups.list()] == ["manual", "manual", "clear"]


def test_another_stores_backups_in_the_same_folder_are_not_pruned(loft, tmp_path):
    with Memloft(tmp_path / "other") as other:
        other.config.set("backup.folder", str(engine_of(loft).backup_schedule.folder))
        theirs = other.backups.create()
    loft.config.set("backup.keep", 1)
    loft.backups.create()
    assert Path(theirs.path).exists()


def test_the_folder_is_a_setting_that_a_destroyed_store_does_not_take_with_it(home, tmp_path):
    with Memloft(home) as loft:
        loft.config.set("backup.folder", str(tmp_path / "备份 100%#"))
        loft.save(TEA)
        assert Path(loft.backups.create().path).parent.name == "备份 100%#"
    (home / "memloft.db").write_bytes(b"")
    assert len(json.loads(cli(home, "backup", "list", "--json").stdout)) == 1
    assert json.loads(cli(home, "restore", "--json").stdout)["memories"] == 1


def test_with_the_drive_unplugged_forced_backups_go_to_the_home_and_a_manual_one_says_so(
    loft, home, tmp_path
):
    loft.config.set("backup.folder", str(tmp_path / "drive" / "backups"))
    loft.save(TEA)
    loft.backups.create()
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    with pytest.raises(StoreError, match="offline"):
        loft.backups.create()
    assert Path(loft.memories.clear().backup.path).parent == (home / "backups").resolve()
    assert "offline" in loft.status().problems[0]
    assert not (tmp_path / "drive").exists()


def test_restore_goes_back_and_can_be_undone_while_the_notes_stay(loft, vault):
    write(vault, "ferry.md", "The ferry leaves at seven.")
    loft.notes.add(vault)
    tea = loft.save(TEA)
    loft.memories.pin(tea.id)
    loft.config.set("recall.limit", 3)
    backup, before = loft.backups.create(), loft.memories.list()
    loft.save("My favourite tea is sencha", replaces=tea.id)
    loft.save(BIKE)
    loft.config.set("recall.limit", 1)
    after = loft.memories.list()

    restored = loft.backups.restore(backup.name)

    assert (loft.memories.list(), loft.config.get("recall.limit"), restored.dropped) == (before, 1, 2)
    assert loft.status().counts.chunks == 1
    assert loft.search("lapsang").hits[0].id == tea.id
    assert loft.doctor().findings == []
    loft.backups.restore(restored.safety_backup.name)
    assert {m.id: m for m in loft.memories.list()} == {m.id: m for m in after}
    assert loft.doctor().findings == []


def test_a_damaged_backup_is_refused_and_nothing_changes(loft, home):
    fill(loft, filler(50))
    good, bad = loft.backups.create(), loft.backups.create()
    flip(Path(bad.path), bad.bytes - 2000)
    loft.save(TEA)
    with pytest.raises(StoreError, match="Nothing was changed"):
        loft.backups.restore(bad.name)
    assert len(texts(loft)) == 51
    assert "damaged" in cli(home, "backup", "verify", code=1).stdout
    restored = loft.backups.restore()
    assert (restored.backup, len(restored.passed_over)) == (good, 1)


@pytest.mark.parametrize("content", [b"", b"not a database", bytes(8192)])
def test_a_file_that_is_no_backup_is_refused(loft, tmp_path, content):
    loft.save(TEA)
    (tmp_path / "file.db").write_bytes(content)
    with pytest.raises(StoreError, match="backup"):
        loft.backups.restore(str(tmp_path / "file.db"))
    assert ((tmp_path / "file.db").read_bytes(), texts(loft)) == (content, {TEA})


@pytest.mark.parametrize("name", [None, "", "nope", "x" * 5000, "a\0b", "~nobody/x"])
def test_a_name_that_names_no_backup_is_an_input_error(loft, name):
    with pytest.raises(InputError):
        loft.backups.restore(name)


def test_a_backup_and_the_recovery_key_are_enough_on_a_new_machine(loft, tmp_path):
    loft.save(TEA)
    copy = shutil.copy(loft.backups.create().path, tmp_path / "on a stick.db")
    cli(tmp_path / "new", "key", "import", input=loft.key.export())
    cli(tmp_path / "new", "restore", copy)
    with Memloft(tmp_path / "new") as moved:
        assert texts(moved) == {TEA}
        assert moved.doctor().findings == []


def test_a_migration_is_backed_up_first_and_that_backup_restores_into_the_new_format(home, monkeypatch):
    with Memloft(home) as loft:
        loft.save(TEA)
    scripts = (*migrate.migrations(), "UPDATE memory_items SET useful = useful + 5;")
    monkeypatch.setattr(migrate, "migrations", lambda: scripts)
    with Memloft(home) as loft:
        backup = loft.backups.list()[0]
        assert (backup.reason, loft.memories.list()[0].useful) == ("migration", 5)
        loft.memories.clear()
        loft.backups.restore(backup.name)
        assert loft.memories.list()[0].useful == 5


def test_a_failed_migration_changes_nothing(home, monkeypatch):
    with Memloft(home) as loft:
        loft.save(TEA)
    scripts = (*migrate.migrations(), "DELETE FROM memory_items; SELECT * FROM nowhere;")
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(migrate, "migrations", lambda: scripts)
        Memloft(home)
    with Memloft(home) as loft:
        assert texts(loft) == {TEA}


def test_a_running_process_stops_writing_when_a_newer_one_has_migrated(loft, home):
    with Memloft(home) as newer, engine_of(newer).store.write() as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="newer memloft"):
        loft.save(TEA)
