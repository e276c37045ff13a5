"""Tell which conversation a tool call belongs to, when a hook hears of it in one process and another serves it."""

import json
import time

from memloft.memories.prompt_marks import mark_of
from memloft.settings.roles import Caller, Role
from memloft.store.connection import Connection
from memloft.store.database import Store

# The agent may ask its user for leave between the hook and the call.
_WAITING_SECONDS = 24 * 3600


def _mark(db: Connection, arguments: object) -> bytes:
    return mark_of(db, json.dumps(arguments, sort_keys=True))


def announce(db: Connection, caller: Caller, arguments: object) -> None:
    now = time.time()
    db.execute("DELETE FROM announced_calls WHERE time < ?", (now - _WAITING_SECONDS,))
    db.execute(
        "INSERT INTO announced_calls VALUES (?, ?, ?, ?, ?, ?, ?)",
        (_mark(db, arguments), now, caller.agent, caller.session, caller.cwd, caller.turn, caller.parent),
    )


def claim(store: Store, agent: str, arguments: object) -> Caller | None:
    """The latest, since an earlier one with the same arguments is most likely a call that the user refused."""
    with store.read() as db:
        mark = _mark(db, arguments)
        row = db.execute(
            """SELECT time, session, cwd, turn, parent FROM announced_calls
               WHERE mark = ? AND agent = ? AND time >= ? ORDER BY time DESC LIMIT 1""",
            (mark, agent, time.time() - _WAITING_SECONDS),
        ).fetchone()
    if row is None:
        return None
    announced_at, session, cwd, turn, parent = row

    def take(db: Connection) -> None:
        db.execute("DELETE FROM announced_calls WHERE mark = ? AND time = ?", (mark, announced_at))

    store.write_soon(take)  # a search does not wait for another writer
    return Caller(session, cwd, turn, parent, Role.OWNER, agent)
