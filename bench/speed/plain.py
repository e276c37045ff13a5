"""The plain recipe: SQLCipher, FTS5 over bigrams with every term OR-ed, float32 vec0, and RRF."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from sqlcipher3 import dbapi2

from .worker import FLOAT_BYTES, HITS, POOL, RRF_K, Batch, main

KEY = bytes(range(32))
CACHE_KIB = 64 * 1024  # as much as memloft takes

_RUN = re.compile(r"([\u3400-\u9fff]+)|([^\W_\u3400-\u9fff]+)")
_SEARCH = """
WITH keyword AS (
    SELECT rowid AS id, rank AS cost FROM words WHERE words MATCH :words ORDER BY rank LIMIT :pool
), nearest AS (
    SELECT rowid AS id, distance AS cost FROM vectors WHERE vector MATCH :vector AND k = :pool
), places AS (
    SELECT id, row_number() OVER (ORDER BY cost) AS place FROM keyword
    UNION ALL SELECT id, row_number() OVER (ORDER BY cost) FROM nearest
)
SELECT text FROM places CROSS JOIN chunks USING (id)
GROUP BY id ORDER BY sum(1.0 / (:rrf_k + place)) DESC LIMIT :hits
"""


def terms(text: str) -> list[str]:
    found = []
    for han, word in _RUN.findall(text.lower()):
        found += [han[i : i + 2] for i in range(max(1, len(han) - 1))] if han else [word]
    return found


class Plain:
    def __init__(self, folder: Path) -> None:
        self._db = db = dbapi2.connect(folder / "plain.db", timeout=120)
        db.execute(f"PRAGMA key = \"x'{KEY.hex()}'\"")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA temp_store = MEMORY")
        db.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        db.enable_load_extension(True)
        package = find_spec("sqlite_vec")  # importing it would charge this baseline for numpy
        assert package and package.origin
        db.load_extension(str(Path(package.origin).with_name("vec0")))

    def build(self, batches: Iterator[Batch], dimensions: int) -> None:
        self._db.executescript(
            f"""CREATE TABLE chunks (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
                CREATE VIRTUAL TABLE words USING fts5 (terms, content = '');
                CREATE VIRTUAL TABLE vectors USING vec0 (vector float[{dimensions}]);"""
        )
        width = dimensions * FLOAT_BYTES
        with self._db:
            for texts, vectors in batches:
                for row, text in enumerate(texts):
                    self._add(text, vectors[row * width : (row + 1) * width])

    def prepare(self) -> None:
        """Nothing: the page cache fills as it is used."""

    def search(self, query: str, vector: bytes) -> list[str]:
        words = " OR ".join(f'"{term}"' for term in dict.fromkeys(terms(query))) or '""'
        values = {"words": words, "vector": vector, "pool": POOL, "rrf_k": RRF_K, "hits": HITS}
        return [text for (text,) in self._db.execute(_SEARCH, values)]

    def insert(self, text: str, vector: bytes) -> None:
        with self._db:
            self._add(text, vector)

    def _add(self, text: str, vector: bytes) -> None:
        row = self._db.execute("INSERT INTO chunks (text) VALUES (?)", (text,)).lastrowid
        self._db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (row, " ".join(terms(text))))
        self._db.execute("INSERT INTO vectors (rowid, vector) VALUES (?, ?)", (row, vector))


if __name__ == "__main__":
    main(Plain)
