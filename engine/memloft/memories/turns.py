"""Tie a prompt, its reply and what happened between them together.

A host that names its turns is taken at its word. For one that does not, the order of calls decides.
"""

import json
import re
import time
from collections.abc import Collection
from typing import Literal

from msgspec import Struct, structs

from memloft.memories import prompt_marks, rows
from memloft.memories.memory import StoredMemory
from memloft.memories.revision.statement import read_statement
from memloft.settings.roles import Caller
from memloft.store.connection import Connection, Row
from memloft.text.chatter import is_chatter
from memloft.text.fold import has_chinese
from memloft.text.identity import text_hash
from memloft.text.sentences import sentences
from memloft.text.talk import asks_to_remember, is_only_question
from memloft.text.tokens import Kind

Seal = Literal["forgot", "secret", "off"]

EPISODE_SECONDS = 15 * 60
_SHARED_WITH_ITS_TURN = 0.7
_SHARED_WITH_A_REQUEST = 0.3
_READ_CHARS = 2000
_SAVED_OF_A_CLAUSE = 0.6
_LONGEST_ACKNOWLEDGEMENT = 160
_PARTICULAR = re.compile(r"\b\d+\b|\w+[_/.]\w+|```", re.ASCII)
_CLAUSE_BREAK = re.compile(r"[，；]|[,;] ")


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
    saved_uids: str = ""
    word_marks: bytes | None = None
    secret_marks: bytes | None = None
    agent: str | None = None


def latest_turn(db: Connection, caller: Caller) -> Turn | None:
    # A subagent works within its parent's turn, and gives that turn's name.
    row = db.execute(
        "SELECT * FROM turns WHERE session = ?1 AND (?2 IS NULL OR name = ?2) ORDER BY id DESC LIMIT 1",
        (caller.parent or caller.session, caller.turn),
    ).fetchone()
    return Turn(*row) if row else None


def of_conversation(db: Connection, session: str) -> list[Turn]:
    return [Turn(*row) for row in db.execute("SELECT * FROM turns WHERE session = ? ORDER BY id", (session,))]


def _new(caller: Caller) -> Turn:
    return Turn(None, caller.parent or caller.session or "", caller.turn, time.time(), agent=caller.agent)


def is_about(text: str, saved: str) -> bool:
    """Whether a save was made from this text. A wrong yes loses the text, so a look-alike is not enough."""
    said, kept = read_statement(text[:_READ_CHARS]), read_statement(saved)
    added = {token.key for token in kept.claim if token.kind is not Kind.WORD} - said.keys
    dropped = {token.key for token in said.claim if token.kind is not Kind.WORD} - kept.keys
    shared = len(kept.claim_keys & (said.keys | said.claim_keys)) / max(len(kept.claim_keys), 1)
    if asks_to_remember(text):  # the model may spell a date out, or translate
        return not (added and dropped) and (
            shared >= _SHARED_WITH_A_REQUEST or has_chinese(text) != has_chinese(saved)
        )
    return not added and shared >= _SHARED_WITH_ITS_TURN


def saved_in(db: Connection, turn: Turn) -> list[StoredMemory]:
    return [memory for uid in turn.saved_uids.split() if (memory := rows.by_uid(db, uid))]


def says_no_more_than(prompt: str, saved: list[StoredMemory]) -> bool:
    """Whether the saves stand in for the whole prompt. One that also asks or tells something else is kept."""
    if not saved or len(prompt) > _READ_CHARS:
        return False
    clauses = (clause for sentence in sentences(prompt) for clause in _CLAUSE_BREAK.split(sentence))
    told = [clause for clause in clauses if not is_chatter(clause) and read_statement(clause).claim]
    if len(told) == 1 and asks_to_remember(prompt):
        return any(is_about(prompt, memory.text) for memory in saved)
    kept = {key for memory in saved for key in read_statement(memory.text).keys}

    def is_saved(clause: str) -> bool:
        claim = read_statement(clause).claim
        left = [token for token in claim if token.key not in kept]
        is_covered = len(left) <= (1 - _SAVED_OF_A_CLAUSE) * len(claim)
        return is_covered and all(token.kind is Kind.WORD for token in left) and not is_only_question(clause)

    return all(map(is_saved, told))


