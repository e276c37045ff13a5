"""Tell which conversation a tool call belongs to, when a hook hears of it in one process and another serves it."""

import json
import time

from memloft.memories.prompt_marks import mark_of
from memloft.settings.roles import Caller
from memloft.store.connection import Connection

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


def claim(db: Connection, agent: str, arguments: object) -> Caller | None:
    """The latest, since an earlier one with the same arguments is most likely a call that the user refused."""
    rows = db.execute(
        """DELETE FROM announced_calls
           WHERE rowid = (SELECT max(rowid) FROM announced_calls WHERE mark = ? AND agent = ? AND time >= ?)
           RETURNING session, cwd, turn, parent""",
        (_mark(db, arguments), agent, time.time() - _WAITING_SECONDS),
    ).fetchall()
    return next((Caller(**dict(row), agent=agent) for row in rows), None)
