import json

import pytest

from support.stores import cli

LOOKING = [
    "status", "doctor", "doctor --repair", "export", "backup", "backup list", "backup verify", "key export",
    "key rotate", "restore", "restore 2026", "list", "show abcd", "edit abcd --tag x", "revert abcd", "pin abcd",
    "block abcd", "feedback abcd useful", "forget abcd", "clear --yes", "compact", "sql VALUES(1)", "notes list",
    "notes remove .", "config unset recall.limit", "config get recall.limit", "config list", "model list",
]  # fmt: skip


@pytest.mark.parametrize("command", LOOKING)
def test_a_mistyped_home_gets_no_store_folder_or_key(tmp_path, monkeypatch, command):
    monkeypatch.setenv("MEMLOFT_KEY_FILE", str(tmp_path / "keys" / "key.bin"))
    home = tmp_path / "记忆" / "hmoe"
    assert f"No store there: {home}" in cli(home, *command.split(), code=1).output
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_holds_other_things_is_left_as_it_is(tmp_path):
    (tmp_path / "letter.txt").touch()
    cli(tmp_path, "export", tmp_path / "out.jsonl", code=1)
    (finding,) = json.loads(cli(tmp_path, "doctor", "--json", code=1).stdout)["findings"]
    assert "No store there" in finding["problem"] and "--home" in finding["nextStep"]
    assert [path.name for path in tmp_path.iterdir()] == ["letter.txt"]


@pytest.mark.parametrize("command", ["search tea", "save tea", "config set recall.limit 2", "sync"])
def test_the_ways_to_start_make_one(home, command):
    cli(home, *command.split())
    assert "Memories:" in cli(home, "status").stdout


def test_a_backup_file_is_verified_with_its_key_alone(loft, tmp_path):
    cli(tmp_path / "new", "key", "import", input=loft.key.export())
    assert "sound" in cli(tmp_path / "new", "backup", "verify", loft.backups.create().path).stdout
    assert not (tmp_path / "new" / "memloft.db").exists()
