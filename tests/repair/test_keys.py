import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memloft import InputError, Memloft, StoreDamagedError, StoreKeyError
from memloft.repair import keys as rotation
from memloft.repair.keys import from_text, to_text
from support.outside import Served, run
from support.stores import cli, decrypted_pages, flip, texts

TEA, BIKE = "My favourite tea is lapsang souchong", "My bicycle is a green Brompton"
KEYS = st.binary(min_size=32, max_size=32)


@pytest.fixture
def kept(home):
    with Memloft(home) as loft:
        loft.save(TEA)
        loft.backups.create()
        loft.backups.create()
    return home


def opens_anything(home, key):
    files = [path for path in home.rglob("*") if path.is_file()]
    return any(b"lapsang" in page for path in files for page in decrypted_pages(path, key))


@settings(max_examples=30)
@given(KEYS)
def test_a_recovery_key_may_be_typed_loosely(key):
    text = to_text(key)
    for typed in (text, f"\ufeff {text.upper()}\r\n", text[8:].replace("-", " ").replace("0", "O")):
        assert from_text(typed) == key


@settings(max_examples=30)
@given(KEYS, st.integers(0, 71))
def test_one_wrong_digit_is_called_a_typing_mistake(key, place):
    digits = list(to_text(key)[8:].replace("-", ""))
    digits[place] = "a" if digits[place] != "a" else "b"
    with pytest.raises(InputError, match="typing mistake"):
        from_text("".join(digits))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_lost_key_comes_back_from_its_export(kept, encoding):
    exported = cli(kept, "key", "export").stdout
    (kept / "key.bin").unlink()
    assert "memloft key import" in cli(kept, "doctor", code=1).stdout
    assert not (kept / "key.bin").exists()
    cli(kept, "key", "import", input=exported.encode(encoding))
    cli(kept, "doctor")


def test_another_stores_key_is_refused(kept):
    before = (kept / "key.bin").read_bytes()
    assert "does not open" in cli(kept, "key", "import", to_text(bytes(32)), code=1).stderr
    assert (kept / "key.bin").read_bytes() == before


def test_a_wrong_key_is_not_taken_for_damage(kept):
    before = (kept / "memloft.db").read_bytes()
    (kept / "key.bin").write_bytes(bytes(32))
    with pytest.raises(StoreKeyError, match="Wrong key"):
        Memloft(kept)
    cli(kept, "restore", code=1)
    cli(kept, "doctor", "--repair", code=1)
    assert (kept / "memloft.db").read_bytes() == before


def test_a_key_is_made_where_there_are_no_hard_links(home, monkeypatch):
    monkeypatch.delattr(os, "link")
    Memloft(home).close()
    assert len((home / "key.bin").read_bytes()) == 32


def test_after_rotation_the_old_key_opens_nothing(kept):
    old = (kept / "key.bin").read_bytes()
    assert opens_anything(kept, old)
    with Memloft(kept) as loft:
        rotated = loft.key.rotate()
        assert (rotated.backups, rotated.not_reached, rotated.old_key_file) == (2, [], None)
        assert not opens_anything(kept, old)
        loft.backups.restore(loft.backups.list()[-1].name)
        assert texts(loft) == {TEA}
    assert [path.name for path in kept.glob("key*")] == ["key.bin"]


def test_a_serving_process_carries_on_through_rotation_and_both_kinds_of_restore(kept):
    with Served(kept) as served:
        served.call("save", text=BIKE)
        cli(kept, "key", "rotate")
        served.call("save", text="The ferry leaves at seven")
        cli(kept, "backup")
        served.call("save", text="The harbour closes in winter")
        cli(kept, "restore")
        assert not [hit for hit in served.call("search", query="harbour")["hits"] if "harbour" in hit["text"]]
        cli(kept, "backup")
        cli(kept, "compact")
        os.truncate(kept / "memloft.db", 0)
        cli(kept, "restore")
        served.call("save", text="My sister lives in Porto")
        served.call("sync")
        assert served.call("search", query="Brompton")["hits"][0]["text"] == BIKE
    with Memloft(kept) as loft:
        assert texts(loft) == {TEA, BIKE, "The ferry leaves at seven", "My sister lives in Porto"}
        assert loft.doctor().findings == []


@pytest.mark.parametrize("step", ["_rekey_store", "_rekey_backup", "move"])
def test_a_rotation_that_stops_at_any_step_is_finished_by_the_next_process(kept, monkeypatch, step):
    def stop(*_):
        raise KeyboardInterrupt

    old = (kept / "key.bin").read_bytes()
    with monkeypatch.context() as patch, Memloft(kept) as loft, pytest.raises(KeyboardInterrupt):
        patch.setattr(rotation, step, stop)
        loft.key.rotate()
    cli(kept, "doctor")
    assert not opens_anything(kept, old)


def test_a_backup_that_is_offline_keeps_the_old_key_alive(loft, tmp_path):
    loft.config.set("backup.folder", str(tmp_path / "drive"))
    loft.backups.create()
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    old_key_file = loft.key.rotate().old_key_file
    (tmp_path / "unplugged").rename(tmp_path / "drive")
    assert loft.backups.verify()[0].ok
    loft.key.rotate()
    Path(old_key_file).unlink()
    assert loft.backups.verify()[0].ok


def test_rotating_a_shared_key_file_does_not_lock_the_other_store_out(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMLOFT_KEY_FILE", str(tmp_path / "keys" / "shared.bin"))
    with Memloft(tmp_path / "other") as other:
        other.save(TEA)
    Memloft(tmp_path / "one").close()
    cli(tmp_path / "one", "key", "rotate")
    with Memloft(tmp_path / "other") as other:
        assert texts(other) == {TEA}


def test_a_copy_from_before_a_rotation_restores_with_its_recovery_key(kept, tmp_path):
    old = cli(kept, "key", "export").stdout
    copy = shutil.copy(next((kept / "backups").glob("*.db")), tmp_path)
    cli(kept, "key", "rotate")
    cli(kept, "clear", "--everywhere", "--yes")
    assert "another key" in cli(kept, "restore", copy, code=1).stderr
    assert "1 memory" in cli(kept, "restore", copy, "--old-key", input=old).stdout


def test_a_damaged_store_is_not_rotated(kept):
    before = (kept / "key.bin").read_bytes()
    flip(kept / "memloft.db", 5 * 4096 + 9)
    with Memloft(kept) as loft, pytest.raises(StoreDamagedError):
        loft.key.rotate()
    assert [path.read_bytes() for path in kept.glob("key*")] == [before]


@pytest.mark.parametrize("has_run_there", [False, True])
def test_a_backup_and_the_recovery_key_move_a_store_to_another_machine(loft, tmp_path, has_run_there):
    loft.save("The ferry leaves at seven")
    loft.forget(loft.save("A passing thought about kumquats").id)
    backup, elsewhere = loft.backups.create().path, tmp_path / "elsewhere"
    if has_run_there:
        run(elsewhere, "search", "anything")
    run(elsewhere, "restore", backup, "--old-key", input=loft.key.export())
    run(elsewhere, "doctor")
    with Memloft(elsewhere) as moved:
        assert [memory.text for memory in moved.memories.list()] == ["The ferry leaves at seven"]
