"""Keep what matters from a turn, unasked."""

import json
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from msgspec import structs

from memloft.errors import InputError
from memloft.memories import conversations, links, prompt_marks, rows, rules, tombstones, turns
from memloft.memories.capture.restated import answers_anew, answers_from, finishes_a_plan, without_restated
from memloft.memories.capture.routine import is_routine_order, only_reports_done
from memloft.memories.conversations import compacted_at, recently_shown_texts, why_nothing_is_kept
from memloft.memories.draft import MAX_TAG_CHARS, categorise, draft, place, safe_text
from memloft.memories.eviction import evict_talk
from memloft.memories.exclusions import note_excluded
from memloft.memories.memory import StoredMemory
from memloft.memories.remainders import text_left
from memloft.memories.repository import repository_around
from memloft.memories.revision import amendments
from memloft.memories.revision.admission import admit, similar_memories
from memloft.memories.turns import EPISODE_SECONDS, Turn
from memloft.messages import say
from memloft.settings.roles import Caller, Role
from memloft.settings.settings import Settings
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.text.chatter import is_chatter
from memloft.text.dates import with_dates
from memloft.text.host_text import without_host_text
from memloft.text.identity import MAX_INPUT_CHARS, accepted, text_hash
from memloft.text.secrets.masking import mask_secrets
from memloft.text.summary import SUMMARY_CHARS, summarise, summarise_turn, without_routine_logs
from memloft.text.talk import (
    admits_ignorance,
    apart_from_forgetting,
    asks_to_forget,
    is_off_the_record,
    is_only_question,
    without_frames,
)

SOUGHT_CHARS = 2000
LIVE_SECONDS = 60
ELLIPTICAL_CHARS = 50


@dataclass(frozen=True)
class Message:
    caller: Caller
    role: Literal["user", "assistant"]
    text: str
    said_at: float | None = None
    speaker: str | None = None

    @property
    def is_live(self) -> bool:
        return self.said_at is None or abs(time.time() - self.said_at) < LIVE_SECONDS

    @property
    def is_said_anew(self) -> bool:
        """Only the user can bring back what was forgotten, and not by way of an old transcript."""
        return self.role == "user" and self.is_live

    @property
    def fingerprint(self) -> int | None:
        """None when a retry cannot be told from saying it again; merging then keeps it to one."""
        when = self.caller.turn or self.said_at
        return (
            None
            if when is None
            else text_hash(json.dumps([self.caller.session, when, self.role, self.speaker, self.text]))
        )


def typed_or_said(message: str) -> str:
    """Masked, and without what the host, memloft or a running program put into it."""
    return without_routine_logs(without_host_text(without_frames(safe_text(message, MAX_INPUT_CHARS))))


def summary_of(text: str, said_at: float | None) -> str:
    return summarise(with_dates(text, datetime.fromtimestamp(said_at or time.time())))


