"""Folding more letters and cutting by new rules, on a store that the first release wrote."""

import os
import subprocess
import sys

import pytest

from memloft import Memloft
from memloft.memories.tombstones import is_forgotten
from memloft.notes import spec
from notes.test_hidden_notes import first_release  # noqa: F401
from support.inside import engine_of
from support.outside import write
from support.terminal import invoke

SPELLINGS = [
    ("Wrocław", "Wroclaw"), ("ёлку", "елку"), ("مُحَمَّد", "محمد"), ("أحمد", "احمد"), ("שָׁלוֹם", "שלום"),
    ("Tromsø", "tromso"), ("Đà Nẵng", "da nang"), ("Diyarbakır", "DIYARBAKIR"), ("Αθήνα", "ΑΘΗΝΑ"), ("cœur", "coeur"),
]  # fmt: skip
FORGOTTEN = "My aunt Michał keeps bees in Łódź."
OLD_PROGRAM = f"""
import sys, memloft
with memloft.Memloft(sys.argv[1]) as loft:
    loft.notes.add(sys.argv[2])
    loft.save("I was born in Wrocław.", tags=["ёлка"])
    loft.save("I like green tea.")
    aunt = loft.save({FORGOTTEN!a})
    loft.backups.create()
    loft.forget(aunt.id)
    loft.sync()
    assert loft.sql("PRAGMA user_version").rows == [(1,)]
"""


@pytest.mark.parametrize(("written", "typed"), SPELLINGS)
def test_either_spelling_finds_the_other(loft, vault, written, typed):
    write(vault, "a.md", f"1 {written} 2")
    write(vault, "b.md", f"1 {typed} 2")
    loft.notes.add(vault)
    assert len(loft.search(typed).hits) == len(loft.search(written).hits) == 2


def test_a_store_of_the_first_release_stays_whole(first_release, home, vault):  # noqa: F811
    write(vault, "a.public.md", "\n\n".join(written for written, _ in SPELLINGS))
    write(vault, "b.md", "Plain **Hyper**visor [[a.public]]")
    write(vault, "b.sync-conflict-20250301-101500-ABCDEFG.md", "Stale.")
    environment = os.environ | {"PYTHONPATH": str(first_release)}
    subprocess.run([sys.executable, "-c", OLD_PROGRAM, home, vault], env=environment, check=True)
    away = vault.rename(vault.with_name("away"))
    with Memloft(home) as loft:
        assert [finding.check for finding in loft.doctor().findings] == ["folders"]  # which is offline
        for written, typed in SPELLINGS:
            assert any(written in hit.text for hit in loft.search(typed).hits)
        assert [hit.copy for hit in loft.search("stale").hits] == ["conflict"]
        with engine_of(loft).store.read() as db:
            assert is_forgotten(db, FORGOTTEN)
        (born,) = loft.search("елка").hits
        loft.backups.restore(loft.backups.list()[-1].path)
        assert loft.search("bees").hits == []
        loft.forget(born.id)
        away.rename(vault)
        assert loft.sync().files_read == 3
        assert len(loft.search("hypervisor").hits) == 1
        assert loft.doctor().findings == []


@pytest.mark.parametrize(
    ("accepted", "cut_again"), [(None, ["b.md"]), ("true", ["a.md", "b.md"]), ("off", [])]
)
def test_an_upgrade_cuts_again_what_no_model_has_embedded(
    loft, home, vault, monkeypatch, accepted, cut_again
):
    write(vault, "a.md", "See [[b]].")
    write(vault, "b.md", "Plain.")
    loft.notes.add(vault)
    with engine_of(loft).store.write() as db:
        db.execute("INSERT INTO vector_models VALUES (99, 'a model', unixepoch(), x'', 0)")
        db.execute("INSERT INTO embeddings SELECT text_hash, 99, x'' FROM note_chunks WHERE text LIKE 'See%'")
        db.execute("DELETE FROM note_links")
        db.execute("DELETE FROM note_names")
    if accepted:
        invoke(home, "config", "set", "acceptSpecChange", accepted)
    monkeypatch.setattr(spec, "RULES_VERSION", 99)
    loft.sync()
    assert loft.sql("SELECT path FROM files WHERE spec LIKE 'rules 99%' ORDER BY 1").rows == [
        (path,) for path in cut_again
    ]
    assert loft.sql("SELECT leads_to FROM links").rows == [("b.md",)]


def test_a_note_with_junk_is_cut_again_though_a_model_has_embedded_it(first_release, home, vault):  # noqa: F811
    write(vault, "photo.md", f"The roof. ![](data:image/png;base64,{'iVBORw0KGgo/AAAA+NSUhEUg' * 200})")
    write(vault, "notion.md", "<aside>\nThe gate.\n\n</aside>")
    write(vault, "plain.md", "The **well**.")
    environment = os.environ | {"PYTHONPATH": str(first_release)}
    subprocess.run([sys.executable, "-c", OLD_PROGRAM, home, vault], env=environment, check=True)
    with Memloft(home) as loft:
        with engine_of(loft).store.write() as db:
            db.execute("INSERT INTO vector_models VALUES (99, 'a model', unixepoch(), x'', 0)")
            db.execute("INSERT OR IGNORE INTO embeddings SELECT text_hash, 99, x'' FROM note_chunks")
        assert loft.sync().files_read == 2
        assert loft.sql("SELECT path FROM files WHERE spec LIKE 'rules 1,%'").rows == [("plain.md",)]
        assert loft.sql("SELECT count(*) FROM chunks").rows == [(3,)]
