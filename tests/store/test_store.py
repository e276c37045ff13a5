import logging
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from memloft import Memloft
from memloft.errors import StoreError, StoreKeyError
from memloft.store.connection import connect, driver
from memloft.store.migrate import migrations, run_scripts
from support.outside import MEMLOFT, write

KEY = bytes(range(32))
SCHEMA = "SELECT type, name, sql FROM sqlite_schema ORDER BY name"


def made(home):
    with Memloft(home) as loft:
        loft.config.set("recall.limit", 3)
    return home / "memloft.db", home / "key.bin"


def test_the_first_run_makes_a_private_key_and_says_so_once(home, caplog):
    with caplog.at_level(logging.WARNING, "memloft"):
        _, key = made(home)
        first = key.read_bytes()
        made(home)
    assert len(first) == 32
    assert key.read_bytes() == first
    assert caplog.text.count("the store is lost") == 1
    if os.name == "posix":
        assert stat.S_IMODE(key.stat().st_mode) == 0o600


def test_each_store_has_its_own_key(tmp_path):
    assert made(tmp_path / "a")[1].read_bytes() != made(tmp_path / "b")[1].read_bytes()


def test_the_key_is_sqlciphers_raw_key(home):
    database, key = made(home)
    db = driver.connect(database)
    db.execute(f"PRAGMA key = \"x'{key.read_bytes().hex()}'\"")
    assert db.execute("SELECT value FROM settings WHERE key = 'recall.limit'").fetchall() == [("3",)]
    db.close()


def test_the_key_can_be_kept_elsewhere(home, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMLOFT_KEY_FILE", str(tmp_path / "stick" / "memloft.key"))
    _, beside = made(home)
    assert not beside.exists()
    assert (tmp_path / "stick" / "memloft.key").stat().st_size == 32


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "is missing"), (KEY, "Wrong key"), (b"", "32 bytes"), (KEY.hex().encode(), "32 bytes")],
    ids=["missing", "wrong", "empty", "hex"],
)
def test_a_bad_key_is_named_and_never_starts_a_fresh_store(home, content, cause):
    database, key = made(home)
    before, right = database.read_bytes(), key.read_bytes()
    key.unlink() if content is None else key.write_bytes(content)
    with pytest.raises(StoreKeyError, match=cause):
        Memloft(home)
    assert database.read_bytes() == before
    assert (key.read_bytes() if key.exists() else None) == content
    key.write_bytes(right)
    with Memloft(home) as loft:
        assert loft.config.get("recall.limit") == 3


def test_first_runs_at_once_end_with_one_key(home):
    values = {"recall.limit": 1, "recall.budgetChars": 2, "syncIntervalMs": 3}
    runs = [
        subprocess.Popen(
            [*MEMLOFT, "--home", str(home), "config", "set", key, str(value)],
            stderr=subprocess.PIPE,
            text=True,
        )
        for key, value in values.items()
    ]
    said = "".join(run.communicate(timeout=120)[1] for run in runs)
    assert [run.returncode for run in runs] == [0, 0, 0], said
    assert said.count("Made a new key") == 1
    with Memloft(home) as loft:
        assert {key: loft.config.get(key) for key in values} == values


def test_no_file_holds_plaintext(home, vault, tmp_path, monkeypatch, caplog):
    (scratch := tmp_path / "scratch").mkdir()
    for name in ("TMPDIR", "SQLITE_TMPDIR"):
        monkeypatch.setenv(name, str(scratch))
    words = ["quokkamarmalade", "袋鼠果酱", "wombatchutney", "platypusrelish"]
    write(vault, "platypusrelish.md", "\n\n".join(f"quokkamarmalade 袋鼠果酱 {n}" for n in range(300)))

    def leaks():
        files = [path for path in tmp_path.rglob("*") if path.is_file() and vault not in path.parents]
        return [
            (path.name, word)
            for path in files
            for word in [*words, "SQLite format"]
            if word.encode() in path.read_bytes()
        ]

    with caplog.at_level(logging.DEBUG, "memloft"), Memloft(home) as loft:
        loft.notes.add(vault)
        loft.save("My favourite spread is wombatchutney")
        assert loft.search("quokkamarmalade").hits
        loft.recall("where is the quokkamarmalade 袋鼠果酱", session="s")
        loft.sql("SELECT a.text || b.text AS pair FROM chunks a, chunks b ORDER BY pair DESC")
        assert (home / "memloft.db-wal").stat().st_size > 0
        assert leaks() == []
        assert loft.sql("SELECT count(*) FROM chunks").rows == [(300,)]
    assert leaks() == []
    assert not any(word in caplog.text for word in words)


