"""Offer the turns in DSH's logs to capture, as the plugin would have when they ended."""

import json
import time
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path

from memloft.errors import InputError
from memloft.hosts.dsh.logged_turns import LoggedTurn, Logs
from memloft.hosts.dsh.permission import Permission
from memloft.memories import rows
from memloft.memories.capture.capture import Message, capture, summary_of, typed_or_said
from memloft.memories.conversations import why_nothing_is_kept
from memloft.memories.draft import MAX_SAVED_CHARS, draft
from memloft.memories.repository import repository_around
from memloft.memories.revision.admission import similar_memories
from memloft.memories.revision.compare import Relation, relate
from memloft.memories.tombstones import is_forgotten, went_with_its_source
from memloft.memories.turns import add_receipt, only_acknowledges, receipt_of, says_no_more_than
from memloft.messages import say
from memloft.progress import Progress
from memloft.settings.levels import Level
from memloft.settings.roles import Caller, Role
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.text.chatter import is_chatter
from memloft.text.identity import passage, text_hash
from memloft.text.secrets.masking import mask_secrets
from memloft.text.summary import labelled, summarise_turn
from memloft.text.talk import apart_from_forgetting, asks_to_forget
from memloft.transfer.reports import BackfillReport

_SAME_MOMENT_SECONDS = 0.002


def _mark(turn: LoggedTurn) -> int:
    """By message id alone, so that it holds for a copy of the turn in another log."""
    first = turn.prompts[0] if turn.prompts else turn.reply
    return text_hash(json.dumps(["back-filled", first and first.id]))


def mark_seen(db: Connection, turn: LoggedTurn) -> None:
    add_receipt(db, _mark(turn), None)


def is_marked(db: Connection, turn: LoggedTurn) -> bool:
    return bool(receipt_of(db, _mark(turn)))


def was_captured(db: Connection, messages: Sequence[Message], summaries: Sequence[str]) -> bool:
    """`summaries` are what would be stored of the messages."""
    if any(receipt_of(db, message.fingerprint) for message in messages):
        # With only the prompt's receipt, the reply was lost on its way and is still to be offered.
        return bool(receipt_of(db, messages[-1].fingerprint) or _was_answered(db, messages[-1]))
    # Receipts are not exported, so the memories themselves are asked too.
    return any(_left_a_memory(db, *pair) for pair in zip(messages, summaries, strict=True))


def _was_answered(db: Connection, message: Message) -> bool:
    query = "SELECT 1 FROM turns WHERE session = ? AND name = ? AND (replied OR sealed IS NOT NULL)"
    return bool(db.execute(query, (message.caller.session, message.caller.turn)).fetchone())


def _left_a_memory(db: Connection, message: Message, summary: str) -> bool:
    """A memory bears the time at which it was last said, and counts how often it was said again."""
    since = (message.said_at or 0) - _SAME_MOMENT_SECONDS
    until = since + 2 * _SAME_MOMENT_SECONDS
    query = """SELECT 1 FROM memory_items WHERE session = ?1 AND time >= ?2
               AND (time <= ?3 OR (merges AND ?4 <> '' AND instr(text, ?4)))"""
    values = (message.caller.session, since, until, summary)
    if db.execute(query, values).fetchone():
        return True
    if message.role != "user" or not summary:
        return False
    alike = rows.with_hash(db, text_hash(passage("", summary))) + similar_memories(db, summary)
    return any(
        (
            (memory.merges and memory.time >= since)
            or any(since <= origin.time <= until for origin in memory.origins)
        )
        and relate(memory.statement or "", summary) is Relation.DUPLICATE
        for memory in alike
    )


class Skip(StrEnum):
    UNFINISHED = "unfinished"
    NOT_THE_OWNER = "notTheOwner"
    EXCLUDED = "excluded"
    MEMORY_OFF = "memoryOff"
    SAVED_OR_FORGOT = "savedOrForgot"
    SHOWN_A_SECRET = "shownASecret"
    POOL_FULL = "poolFull"


