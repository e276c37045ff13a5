"""Keep a fact because someone asked to."""

from typing import Literal

from msgspec import Struct

from memloft.errors import InputError
from memloft.memories import prompt_marks, rows, tombstones, turns
from memloft.memories.conversations import why_nothing_is_kept
from memloft.memories.draft import categorise, draft, is_about_the_user, place, safe_tags, safe_text
from memloft.memories.eviction import evict_talk, require_room_for_a_save
from memloft.memories.memory import Fact, StoredMemory, Version, versions_of
from memloft.memories.projects import ALL_PROJECTS, chosen_project_key, project_names
from memloft.memories.repository import repository_around
from memloft.memories.revision.admission import Outcome, admit
from memloft.memories.revision.statement import read_statement
from memloft.memories.rules import make_standing
from memloft.memories.turns import Turn
from memloft.messages import say
from memloft.settings.roles import Caller, Role
from memloft.settings.settings import Settings
from memloft.store.connection import Connection
from memloft.store.database import Store


class Saved(Struct, frozen=True, rename="camel"):
    id: str
    outcome: Outcome
    category: str
    text: str
    """As stored, with any secret masked."""
    replaced: list[Version]
    may_conflict: list[Version]
    project: str | None
    """None if it holds for all projects."""
    rule: Literal["standing", "suggested"] | None
    left_out: list[Version] = []
    """For a rule: the rules and pins that do not fit a briefing that has it."""


def save(store: Store, settings: Settings, caller: Caller, role: Role, fact: Fact) -> Saved:
    text, tags = safe_text(fact.text), safe_tags(fact.tags)
    with store.read() as db:
        memory = draft("saved", prompt_marks.without_known_secrets(db, caller.parent or caller.session, text))
    memory.tags = tags
    categorise(memory)
    repository = repository_around(caller.cwd)
    with store.write() as db:
        if (caller.session is not None or role is not Role.OWNER) and (
            reason := why_nothing_is_kept(db, caller, role, settings)
        ):
            raise InputError(say("memories.not_saved", reason=reason))
        require_room_for_a_save(db, settings.memory.max_count)
        named = rows.current_version(db, rows.find(db, fact.replaces)) if fact.replaces else None
        place(db, memory, caller, repository)
        _choose_project(db, memory, fact, named)
        turn = turns.turn_in_progress(db, caller, memory.text) if caller.session is not None else None
        if fact.rule or (named and named.rule == "standing"):
            make_standing(db, memory)
            if fact.is_from_a_model and not turns.quotes_the_user(db, caller, memory.text):
                memory.rule, memory.rule_rank = "suggested", None
                named = (
                    None if named and named.rule == "standing" else named
                )  # only the user's words replace it
        tombstones.lift(db, memory)
        admitted = admit(
            db,
            memory,
            named,
            may_replace=lambda old: not fact.is_from_a_model or _prompt_changed(db, turn, old, memory),
            same_turn=[turn.captured_uid] if turn else [],
        )
        memory, is_a_rule = admitted.memory, memory.rule == "standing"
        if is_a_rule and (memory.blocked or memory.muted):  # it has been dropped before
            make_standing(db, memory)
            rows.put(db, memory)
        if turn:
            turns.note_save(db, turn, memory)
        evict_talk(db, settings.memory.max_count, memory.uid)
        return Saved(
            memory.uid,
            admitted.outcome,
            memory.category,
            memory.text,
            versions_of(admitted.replaced),
            versions_of(admitted.amended),
            project_names(db).get(memory.project_key),
            None if memory.rule == "dismissed" else memory.rule,
        )


def _choose_project(db: Connection, memory: StoredMemory, fact: Fact, old: StoredMemory | None) -> None:
    if fact.rule not in (None, "project", "global"):
        raise InputError(say("memories.bad_rule", rule=fact.rule))
    chosen = ALL_PROJECTS if fact.rule == "global" else fact.project
    if fact.rule == "project" and chosen is None:
        memory.project_is_manual = True
    elif chosen is not None:
        memory.project_key, memory.project_is_manual = chosen_project_key(db, chosen), True
    elif old:
        memory.project_key, memory.project_is_manual = old.project_key, old.project_is_manual
    elif is_about_the_user(memory):
        memory.project_key = None


def _prompt_changed(db: Connection, turn: Turn | None, old: StoredMemory, new: StoredMemory) -> bool:
    """Whether the user's own words in this turn gave the new value, and spoke of the same thing."""
    if turn is None:
        return False
    was, now = read_statement(old.text), read_statement(new.text)
    # In "the port isn't 8080, it's 9090" the subject is named under a negation. The value must not be.
    stated = {
        token.key
        for token in now.claim
        if prompt_marks.was_stated(
            db,
            turn.word_marks,
            token.word,
            or_denied=bool(now.negated) or (token.key in was.claim_keys and not was.negated),
        )
    }
    if "not" in was.claim_keys - now.claim_keys:
        return stated == now.claim_keys
    value = now.claim_keys - was.claim_keys
    return value <= stated and (bool(stated - value) or is_about_the_user(old))
