"""`Memloft.conversation`: everything whose answer depends on who is asking, in which project and turn."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Literal, Unpack

from msgspec import Struct, structs

from memloft.errors import InputError, StoreError
from memloft.memories.conversations import recalled_in, set_capture, why_nothing_is_kept
from memloft.memories.links import amendments_of
from memloft.memories.memory import Fact, versions_of
from memloft.memories.projects import project_named, project_names
from memloft.messages import say
from memloft.notes.review import read_reviewed
from memloft.runtime.engine import Engine
from memloft.search.candidates import runnable_statement
from memloft.search.evidence import Evidence
from memloft.search.filter import Filter, Filters
from memloft.search.passages import whole_answers
from memloft.search.results import Briefing, Explanation, Hit, Recall, SearchResult, hit_of
from memloft.search.searcher import Situation, find
from memloft.settings.roles import Caller, Role
from memloft.store.connection import Connection
from memloft.text.identity import accepted
from memloft.text.times import to_seconds

if TYPE_CHECKING:
    from memloft.api.excerpts import Excerpt, Reader
    from memloft.api.links import Links
    from memloft.api.timeline import Exchange, Passage, Timeline
    from memloft.forgetting.forget import Forgot
    from memloft.memories.save import Saved

MAX_LIMIT = 1000
RECALLS_SHOWN = 10


class Recalled(Struct, frozen=True):
    """A note has a place, which is its path and line. A memory has an id and a text."""

    place: str | None
    id: str | None
    text: str | None


class ConversationState(Struct, frozen=True, rename="camel"):
    why_nothing_is_kept: str | None
    recalled: list[Recalled]
    """The latest first. Only the owner is told."""


class LatestTurn(Struct, frozen=True):
    name: str | None
    agent: str | None
    has_prompt: bool
    """A save or a search outside any turn begins one without."""


class Conversation:
    """It holds nothing but who is asking, so make one for each turn."""

    def __init__(self, engine: Engine, caller: Caller, wait: float | None = None) -> None:
        self._engine = engine
        self._caller = caller
        self._wait = wait

    @property
    def role(self) -> Role:
        """It compares equal to "owner", "guest", "group" or "unknown"."""
        return self._engine.roles.of(self._caller, self._engine.settings)

    @property
    def cwd(self) -> str | None:
        return self._caller.cwd

    def recall(self, prompt: str, *, fits: Callable[[str], bool] | None = None) -> Recall:
        """What a model should be shown with this prompt, which is often nothing. Less is chosen until it `fits`."""
        from memloft.recall.recall import recall

        self._require_session()
        engine, prompt = self._engine, accepted(prompt, say("input.prompt"))
        if not engine.settings.recall.enabled:
            return Recall("", [])
        situation = engine.situation(self._caller, engine.get_current(wait=self._wait))
        return recall(engine.store, engine.recall_log, situation, prompt, fits)

    def briefing(self, *, fits: Callable[[str], bool] | None = None) -> Briefing:
        """The rules, pins and last turn that open a conversation here, for a host that asks before the first prompt."""
        from memloft.recall.recall import briefing

        engine = self._engine
        situation = engine.situation(self._caller, engine.get_current(wait=0))
        if not situation.settings.recall.enabled:
            return Briefing("", [], [], 0)
        return briefing(engine.store, engine.recall_log, situation, fits)

    def retract(self, id: int) -> None:
        """The recall with this id never reached the model, so its hits may be recalled again."""
        self._engine.recall_log.retract(id)

    def compacted(self, time: str | datetime | None = None) -> None:
        """The host has shortened the conversation, so what it was shown or said may be recalled again."""
        self._engine.recall_log.compacted(self._require_session(), None if time is None else to_seconds(time))

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        all_folders: bool = False,
        for_model: bool = False,
        **filters: Unpack[Filters],
    ) -> SearchResult:
        """What is searched `for_model` stays in its context, so it is logged and not recalled again."""
        engine, query, limit = self._engine, accepted(query, say("input.query")), _checked(limit)
        wanted = Filter.of(**filters)
        current = engine.get_current(every_folder=all_folders, wait=self._wait)
        situation = engine.situation(self._caller, current)
        if not for_model:
            situation = situation.for_person()
        with read_reviewed(engine.store) as db:
            found = find(engine.store, situation, query, limit, wanted)
            # A model's best match would otherwise be the very prompt that it is answering.
            matches = [e for e in found.matches if not (for_model and _is_bare_question(e))]
            shown = whole_answers(db, found, matches, limit)
        notes = [current.behind] if current.behind else []
        if self._caller.session is not None and shown:
            whole, shown = shown, engine.recall_log.record_search(situation, found, shown)
            if len(shown) < len(whole):
                notes.append(say("api.secrets_left_out"))
        notes = [*found.notes, *(notes if situation.role is Role.OWNER else ())]
        hits = self._hits(shown)
        return SearchResult(self._masked(hits, shown, situation) if for_model else hits, found.state, notes)

    def search_sql(
        self, query: str, *, limit: int = 10, all_folders: bool = False, **filters: Unpack[Filters]
    ) -> str:
        """The statement that picks a search's candidates, which `Memloft.sql` can run."""
        situation = self._current_situation(all_folders).for_person()
        query, limit = accepted(query, say("input.query")), _checked(limit)
        found = find(self._engine.store, situation, query, limit, Filter.of(**filters))
        return runnable_statement(found.values)

    def explain(
        self,
        query: str,
        *,
        limit: int = 10,
        all_folders: bool = False,
        asked_in: str | None = None,
        **filters: Unpack[Filters],
    ) -> Explanation:
        """How each candidate scored, and what decides whether it is recalled. Nothing is recorded.

        `asked_in` names a project that stands in for the conversation's own.
        """
        from memloft.recall.explanation import explain

        query, limit = accepted(query, say("input.query")), _checked(limit)
        situation = self._current_situation(all_folders)
        if asked_in is not None:
            self.require_owner(say("action.read_memories"))
            with self._engine.store.read() as db:
                caller = replace(self._caller, project_key=project_named(db, asked_in).key)
            situation = replace(situation, caller=caller)
        return explain(self._engine.store, situation, query, limit, Filter.of(**filters))

    def read(
        self,
        path: str,
        *,
        heading: str | None = None,
        line: int | None = None,
        around: int | None = None,
        for_model: bool = True,
        all_folders: bool = False,
    ) -> "Excerpt":
        """A note by its path, name or `[[link]]`: whole, one section, or the lines on either side of `line`."""
        return self._reader(for_model, all_folders).read(path, heading, line, around)

    def links(self, path: str, *, for_model: bool = True, all_folders: bool = False) -> "Links":
        """A note's links, backlinks and related notes. It is named as for `read`."""
        from memloft.api.links import links_of

        return links_of(self._reader(for_model, all_folders), path)

    def timeline(
        self,
        period: str | None = None,
        *,
        project: str | None = None,
        limit: int = 100,
        for_model: bool = False,
    ) -> "Timeline":
        """The turns and daily notes of a period such as "yesterday" or 2026-03-05, or else the latest turns.

        `project` is a name or a folder. Without it, a period covers every project, and the latest turns are
        those of this conversation's project. "*" is always every project.
        """
        from memloft.api.timeline import timeline

        self.require_owner(say("action.read_memories"))
        return timeline(self._engine, self._caller, period, project, _checked(limit), for_model)

    def read_memory(self, id: str, *, around: int = 2, for_model: bool = False) -> "Passage":
        """A memory with what may amend it, and this many turns on either side."""
        from memloft.api.timeline import read_memory

        self.require_owner(say("action.read_memories"))
        return read_memory(self._engine, self._caller, id, around, for_model)

    def turns(self) -> "list[Exchange]":
        """What was kept of each of this conversation's turns, and what was recalled into it. Oldest first."""
        from memloft.api.timeline import exchanges

        self.require_owner(say("action.read_memories"))
        return exchanges(self._engine, self._require_session())

    def save(
        self,
        text: str,
        *,
        tags: Iterable[str] = (),
        replaces: str | None = None,
        project: str | None = None,
        rule: Literal["project", "global"] | None = None,
        from_model: bool = False,
    ) -> "Saved":
        """Returns once the memory is on disk. `project` is a name, a folder, or "*" for all projects."""
        from memloft.api.briefings import left_out_beside
        from memloft.memories.save import save

        engine, fact = self._engine, Fact(text, tags, replaces, project, rule, from_model)
        saved = save(engine.store, engine.settings, self._caller, self.role, fact)
        self._after_keeping(saved.id)
        if saved.rule != "standing":
            return saved
        return structs.replace(saved, left_out=left_out_beside(engine, saved.id))

    def capture(
        self,
        text: str,
        *,
        role: Literal["user", "assistant"],
        time: str | datetime | None = None,
        speaker: str | None = None,
    ) -> str | None:
        """Offer one message. Returns the id of the memory that holds it, if any does."""
        from memloft.memories.capture.capture import Message, capture

        self._require_session()
        engine = self._engine
        message = Message(self._caller, role, text, None if time is None else to_seconds(time), speaker)
        with nullcontext() if self._wait is None else engine.store.waiting_at_most(self._wait):
            try:
                uid = capture(engine.store, engine.settings, self.role, message)
            except StoreError as error:
                engine.failed_captures.add(hash(message), error)
                raise
            engine.failed_captures.discard(hash(message))
            self._after_keeping(uid)
        return uid

    def forget(self, id: str | Iterable[str], *, dry_run: bool = False) -> "Forgot":
        """Remove one memory or several, and the same words in other turns, from the store and its backups."""
        from memloft.forgetting.forget import forget_memories

        self.require_owner()
        ids = [id] if isinstance(id, str) else list(id)
        return forget_memories(self._engine.store, ids, self._caller, dry_run=dry_run)

    def set_capture(self, on: bool) -> None:
        """Whether anything more is kept from this conversation. Recall goes on either way."""
        self.require_owner()
        with self._engine.store.write() as db:
            set_capture(db, self._caller.parent or self._require_session(), on)

    def state(self) -> ConversationState:
        caller, role = self._caller, self.role
        session = caller.parent or caller.session or ""
        with self._engine.store.read() as db:
            reason = why_nothing_is_kept(db, caller, role, self._engine.settings)
            recalled = recalled_in(db, session, RECALLS_SHOWN) if role is Role.OWNER else []
        return ConversationState(reason, [Recalled(*row) for row in recalled])

    def latest_turn(self) -> LatestTurn | None:
        """For a host whose processes are too short-lived to remember it."""
        from memloft.memories.turns import latest_turn

        with self._engine.store.read() as db:
            turn = latest_turn(db, replace(self._caller, turn=None))
        return LatestTurn(turn.name, turn.agent, bool(turn.prompted or turn.prompt_hash)) if turn else None

    def announce_call(self, arguments: object) -> None:
        """Its model is about to call a tool with these arguments, by which `Memloft.claim_call` will know it."""
        from memloft.memories.announced_calls import announce

        self._require_session()
        self.require_owner()
        with self._engine.store.write(durable=False) as db:
            announce(db, self._caller, arguments)

    def require_owner(self, to: str = "") -> None:
        """Call it before doing for a conversation what `Memloft` does for the owner."""
        if self.role is not Role.OWNER:
            raise InputError(say("api.owner_only", action=to or say("action.change_memories")))

    def _require_session(self) -> str:
        if self._caller.session is None:
            raise InputError(say("api.session_needed"))
        return self._caller.session

    def _current_situation(self, all_folders: bool = False) -> Situation:
        current = self._engine.get_current(every_folder=all_folders, wait=self._wait)
        return self._engine.situation(self._caller, current)

    def _reader(self, for_model: bool, all_folders: bool) -> "Reader":
        from memloft.api.excerpts import Reader

        engine, situation = self._engine, self._current_situation(all_folders)
        return Reader(engine.store, engine.recall_log, situation if for_model else situation.for_person())

    def _hits(self, shown: list[Evidence]) -> list[Hit]:
        if not any(evidence.candidate.memory for evidence in shown):
            return [hit_of(evidence) for evidence in shown]
        with self._engine.store.read() as db:
            names = project_names(db)
            return [_with_amendments(db, evidence, names) for evidence in shown]

    def _masked(self, hits: list[Hit], shown: list[Evidence], situation: Situation) -> list[Hit]:
        from memloft.search.note_secrets import without_note_secrets

        with self._engine.store.read() as db:
            texts = [without_note_secrets(db, evidence.candidate, situation.clearance) for evidence in shown]
        return [
            hit if text == hit.text else structs.replace(hit, text=text, highlights=[])
            for hit, text in zip(hits, texts, strict=True)
        ]

    def _after_keeping(self, uid: str | None) -> None:
        """The memory itself is stored, so a failure here has not failed the write. The next one tries again."""
        engine = self._engine
        with suppress(StoreError):
            if uid:
                engine.backup_schedule.back_up_and_evict(engine.settings.memory.max_count, uid)
            engine.embed_new_memories()


def _checked(limit: int) -> int:
    if not 1 <= limit <= MAX_LIMIT:
        raise InputError(say("api.bad_limit", limit=limit, most=MAX_LIMIT))
    return limit


def _is_bare_question(evidence: Evidence) -> bool:
    memory = evidence.candidate.memory
    return bool(memory and memory.only_asks and not memory.speaker)


def _with_amendments(db: Connection, evidence: Evidence, names: Mapping[str | None, str]) -> Hit:
    if (memory := evidence.candidate.memory) is None:
        return hit_of(evidence)
    later = versions_of(amendments_of(db, memory))
    return structs.replace(hit_of(evidence), project=names.get(memory.project_key), amended_by=later)