def test_temporary_tables_stay_in_memory(tmp_path):
    """SQLite unlinks its temporary files at once, so no search of the disk would find one."""
    db = connect(tmp_path / "a.db", KEY, mode="mode=rwc")
    assert db.execute("PRAGMA temp_store").fetchone()[0] == 2
    db.close()


def test_a_migration_that_fails_halfway_leaves_nothing_and_can_be_run_again(tmp_path):
    first = "CREATE TABLE kept (n); INSERT INTO kept VALUES (1);"
    db = connect(tmp_path / "a.db", KEY, mode="mode=rwc")
    run_scripts(db, (first,))
    with pytest.raises(driver.Error):
        run_scripts(db, (first, "CREATE TABLE half (n); DELETE FROM kept; SELECT * FROM absent;"))
    assert [row["name"] for row in db.execute(SCHEMA)] == ["kept"]
    assert db.execute("SELECT count(*) FROM kept").fetchone()[0] == 1
    assert db.execute("PRAGMA user_version").fetchone()[0] == 1
    run_scripts(db, (first, "CREATE TABLE half (n);"))
    assert db.execute("PRAGMA user_version").fetchone()[0] == 2
    db.close()


def test_a_newer_store_is_refused_untouched(home):
    database, key = made(home)
    db = connect(database, key.read_bytes())
    db.execute(f"PRAGMA user_version = {len(migrations()) + 1}")
    db.close()
    before = database.read_bytes()
    with pytest.raises(StoreError, match="newer memloft"):
        Memloft(home)
    assert database.read_bytes() == before


WRITER = """
import sys
from pathlib import Path
from memloft import Memloft

home, vault, name = sys.argv[1:]
with Memloft(home, settings={"roots": [vault]}) as loft:
    for n in range(12):
        Path(vault, f"{name}-{n}.md").write_text(f"Marker {name}{n}x is here.")
        loft.sync()
        assert loft.search(f"{name}{n}x").hits[0].path.endswith(f"{name}-{n}.md")
"""


def test_several_processes_sync_and_search_one_folder_at_once(home, vault):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, home, vault, name], stderr=subprocess.PIPE, text=True)
        for name in ("ant", "bee", "cow")
    ]
    said = [writer.communicate(timeout=200)[1] for writer in writers]
    assert [writer.returncode for writer in writers] == [0, 0, 0], said
    with Memloft(home) as loft:
        assert loft.sql("SELECT count(*), count(DISTINCT path) FROM chunks").rows == [(36, 36)]
        assert loft.sql("SELECT chunks FROM terms WHERE term = 'marker'").rows == [(36,)]
        assert loft.sql("SELECT count(*) FROM vector_index").rows == [(36,)]


def test_threads_share_one_object(loft, vault):
    loft.notes.add(vault)

    def work(n):
        write(vault, f"{n}.md", f"Marker thread{n}x is here.")
        loft.sync()
        return loft.search(f"thread{n}x").hits[0].path

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(12))) == [str(vault / f"{n}.md") for n in range(12)]


def test_a_closed_store_says_so(home):
    loft = Memloft(home)
    loft.close()
    with pytest.raises(StoreError, match="closed"):
        loft.search("anything")
