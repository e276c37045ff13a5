import json
import os
import shutil
import subprocess

import pytest

from memloft import Memloft
from memloft.doors.slash_command import run_command
from support.inside import engine_of
from support.outside import write
from support.stores import cli, flip, page_holding, texts

TEA, BIKE, NOODLES = (
    "My favourite tea is lapsang souchong",
    "My bicycle is a green Brompton",
    "我最爱吃兰州拉面",
)


def choices(loft):
    with engine_of(loft).store.read() as db:
        tables = ("settings", "added_folders", "conversations")
        return [list(map(tuple, db.execute(f"SELECT * FROM {table}"))) for table in tables]


def switch(loft, session, word):
    run_command(loft, loft.conversation(session), word)


@pytest.fixture
def tightened(home, tmp_path):
    """A store that was made more private after its first backup. Gives that backup and the choices since."""
    write(tmp_path, "notes/pay.secret.md", "My salary at Quillon is 91,400 a year.")
    write(tmp_path, "notes/私人/diary.md", "The zeppelin diary.")
    write(tmp_path, "letters/ann.md", "The gondola letter.")
    roles = write(tmp_path, "roles.json", json.dumps({"dm:bob": {"sessionId": "guest"}}))
    with Memloft(home) as loft:
        tea = loft.save(TEA)
        loft.notes.add(tmp_path / "notes")
        loft.notes.add(tmp_path / "letters")
        loft.config.set("ownerIds", ["ann", "bob"])
        loft.config.set("shareSecretNotes", True)
        switch(loft, "talk", "on")
        older = loft.backups.create()
        loft.save(BIKE)
        loft.save(NOODLES)
        loft.memories.block(tea.id)
        loft.notes.add(tmp_path / "notes", exclude=["私人"])
        loft.notes.remove(tmp_path / "letters")
        loft.config.unset("shareSecretNotes")
        switch(loft, "talk", "off")
        for key, value in {
            "memory.capture": False, "memory.excludeProjects": ["payroll"], "exclude": ["**/drafts/**"],
            "sessionMap": str(roles), "ownerIds": ["ann"], "recall.enabled": False,
        }.items():  # fmt: skip
            loft.config.set(key, value)
        return older, choices(loft)


def assert_as_private(home, chosen):
    with Memloft(home) as loft:
        assert choices(loft) == chosen
        assert [(memory.text, memory.blocked) for memory in loft.memories.list()] == [(TEA, True)]
        assert loft.search("zeppelin gondola").hits == []
        assert loft.search("salary Quillon", session="guest").hits == []
        assert loft.doctor().findings == []


def test_a_sound_store_keeps_every_choice_and_says_what_was_dropped(home, tightened):
    older, chosen = tightened
    assert "Dropped 2 newer memories" in cli(home, "restore", older.name).stdout
    assert_as_private(home, chosen)


def test_a_damaged_store_keeps_the_choices_that_can_be_read(home, tightened):
    older, chosen = tightened
    flip(home / "memloft.db", page_holding(home, "My salary at") * 4096 + 100)
    done = json.loads(cli(home, "restore", older.name, "--json").stdout)
    assert (bool(done["setAside"]), done["dropped"], done["settingsFrom"]) == (True, 2, None)
    assert_as_private(home, chosen)


@pytest.mark.parametrize("harm", ["emptied", "deleted", "its settings"])
def test_choices_that_cannot_be_read_come_from_the_newest_sound_backup(home, tightened, harm):
    older, chosen = tightened
    with Memloft(home) as loft:
        newest_sound = loft.backups.create()
        os.truncate(loft.backups.create().path, 5000)
    if harm == "its settings":
        flip(home / "memloft.db", page_holding(home, "memory.excludeProjects") * 4096 + 100)
    else:
        os.truncate(home / "memloft.db", 0) if harm == "emptied" else (home / "memloft.db").unlink()
    assert f"are from {newest_sound.name}" in cli(home, "restore", older.name).stdout
    max((home / "backups").iterdir()).unlink()
    assert_as_private(home, chosen)


