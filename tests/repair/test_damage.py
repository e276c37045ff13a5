import json
import os
import random
import shutil

import pytest

from memloft import Memloft, StoreDamagedError
from memloft.store import opening
from support.inside import engine_of
from support.outside import eventually, write
from support.stores import cli, fill, filler, flip, page_holding, texts

BACKED_UP, LATER = filler(150), filler(150, seed=2)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    write(folder, "notes/ferry.md", "The ferry to Ulvsund leaves at seven.")
    with Memloft(folder / "home") as loft:
        loft.notes.add(folder / "notes")
        fill(loft, BACKED_UP)
        loft.backups.create()
        fill(loft, LATER)
        loft.sync()
    return folder / "home"


@pytest.fixture
def store(original, home):
    shutil.copytree(original, home)
    return home / "memloft.db"


def findings(home, *options, code=1):
    return json.loads(cli(home, "doctor", "--json", *options, code=code).stdout)["findings"]


def recovered(home):
    with Memloft(home) as loft:
        assert "Ulvsund" in loft.search("ferry").hits[0].text
        assert loft.doctor().findings == []
        return texts(loft)


def test_doctor_passes_a_healthy_store_without_dsh(store, home):
    passed = json.loads(cli(home, "doctor", "--json").stdout)["passed"]
    assert set(passed) == {
        "key",
        "store",
        "indexes",
        "backups",
        "folders",
        "model",
        "disk",
        "plugin",
        "agents",
    }


def test_damage_to_a_note_is_repaired_with_nothing_lost(store, home):
    flip(store, page_holding(home, "leaves at seven") * 4096 + 100)
    assert "memloft doctor" in cli(home, "search", "ferry", code=1).stderr
    assert "--repair" in findings(home)[0]["nextStep"]
    assert findings(home, "--repair", code=0) == []
    assert recovered(home) == {*BACKED_UP, *LATER}


def test_a_damaged_page_of_memories_is_filled_from_the_backup_and_later_ones_are_kept(store, home):
    flip(store, page_holding(home, BACKED_UP[70]) * 4096 + 100)
    damaged = store.read_bytes()
    assert "memloft restore" in findings(home, "--repair")[0]["nextStep"]
    assert store.read_bytes() == damaged
    cli(home, "restore")
    assert recovered(home) == {*BACKED_UP, *LATER}
    assert next(home.glob("damaged-*/memloft.db")).read_bytes() == damaged


def test_without_a_backup_only_the_damaged_page_is_lost(store, home):
    shutil.rmtree(home / "backups")
    flip(store, page_holding(home, LATER[70]) * 4096 + 100)
    assert "are missing" in cli(home, "restore").stdout
    lost = {*BACKED_UP, *LATER} - recovered(home)
    assert LATER[70] in lost and len(lost) < 30


@pytest.mark.parametrize("size", [0, 10, 4096, 5000, 80 * 4096])
def test_a_truncated_store_says_so_and_never_becomes_a_fresh_one(store, home, size):
    os.truncate(store, size)
    before = store.read_bytes()
    with pytest.raises(StoreDamagedError, match="memloft restore"):
        Memloft(home)
    assert "memloft restore" in findings(home)[0]["nextStep"]
    assert store.read_bytes() == before
    cli(home, "restore")
    assert recovered(home) >= set(BACKED_UP)


def test_a_process_whose_store_is_destroyed_under_it_refuses_writes_and_can_restore(store, home):
    with Memloft(home) as loft:
        os.truncate(store, 0)
        with pytest.raises(StoreDamagedError):
            loft.save("The harbour closes in winter")
        assert loft.backups.restore(loft.backups.list()[0].name).memories == len(BACKED_UP)
        assert texts(loft) == set(BACKED_UP)


def test_a_deleted_store_is_not_replaced_by_an_empty_one(store, home):
    store.unlink()
    assert "memloft restore" in cli(home, "status", code=1).stderr
    cli(home, "restore")
    assert recovered(home) == set(BACKED_UP)


@pytest.mark.parametrize("offset", [3, 200, *random.Random(3).sample(range(4096, 300_000), 6)])
def test_any_flipped_byte_is_found_and_the_next_step_works(store, home, offset):
    flip(store, offset)
    (finding,) = findings(home)
    assert finding["check"] == "store" and "damaged" in finding["problem"]
    cli(home, *finding["nextStep"].split("`")[1].split()[1:])
    assert recovered(home) >= set(BACKED_UP)


def test_a_restore_that_stops_between_its_two_moves_is_finished(store, home, monkeypatch):
    def stop_before_the_last(source, target, *wait, move=opening.move):
        if target == store:
            raise KeyboardInterrupt
        move(source, target, *wait)

    flip(store, 200)
    with monkeypatch.context() as patch:
        patch.setattr(opening, "move", stop_before_the_last)
        cli(home, "restore", code=130)
    assert not store.exists()
    assert recovered(home) == set(BACKED_UP)


def test_a_watching_process_indexes_the_notes_again_after_the_store_is_replaced(store, home):
    with Memloft(home) as watching:
        watching.watch()
        assert watching.search("ferry").hits
        flip(store, page_holding(home, BACKED_UP[70]) * 4096 + 100)
        assert json.loads(cli(home, "restore", "--json").stdout)["setAside"]
        eventually(lambda: any("Ulvsund" in hit.text for hit in watching.search("ferry").hits))


@pytest.mark.parametrize(
    "mischief",
    [
        "INSERT INTO memory_index (memory_index) VALUES ('delete-all')",
        "UPDATE memory_items SET text = 'other words' WHERE id = 5",
        "DELETE FROM note_index",
        "UPDATE term_counts SET notes = notes + 1",
        "DELETE FROM vector_index WHERE rowid = (SELECT max(rowid) FROM vector_index)",
        "DELETE FROM embeddings",
    ],
)
def test_an_index_that_disagrees_with_its_rows_is_found_and_rebuilt(store, home, mischief):
    with Memloft(home) as loft:
        with engine_of(loft).store.write() as db:
            db.execute(mischief)
        assert {finding.check for finding in loft.doctor().findings} == {"indexes"}
        assert loft.doctor(repair=True).healthy
        assert loft.search(LATER[0]).hits[0].text == LATER[0]


def test_doctor_names_a_missing_folder_a_missing_model_and_a_damaged_backup(loft, vault):
    loft.notes.add(vault)
    vault.rmdir()
    loft.config.set("modelPath", str(vault / "gone.gguf"))
    os.truncate(loft.backups.create().path, 5000)
    found = loft.doctor().findings
    assert {finding.check for finding in found} == {"folders", "model", "backups"}
    assert all("memloft " in finding.next_step for finding in found)