def capture(store: Store, settings: Settings, role: Role, message: Message) -> str | None:
    """Returns the id of the memory that holds the message, if one does."""
    if message.role not in ("user", "assistant"):
        raise InputError(say("memories.bad_role", role=message.role))
    text = typed_or_said(message.text)
    with store.read() as db:
        text = prompt_marks.without_known_secrets(db, message.caller.session, text)
        is_kept = not message.caller.parent and not why_nothing_is_kept(db, message.caller, role, settings)
        if is_kept and message.role == "assistant":
            text = _what_is_new(db, message, text)
    if role is not Role.OWNER or message.caller.parent:
        return None
    forgetting = message.role == "user" and asks_to_forget(text)
    # What is off the record stays in the model's context, as a secret note does.
    seal: turns.Seal = (
        "secret" if forgetting and is_off_the_record(text) else "forgot" if forgetting else "off"
    )
    if is_kept and (forgetting or not message.is_live):
        text = _without_the_forgotten(store, message, apart_from_forgetting(text) if forgetting else text)
    memory = _drafted(message, text) if is_kept and text and not is_chatter(text) else None

    with store.write(durable=False) as db:
        if receipt := turns.receipt_of(db, message.fingerprint):
            return str(receipt[0]) if rows.by_uid(db, receipt[0]) else None
        if memory and _may_repeat_the_forgotten(db, message, memory):
            memory = None
        if message.role == "user":
            prompt = accepted(message.text, say("input.text"))
            if memory:
                turns.take_over(db, message.caller, prompt)
            is_bare = message.fingerprint is None and not message.speaker
            waiting = turns.repeated_prompt(db, message.caller, prompt) if is_bare else None
            if waiting and (held := rows.by_uid(db, waiting.captured_uid or waiting.repeated_uid)):
                return held.uid
            turn = turns.turn_for_prompt(db, message.caller, prompt, capturing=True)
            if forgetting or not is_kept:
                turns.seal(db, turn, seal)
            note_excluded(db, settings.memory.exclude_projects, message.caller.cwd)
            turn.prompted = True
            turns.note_prompt(db, turn, prompt)
            may_be_a_rule = memory and not (turn.sealed or turn.saved_uids or message.speaker)
            rule_uid = _keep_rules(db, message, turn, text) if may_be_a_rule else None
            is_saved = turns.says_no_more_than(text, turns.saved_in(db, turn))
            is_open = not turn.sealed or (forgetting and turn.sealed == "forgot")
            uid = _keep_prompt(db, message, turn, memory) if memory and is_open and not is_saved else None
            uid = uid or rule_uid
        else:
            turn = turns.turn_for_reply(db, message.caller)
            uid = None if turn.sealed else _keep_reply(db, message, turn, memory)
            turn.secret_marks = prompt_marks.secret_marks(db, message.text, turn.secret_marks)
            turn.replied = True
        turns.store_turn(db, turn)
        if message.fingerprint is not None:
            turns.add_receipt(db, message.fingerprint, uid)
        if uid:
            evict_talk(db, settings.memory.max_count, uid)
        return uid


def _without_the_forgotten(store: Store, message: Message, text: str) -> str:
    with store.read() as db:
        if not (is_buried := tombstones.burials_since(db, 0 if message.is_live else message.said_at or 0)):
            return text
        if tombstones.is_forgotten(db, summary_of(text, message.said_at)):
            return ""
        repository = repository_around(message.caller.cwd)
        project = repository.identities if repository else []
        left = text_left(text, project, is_buried)
        # A sentence may have been forgotten as it was stored, with its "tomorrow" dated.
        stored = summary_of(left, message.said_at)
        return left if text_left(stored, project, is_buried) == stored else ""


def _may_repeat_the_forgotten(db: Connection, message: Message, memory: StoredMemory) -> bool:
    if message.role == "assistant" and conversations.still_knows(db, message.caller.session or ""):
        return True
    return not message.is_said_anew and tombstones.is_forgotten(db, memory.text)


def _what_is_new(db: Connection, message: Message, reply: str) -> str:
    turn = turns.turn_for_reply(db, message.caller)
    if turn.sealed or (not message.speaker and admits_ignorance(reply)):
        return ""
    if turns.has_a_secret_in_context(db, turn.session, compacted_at(db, turn.session)):
        return ""
    prompt, saved = rows.by_uid(db, turn.captured_uid), turns.saved_in(db, turn)
    if saved and not prompt and turns.only_acknowledges(reply, saved):
        return ""
    is_routine = not prompt or (prompt.only_asks and is_routine_order(prompt.text))
    known = recently_shown_texts(db, turn.session)
    if is_routine and not message.speaker and only_reports_done(reply) and not finishes_a_plan(reply, known):
        return ""
    joined = prompt if prompt and _joins(turn, prompt, message.said_at or time.time()) else None
    if prompt and prompt.only_asks and not message.speaker and answers_from(prompt.text, reply, known):
        return ""
    known += [memory.text for memory in [*saved, rows.by_uid(db, turn.repeated_uid)] if memory]
    similar = [
        memory
        for memory in similar_memories(db, reply[:SOUGHT_CHARS])
        if not memory.only_asks and not memory.speaker and not (joined and memory.uid == joined.uid)
    ]
    stored = [memory.text for memory in similar]
    if joined and joined.only_asks and answers_anew(joined.text, reply, known, stored):
        return reply
    # Of a long reply only the summary was kept, and the rest must not pass for news when it comes again.
    if len(reply) > SUMMARY_CHARS and not without_restated(summarise(reply), known, stored):
        return ""
    return without_restated(reply, known, stored) if known or stored else reply