def only_acknowledges(reply: str, saved: list[StoredMemory]) -> bool:
    """For the reply to a prompt that did nothing but have something saved."""
    known = {particular for memory in saved for particular in _PARTICULAR.findall(memory.text)}
    return len(reply.encode()) <= _LONGEST_ACKNOWLEDGEMENT and known.issuperset(_PARTICULAR.findall(reply))


def quotes_the_user(db: Connection, caller: Caller, words: str) -> bool:
    """Whether the user typed these words in this conversation. A subagent cannot speak for them."""
    prompts = db.execute(
        "SELECT word_marks FROM turns WHERE session = ? AND word_marks NOT NULL", (caller.session,)
    )
    return not caller.parent and any(prompt_marks.is_quoted(db, packed, words) for (packed,) in prompts)


def note_prompt(db: Connection, turn: Turn, prompt: str) -> None:
    turn.word_marks = None if turn.sealed else prompt_marks.word_marks(db, prompt)
    turn.secret_marks = prompt_marks.secret_marks(db, prompt, turn.secret_marks)


def note_save(db: Connection, turn: Turn, saved: StoredMemory) -> None:
    if saved.rule == "standing":  # the agent is a better judge of the rule than capture was
        rows.delete(db, [m for m in saved_in(db, turn) if m.kind == "captured" and len(m.origins) == 1])
    turn.saved_uids = f"{turn.saved_uids} {saved.uid}".strip()
    captured = rows.by_uid(db, turn.captured_uid)
    if (
        captured
        and only_acknowledges(captured.reply or "", saved_in(db, turn))
        and says_no_more_than(captured.prompt or "", saved_in(db, turn))
    ):
        _withdraw_capture(db, turn)
    store_turn(db, turn)


def has_a_secret_in_context(db: Connection, session: str, since: float) -> bool:
    query = "SELECT 1 FROM turns WHERE session = ? AND sealed = 'secret' AND started_at >= ?"
    return db.execute(query, (session, since)).fetchone() is not None


def talk_around_the_save(db: Connection, uid: str) -> list[StoredMemory]:
    """What was captured of the turns in which this memory was saved."""
    return rows.select(db, "uid IN (SELECT captured_uid FROM turns WHERE instr(saved_uids, ?))", uid)


def sessions_that_heard(db: Connection, uids: list[str]) -> list[tuple[str, float]]:
    return db.execute(
        """WITH uids AS (SELECT value FROM json_each(?))
           SELECT session, time FROM recall_events JOIN recall_items ON event_id = id WHERE memory_uid IN uids
           UNION SELECT session, started_at FROM turns WHERE captured_uid IN uids OR repeated_uid IN uids""",
        (json.dumps(uids),),
    ).fetchall()


def forget_traces(db: Connection, uids: list[str], witnesses: Collection[str]) -> None:
    """A reply that is still to come would repeat what was forgotten, and hashes could confirm a guess at it."""
    db.execute("DELETE FROM announced_calls")
    db.execute(
        """WITH uids AS (SELECT value FROM json_each(?))
           UPDATE turns SET captured_uid = NULL, repeated_uid = NULL, prompt_hash = NULL, word_marks = NULL,
                            sealed = coalesce(sealed, 'forgot')
           WHERE captured_uid IN uids OR repeated_uid IN uids""",
        (json.dumps(uids),),
    )
    db.executemany(
        """UPDATE turns SET prompt_hash = NULL, word_marks = NULL
           WHERE session = ? AND (replied OR saved_uids <> '')""",
        ((session,) for session in witnesses),
    )


def _is_over(turn: Turn) -> bool:
    return time.time() - turn.started_at > 4 * EPISODE_SECONDS


def repeated_prompt(db: Connection, caller: Caller, prompt: str) -> Turn | None:
    """The turn that already has this prompt and still waits for its reply."""
    turn = latest_turn(db, caller)
    is_waiting = turn and turn.prompted and not turn.replied and not _is_over(turn)
    return turn if turn and is_waiting and turn.prompt_hash == text_hash(prompt.strip()) else None


