"""Tie a prompt, its reply and what happened between them together.

A host that names its turns is taken at its word. For one that does not, the order of calls decides.
"""

import time
from typing import Literal

from msgspec import Struct, structs

from memloft.memories import rows
from memloft.store.connection import Connection
from memloft.store.roles import Caller
from memloft.text.identity import text_hash
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import terms

Seal = Literal["saved", "forgot", "secret", "off"]

EPISODE_SECONDS = 15 * 60
_SHARED_WITH_ITS_TURN = 0.3


class Turn(Struct):
    """One row of `turns`."""

    id: int | None
    session: str
    name: str | None
    started_at: float
    prompt_hash: int | None = None
    prompted: bool = False
    replied: bool = False
    sealed: Seal | None = None
    captured_uid: str | None = None
    repeated_uid: str | None = None
    saved_uid: str | None = None


def _latest(db: Connection, caller: Caller) -> Turn | None:
    # A subagent works within its parent's turn, whatever its own is called.
    name = None if caller.parent else caller.turn
    row = db.execute(
        "SELECT * FROM turns WHERE session = ?1 AND (?2 IS NULL OR name = ?2) ORDER BY id DESC LIMIT 1",
        (caller.parent or caller.session, name),
    ).fetchone()
    return Turn(*row) if row else None


def _new(caller: Caller) -> Turn:
    return Turn(
        None, caller.parent or caller.session or "", None if caller.parent else caller.turn, time.time()
    )


def _is_about(text: str, saved: str) -> bool:
    saved_terms = {term for term in terms(saved) if not is_stop_term(term)}
    return len(saved_terms.intersection(terms(text))) >= _SHARED_WITH_ITS_TURN * len(saved_terms)


def turn_for_prompt(db: Connection, caller: Caller, prompt: str, *, capturing: bool) -> Turn:
    turn = _latest(db, caller)
    prompt_hash = text_hash(prompt.strip())
    if turn and not caller.turn:
        if (
            turn.replied
            or (capturing and turn.prompted)
            or time.time() - turn.started_at > 4 * EPISODE_SECONDS
        ):
            turn = None
        elif turn.prompt_hash is None:  # a save or a search came first
            saved = rows.by_uid(db, turn.saved_uid)
            turn = turn if capturing and (saved is None or _is_about(prompt, saved.text)) else None
        elif turn.prompt_hash != prompt_hash and not capturing:
            turn = None
    turn = turn or _new(caller)
    turn.prompt_hash = prompt_hash
    return turn


def turn_for_reply(db: Connection, caller: Caller) -> Turn:
    return _latest(db, caller) or _new(caller)


def turn_in_progress(db: Connection, caller: Caller, saving: str | None = None) -> Turn:
    turn = _latest(db, caller)
    if turn is None:
        return _new(caller)
    if caller.turn and not caller.parent:
        return turn
    captured = rows.by_uid(db, turn.captured_uid)
    if captured and saving is not None:
        return turn if _is_about(captured.text, saving) else _new(caller)
    return _new(caller) if turn.replied else turn


def seal(db: Connection, turn: Turn, reason: Seal) -> None:
    """Keep the turn out of the pool, including any part that is already there."""
    captured = rows.by_uid(db, turn.captured_uid)
    if captured and not (captured.pinned or captured.merges):
        rows.withdraw(db, captured)
    turn.sealed, turn.captured_uid = turn.sealed or reason, None


def store_turn(db: Connection, turn: Turn) -> None:
    values = structs.astuple(turn)
    turn.id = db.execute(
        f"INSERT OR REPLACE INTO turns VALUES ({', '.join('?' * len(values))})", values
    ).lastrowid