def _joins(turn: Turn, prompt: StoredMemory, replied_at: float) -> bool:
    is_waiting = not turn.replied and prompt.kind == "captured" and not prompt.reply
    return is_waiting and abs(replied_at - prompt.time) <= EPISODE_SECONDS


def _drafted(message: Message, text: str) -> StoredMemory:
    memory = draft("captured", summary_of(text, message.said_at), message.said_at)
    if message.speaker:
        memory.speaker = (
            mask_secrets(accepted(message.speaker, say("input.speaker"), MAX_TAG_CHARS)).strip() or None
        )
    if message.role == "user":
        # Like a question, a routine order is worth only what its reply brings.
        memory.prompt_states = not (
            is_only_question(text) or (not message.speaker and is_routine_order(text))
        )
        memory.set_halves(memory.text, None)
    else:
        memory.set_halves(None, memory.text)
    categorise(memory)
    return memory


def _admitted(db: Connection, message: Message, turn: Turn, memory: StoredMemory) -> StoredMemory:
    place(db, memory, message.caller, repository_around(message.caller.cwd))
    return admit(db, memory, same_turn=turn.saved_uids.split(), is_dated=not message.is_live).memory


def _keep_prompt(db: Connection, message: Message, turn: Turn, memory: StoredMemory) -> str:
    tombstones.lift(db, memory)
    is_retraction = len(memory.text) <= ELLIPTICAL_CHARS and amendments.is_retraction(memory.text)
    just_said = rows.current(db, 1, session=turn.session, speaker=memory.speaker) if is_retraction else []
    stored = _admitted(db, message, turn, memory)
    for earlier in just_said:
        if earlier.uid != stored.uid and abs(memory.time - earlier.time) <= EPISODE_SECONDS:
            links.link(db, earlier, stored)
    if turn.sealed:  # it is apart from what the turn forgets, and must not go with that
        return stored.uid
    # A question asked again is still waiting for its answer, so this turn's reply may join it.
    if stored is memory or stored.only_asks:
        turn.captured_uid = stored.uid
    else:
        turn.repeated_uid = stored.uid
    return stored.uid


def _keep_rules(db: Connection, message: Message, turn: Turn, prompt: str) -> str | None:
    """No agent has saved anything in this turn, so only the unmistakable becomes a rule. Returns the last one's id."""
    uid = None
    for sentence in rules.unmistakable_rules(prompt):
        rule = draft("captured", sentence, message.said_at)
        rule.prompt, rule.prompt_states = sentence, True
        place(db, rule, message.caller, repository_around(message.caller.cwd))
        rule.set_origins([structs.replace(rule.origins[0], position=None)])
        if known := next((r for r in rules.rules_for(db, rule.project_key) if r.text == sentence), None):
            known.set_origins([*known.origins, *rule.origins])
            rule = known
        else:
            rule.uid = rows.new_uid(db)
            categorise(rule)
            rules.make_standing(db, rule)
        rows.put(db, rule)
        turn.saved_uids, uid = f"{turn.saved_uids} {rule.uid}".strip(), rule.uid
    return uid


def _keep_reply(db: Connection, message: Message, turn: Turn, reply: StoredMemory | None) -> str | None:
    prompt = None if turn.replied else rows.by_uid(db, turn.captured_uid)
    if reply is None:
        if prompt and prompt.only_asks and not prompt.speaker and not prompt.pinned:
            rows.delete(db, [prompt])  # the answer was already known
        return None
    if prompt is None or not _joins(turn, prompt, reply.time):
        return _admitted(db, message, turn, reply).uid
    prompt.set_halves(*summarise_turn(prompt.text, reply.text))
    categorise(prompt)
    rows.put(db, prompt)
    return prompt.uid