def turn_for_prompt(db: Connection, caller: Caller, prompt: str, *, capturing: bool) -> Turn:
    turn = latest_turn(db, caller)
    prompt_hash = text_hash(prompt.strip())
    if turn and not caller.turn:
        if turn.replied or (capturing and turn.prompted) or _is_over(turn):
            turn = None
        elif turn.prompt_hash != prompt_hash:  # a save or a search came first, or the recall had other words
            saved = saved_in(db, turn)
            turn = turn if capturing and (not saved or any(is_about(prompt, m.text) for m in saved)) else None
    turn = turn or _new(caller)
    turn.prompt_hash, turn.agent = prompt_hash, caller.agent
    return turn


def take_over(db: Connection, caller: Caller, prompt: str) -> None:
    """A hook may have captured this prompt a moment before its host's own door did. It is to be kept once."""
    twins = db.execute(
        """SELECT * FROM turns WHERE session = ? AND prompt_hash = ? AND agent NOT NULL AND agent IS NOT ?
           AND captured_uid NOT NULL AND started_at > ?""",
        (caller.session, text_hash(prompt.strip()), caller.agent, time.time() - 4 * EPISODE_SECONDS),
    ).fetchall()
    for twin in (Turn(*row) for row in twins):
        _withdraw_capture(db, twin)
        store_turn(db, twin)


def turn_for_reply(db: Connection, caller: Caller) -> Turn:
    turn = latest_turn(db, caller)
    return turn if turn and (caller.turn or not (turn.replied and _is_over(turn))) else _new(caller)


def turn_in_progress(db: Connection, caller: Caller, saving: str | None = None) -> Turn:
    turn = latest_turn(db, caller)
    if turn is None:
        return _new(caller)
    if caller.turn or caller.parent:  # a subagent may still be at work after its parent has replied
        return turn
    captured = rows.by_uid(db, turn.captured_uid)
    if captured and saving is not None:
        parts = (captured.statement or "", captured.text)
        return turn if any(is_about(part, saving) for part in parts) else _new(caller)
    return _new(caller) if turn.replied else turn


def seal(db: Connection, turn: Turn, reason: Seal) -> None:
    """Keep the turn out of the pool, including any part that is already there."""
    turn.sealed = reason if reason == "secret" else turn.sealed or reason
    turn.word_marks = None
    _withdraw_capture(db, turn)


def _withdraw_capture(db: Connection, turn: Turn) -> None:
    captured, turn.captured_uid = rows.by_uid(db, turn.captured_uid), None
    if captured and not (captured.pinned or captured.merges or captured.replaced_by):
        rows.delete(db, [captured])


def store_turn(db: Connection, turn: Turn) -> None:
    values = structs.astuple(turn)
    turn.id = db.execute(
        f"INSERT OR REPLACE INTO turns VALUES ({', '.join('?' * len(values))})", values
    ).lastrowid


def drop_old(db: Connection, before: float, marks_before: float) -> None:
    """The marks go sooner, once their whole conversation has been quiet."""
    db.execute("DELETE FROM turns WHERE started_at < ?", (before,))
    db.execute("DELETE FROM announced_calls WHERE time < ?", (marks_before,))
    db.execute(
        """UPDATE turns SET word_marks = NULL, secret_marks = NULL
           WHERE coalesce(word_marks, secret_marks) NOT NULL
             AND session IN (SELECT session FROM turns GROUP BY session HAVING max(started_at) < ?)""",
        (marks_before,),
    )


def receipt_of(db: Connection, fingerprint: int | None) -> Row | None:
    """It holds the uid of the memory that the message became, if it became one."""
    query = "SELECT memory_uid FROM capture_receipts WHERE fingerprint = ?"
    return next(db.execute(query, (fingerprint,)), None)


def add_receipt(db: Connection, fingerprint: int, uid: str | None) -> None:
    db.execute("INSERT OR IGNORE INTO capture_receipts VALUES (?, ?, ?)", (fingerprint, uid, time.time()))


def drop_receipts(db: Connection) -> None:
    db.execute("DELETE FROM capture_receipts")