class Backfilling:
    def __init__(
        self, store: Store, permission: Permission, back_up: Callable[[], object], dry_run: bool
    ) -> None:
        self._store = store
        self._permission = permission
        self._settings = permission.settings
        self._back_up = back_up
        self._report = BackfillReport(dry_run)
        self._shown_a_secret: set[str | None] = set()
        with store.read() as db:
            self._secret_notes = _secret_notes(db)

    def run(self, folder: Path, progress: Progress) -> BackfillReport:
        if not folder.is_dir():
            raise InputError(say("hosts.not_sessions_folder", folder=folder))
        logs = Logs(folder, self._report.problems)
        for done, log in enumerate(logs.conversations):
            for turn in logs.turns_of(log):
                progress("Reading conversations", done, len(logs.conversations))
                self._take(Caller(log.header.id, turn.cwd, turn.name, agent="dsh"), turn)
        self._report.conversations = total = len(logs.conversations)
        progress("Reading conversations", total, total)
        return self._report

    def _take(self, caller: Caller, turn: LoggedTurn) -> None:
        report = self._report
        report.turns += 1
        if any(map(self._is_secret, turn.cited_notes)):
            self._shown_a_secret.add(caller.session)
        elif caller.session in self._shown_a_secret:  # any later reply may repeat it
            turn.reply = None
        with self._store.read() as db:
            if is_marked(db, turn):
                report.already_seen += 1
                return
            messages = _besides_the_tool(db, turn, _messages(caller, turn))
            reason = self._reason_to_skip(db, caller, turn, messages)
        if reason:
            self._skip(reason)
        elif self._consider(messages) and not report.dry_run:
            with self._store.write(durable=False) as db:
                mark_seen(db, turn)

    def _consider(self, messages: list[Message]) -> bool:
        """Whether capture has now had the turn."""
        texts = [typed_or_said(message.text) for message in messages]
        summaries = [
            "" if is_chatter(text) else summary_of(text, m.said_at)
            for text, m in zip(texts, messages, strict=True)
        ]
        with self._store.read() as db:
            if was_captured(db, messages, summaries):
                self._report.already_seen += 1
                return True
            if _was_forgotten(db, messages[0], summaries):
                self._report.forgotten += 1
                return False
            size = rows.pool_size(db)
        if size + len(messages) > self._settings.memory.max_count:  # capture would evict to make room
            self._skip(Skip.POOL_FULL)
            return False
        if not self._report.dry_run:
            self._capture(messages)
        self._report.offered += 1
        return True

    def _capture(self, messages: list[Message]) -> None:
        if not self._report.offered:
            self._back_up()
        began = time.time()
        uids = {capture(self._store, self._settings, Role.OWNER, message) for message in messages}
        with self._store.read() as db:
            memories = filter(None, (rows.by_uid(db, uid) for uid in uids))
            self._report.added += sum(memory.stored_at >= began and not memory.merges for memory in memories)

    def _skip(self, reason: Skip) -> None:
        self._report.skipped[reason.value] = self._report.skipped.get(reason, 0) + 1

    def _reason_to_skip(
        self, db: Connection, caller: Caller, turn: LoggedTurn, messages: list[Message]
    ) -> Skip | None:
        role = self._permission.role_of(caller)
        reasons = {
            Skip.NOT_THE_OWNER: role is not Role.OWNER,
            Skip.UNFINISHED: not turn.ended,
            Skip.MEMORY_OFF: turn.memory_was_off
            or why_nothing_is_kept(db, Caller(caller.session), role, self._settings),
            Skip.EXCLUDED: why_nothing_is_kept(db, caller, role, self._settings),
            Skip.SAVED_OR_FORGOT: (turn.forgot or turn.saved) and not messages,
            Skip.SHOWN_A_SECRET: any(map(self._is_secret, turn.cited_notes)),
        }
        return next((reason for reason, holds in reasons.items() if holds), None)

    def _is_secret(self, cited: str) -> bool:
        """The folder may have moved since, so only the path below it is compared."""
        parts = cited.replace("\\", "/").casefold().split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        return parts[-1].endswith(("secret.md", "secret.markdown")) or not self._secret_notes.isdisjoint(
            endings
        )


def _messages(caller: Caller, turn: LoggedTurn) -> list[Message]:
    prompts = [Message(caller, "user", prompt.text, prompt.time) for prompt in turn.prompts]
    return (
        [*prompts, Message(caller, "assistant", turn.reply.text, turn.reply.time)] if turn.reply else prompts
    )


def _besides_the_tool(db: Connection, turn: LoggedTurn, messages: list[Message]) -> list[Message]:
    """What live capture would have kept of a turn in which the model saved or forgot something."""
    if turn.forgot:
        return [
            m
            for m in messages
            if m.role == "user" and asks_to_forget(m.text) and apart_from_forgetting(m.text)
        ]
    saved = [draft("saved", mask_secrets(text[:MAX_SAVED_CHARS])) for text in turn.saved]
    if any(is_forgotten(db, memory.text) for memory in saved):  # the turn may say it in any words
        return []
    rest = [m for m in messages if m.role != "user" or not says_no_more_than(typed_or_said(m.text), saved)]
    only_confirms = saved and all(m.role != "user" and only_acknowledges(m.text, saved) for m in rest)
    return [] if only_confirms else rest


def _secret_notes(db: Connection) -> set[str]:
    query = "SELECT path FROM note_files WHERE level = ?"
    return {path.casefold() for (path,) in db.execute(query, (Level.SECRET,))}


def _was_forgotten(db: Connection, opening: Message, summaries: list[str]) -> bool:
    caller = opening.caller
    if went_with_its_source(db, caller.session, repository_around(caller.cwd), opening.said_at or 0):
        return True
    # Each message may have been stored alone, or the last two as an episode.
    if any(is_forgotten(db, text) for text in summaries if text):
        return True
    halves = summarise_turn(*summaries[-2:]) if len(summaries) > 1 and all(summaries[-2:]) else None
    return bool(halves and is_forgotten(db, labelled(*halves), halves))
