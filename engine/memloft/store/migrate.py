"""Bring a store to this version's format."""

import json
from functools import cache
from importlib import resources
from pathlib import Path

from memloft.errors import StoreError
from memloft.messages import say
from memloft.store.connection import Connection
from memloft.text.fold import fold, lasting_fold
from memloft.text.terms import terms


@cache
def migrations() -> tuple[str, ...]:
    """The script at index N takes a store from format N to N + 1."""
    files = (file for file in resources.files("memloft.migrations").iterdir() if file.name.endswith(".sql"))
    return tuple(file.read_text("utf-8") for file in sorted(files, key=lambda file: file.name))


def format_of(db: Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def require_known_format(version: int, path: Path) -> None:
    if version > len(migrations()):
        raise StoreError(say("store.too_new", path=path, version=version, newest=len(migrations())))


def _json_terms(text: str) -> str:
    """For a script that has to enter rows in a keyword index."""
    return json.dumps(terms(text))


def run_scripts(db: Connection, scripts: tuple[str, ...]) -> None:
    """Those that the file has not had yet, each one all or nothing."""
    version = format_of(db)
    db.create_function("json_terms", 1, _json_terms)
    db.create_function("folds_anew", 1, lambda text: fold(text) != lasting_fold(text))
    for number, script in enumerate(scripts[version:], version + 1):
        try:
            db.executescript(f"BEGIN IMMEDIATE;\n{script}\nPRAGMA user_version = {number};\nCOMMIT;")
        finally:
            db.rollback()
