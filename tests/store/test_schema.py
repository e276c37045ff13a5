from contextlib import closing

import pytest

from memloft.store.connection import connect, statement
from memloft.store.migrate import migrations, run_scripts

KEY = bytes(range(32))


@pytest.fixture
def migrated(tmp_path):
    with closing(connect(tmp_path / "migrated.db", KEY, mode="mode=rwc")) as db:
        run_scripts(db, migrations())
        yield db


@pytest.fixture
def declared(tmp_path):
    with closing(connect(tmp_path / "declared.db", KEY, mode="mode=rwc")) as db:
        db.executescript(statement("tables"))
        yield db


def definitions(db):
    return [*map(tuple, db.execute("SELECT type, name, sql FROM sqlite_schema ORDER BY name"))]


def fts5_options(db):
    """An option such as `hashsize` is a row of the index's config table, and no part of its definition."""
    indexes = db.execute("SELECT name FROM sqlite_schema WHERE sql LIKE '%USING fts5 %'").fetchall()
    return {name: dict(db.execute(f"SELECT k, v FROM {name}_config")) for (name,) in indexes}


def test_the_schema_file_is_what_the_migrations_make(migrated, declared):
    assert definitions(migrated) == definitions(declared)
    assert migrated.execute("PRAGMA user_version").fetchone()[0] == len(migrations()) > 0


def test_the_schema_file_sets_the_fts5_options_that_the_migrations_set(migrated, declared):
    assert fts5_options(migrated) == fts5_options(declared)
    assert "hashsize" in fts5_options(declared)["note_index"]
