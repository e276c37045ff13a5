"""Bring a store to this version's format."""

from importlib import resources
from pathlib import Path

from memloft.errors import StoreError
from memloft.store.connection import Connection


def migrations() -> list[str]:
    """The script at index N takes a store from format N to N + 1."""
    files = (file for file in resources.files("memloft.migrations").iterdir() if file.name.endswith(".sql"))
    return [file.read_text("utf-8") for file in sorted(files, key=lambda file: file.name)]


def migrate(db: Connection, path: Path, scripts: list[str]) -> None:
    """The caller holds the home's `open` lock."""
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(scripts):
        raise StoreError(
            f"{path} was written by a newer memloft (format {version}; this one reads up to "
            f"{len(scripts)}). Upgrade memloft. The store was not changed."
        )
    db.execute("PRAGMA journal_mode = WAL")  # readers and the writer never wait for each other
    for number, script in enumerate(scripts[version:], version + 1):
        try:
            # executescript ends any transaction begun outside it.
            db.executescript(f"BEGIN IMMEDIATE;\n{script}\nPRAGMA user_version = {number};\nCOMMIT;")
        finally:
            db.rollback()