def test_a_block_outlasts_clearing_and_rewording(loft):
    tea, bike = loft.save(TEA), loft.save(BIKE)
    loft.save(NOODLES)
    older = loft.backups.create()
    loft.memories.block(tea.id)
    loft.memories.block(loft.save("My bicycle is a red Moulton", replaces=bike.id).id)
    loft.memories.clear()
    loft.backups.restore(older.name)
    assert {m.text: m.blocked for m in loft.memories.list()} == {TEA: True, BIKE: True, NOODLES: False}


def test_a_new_machine_takes_the_newest_choices_that_lie_beside_the_backup(home, tightened, tmp_path):
    older, _ = tightened
    with Memloft(home) as loft:
        loft.backups.create()
        key = loft.key.export()
    stick = shutil.copytree(home / "backups", tmp_path / "stick")
    cli(tmp_path / "new", "restore", stick / older.name, "--old-key", input=key)
    with Memloft(tmp_path / "new") as moved:
        assert (moved.config.get("memory.capture"), moved.config.get("ownerIds")) == (False, ["ann"])
        assert moved.search("salary").hits and not moved.search("zeppelin gondola").hits
        assert moved.memories.list()[0].blocked


def test_another_stores_backup_adds_what_is_lacking_once_and_loosens_nothing(loft, tmp_path):
    loft.save(TEA)
    for key, value in {
        "recall.limit": 2, "memory.capture": True, "shareSecretNotes": True, "exclude": [],
        "memory.excludeProjects": ["工资"], "ownerIds": ["bob"], "backup.folder": str(tmp_path / "drive"),
    }.items():  # fmt: skip
        loft.config.set(key, value)
    backup, new = loft.backups.create(), tmp_path / "new"
    with Memloft(new) as moved:
        moved.config.set("memory.capture", False)
        moved.config.set("memory.excludeProjects", ["payroll"])
        moved.config.set("sessionMap", str(write(tmp_path, "roles.json", "{}")))
        before = {setting.key: setting.value for setting in moved.config.list()}
        cli(new, "restore", backup.path, "--old-key", input=loft.key.export())
        after = {setting.key: setting.value for setting in moved.config.list()}
        assert after == before | {"recall.limit": 2, "memory.excludeProjects": ["payroll", "工资"]}
        assert texts(moved) == {TEA}
        moved.config.unset("recall.limit")
        cli(new, "restore", backup.path, "--old-key", input=loft.key.export())
        assert moved.config.get("recall.limit") == before["recall.limit"]


@pytest.mark.parametrize("way", ["in place", "from the backup", "rescued", "repaired"])
def test_projects_and_links_come_back(home, tmp_path, way):
    subprocess.run(["git", "init", "-q", tmp_path / "alpha"], check=True)
    write(tmp_path, "alpha/ferry.md", "The ferry leaves at seven.")
    with Memloft(home) as loft:
        loft.notes.add(tmp_path / "alpha")
        port = loft.save("The staging port is 8080", cwd=str(tmp_path / "alpha"))
        loft.capture("The staging port is 9090", session="s", role="user", cwd=str(tmp_path / "alpha"))
        before, backup = loft.memories.show(port.id), loft.backups.create()
        assert before.project == "alpha" and before.amended_by
        if way == "in place":
            loft.memories.clear()
    if way == "from the backup":
        os.truncate(home / "memloft.db", 0)
    elif way != "in place":
        shutil.rmtree(home / "backups")
        flip(home / "memloft.db", page_holding(home, "leaves at seven") * 4096 + 100)
    cli(
        home, *{"rescued": ["restore"], "repaired": ["doctor", "--repair"]}.get(way, ["restore", backup.name])
    )
    with Memloft(home) as loft:
        assert loft.memories.show(port.id) == before
        assert loft.doctor().findings == []
