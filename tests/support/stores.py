"""Make stores, damage them, and read them the way someone who holds the key could."""

import random
import string
from contextlib import closing

from click.testing import CliRunner
from Cryptodome.Cipher import AES

from memloft.doors.cli import main
from memloft.memories import rows
from memloft.memories.draft import draft, place
from memloft.settings.roles import Caller
from memloft.store.connection import PAGE_BYTES, connect
from support.inside import engine_of

RESERVED_BYTES = 80  # each page ends in its IV and its HMAC
SALT_BYTES = 16


def cli(home, *arguments, code=0, input=None):
    done = CliRunner().invoke(
        main, ["--home", str(home), *map(str, arguments)], input, catch_exceptions=False
    )
    assert done.exit_code == code, done.output
    return done


def word(chance, letters=8):
    return "".join(chance.choices(string.ascii_lowercase, k=letters))


def fill(loft, texts, session=None, kind="saved"):
    """Straight into the tables and indexes, which is much quicker than saving. Returns the ids."""
    ids = []
    with engine_of(loft).store.write() as db:
        for number, text in enumerate(texts):
            memory = draft(kind, text)
            if kind == "captured":
                memory.set_halves(None, text)
            place(db, memory, Caller(session(number) if session else None), None)
            memory.uid = rows.new_uid(db)
            rows.put(db, memory)
            ids.append(memory.uid)
    return ids


def filler(count, seed=1):
    chance = random.Random(seed)
    return [" ".join(word(chance) for _ in range(chance.randint(3, 12))) for _ in range(count)]


def texts(loft):
    return {memory.text for memory in loft.memories.list(limit=100_000)}


def decrypted_pages(path, key):
    data = path.read_bytes()
    if path.name.endswith("-wal"):
        pages = [(data[at : at + 4] == b"\0\0\0\1", at + 24) for at in range(32, len(data), 24 + PAGE_BYTES)]
    else:
        pages = [(at == 0, at) for at in range(0, len(data), PAGE_BYTES)]
    for is_first, start in pages:
        end = start + PAGE_BYTES - RESERVED_BYTES
        if end + RESERVED_BYTES <= len(data):
            yield AES.new(key, AES.MODE_CBC, data[end : end + 16]).decrypt(
                data[start + SALT_BYTES * is_first : end]
            )


def everything_readable(home):
    """Every file as it is, every page decrypted, and every row and index term of every database."""
    key, found = (home / "key.bin").read_bytes(), []
    for path in sorted(path for path in home.rglob("*") if path.is_file()):
        found += [path.read_bytes(), *decrypted_pages(path, key)]
        if path.suffix == ".db":
            with closing(connect(path, key)) as db:
                for index in ("memory_index", "note_index"):
                    db.execute(f"CREATE VIRTUAL TABLE temp.{index}_all USING fts5vocab (main, {index}, row)")
                for schema, table, kind, *_ in db.execute("PRAGMA table_list").fetchall():
                    if kind != "virtual" or schema == "temp":
                        found += [repr(tuple(row)).encode() for row in db.execute(f"SELECT * FROM {table}")]
    return b"\n".join(found)


def page_holding(home, text):
    key = (home / "key.bin").read_bytes()
    pages = decrypted_pages(home / "memloft.db", key)
    return [number for number, page in enumerate(pages) if text.encode() in page][-1]


def flip(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 0x10]))
