"""Search, for any caller."""

from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from memloft.errors import InputError
from memloft.memories.links import amendments_of
from memloft.memories.memory import versions_of
from memloft.memories.projects import project_names
from memloft.runtime.engine import Engine
from memloft.search.candidates import runnable_statement
from memloft.search.evidence import Evidence
from memloft.search.results import Explanation, Hit, Recall, SearchResult, hit_of
from memloft.search.searcher import find
from memloft.settings.roles import Caller, Role
from memloft.store.connection import Connection
from memloft.text.identity import accepted

MAX_LIMIT = 1000


def checked_limit(limit: int) -> int:
    if not 1 <= limit <= MAX_LIMIT:
        raise InputError(f"The limit is {limit}; it must be from 1 to {MAX_LIMIT}.")
    return limit


def _is_bare_question(evidence: Evidence) -> bool:
    memory = evidence.candidate.memory
    return bool(memory and memory.only_asks and not memory.speaker)


def search(
    engine: Engine,
    caller: Caller,
    query: str,
    limit: int,
    *,
    every_folder: bool = False,
    wait: float | None = None,
    for_model: bool = False,
    memories_only: bool = False,
) -> SearchResult:
    """What is searched `for_model` stays in its context, so it is logged and not recalled again."""
    query, limit = accepted(query, "query"), checked_limit(limit)
    situation = engine.situation(caller, every_folder=every_folder, wait=wait)
    if not for_model:
        situation = situation.for_person()
    if memories_only:
        situation = replace(situation, folders=[])
    found = find(engine.store, situation, query, limit)
    # Or the model's best match would be the very prompt that it is answering.
    shown = [evidence for evidence in found.matches if not (for_model and _is_bare_question(evidence))][
        :limit
    ]
    notes = [engine.behind] if engine.behind else []
    if caller.session is not None and shown:
        whole, shown = shown, engine.recall_log.record_search(situation, found, shown)
        if len(shown) < len(whole):
            notes.append("Secret notes are left out until the store can be written to again.")
    notes = [*found.notes, *(notes if situation.role is Role.OWNER else ())]
    if any(evidence.candidate.memory for evidence in shown):
        with engine.store.read() as db:
            names = project_names(db)
            hits = [_with_amendments(db, evidence, names) for evidence in shown]
    else:
        hits = [hit_of(evidence) for evidence in shown]
    return SearchResult(hits, found.state, notes)


def _with_amendments(db: Connection, evidence: Evidence, names: Mapping[str | None, str]) -> Hit:
    if (memory := evidence.candidate.memory) is None:
        return hit_of(evidence)
    later = versions_of(amendments_of(db, memory))
    return structs.replace(hit_of(evidence), project=names.get(memory.project_key), amended_by=later)


def search_statement(engine: Engine, caller: Caller, query: str, limit: int, every_folder: bool) -> str:
    situation = engine.situation(caller, every_folder=every_folder).for_person()
    return runnable_statement(
        find(engine.store, situation, accepted(query, "query"), checked_limit(limit)).values
    )


def recall(engine: Engine, caller: Caller, prompt: str, *, wait: float | None = None) -> Recall:
    from memloft.recall.recall import recall

    prompt = accepted(prompt, "prompt")
    if not engine.settings.recall.enabled:
        return Recall("", [])
    return recall(engine.store, engine.recall_log, engine.situation(caller, wait=wait), prompt)


def would_recall(engine: Engine, prompt: str) -> list[Hit]:
    from memloft.recall import explanation

    return explanation.would_recall(engine.store, engine.situation(Caller()), accepted(prompt, "prompt"))


def explain(
    engine: Engine, caller: Caller, query: str, limit: int, *, every_folder: bool = False
) -> Explanation:
    from memloft.recall import explanation

    query, limit = accepted(query, "query"), checked_limit(limit)
    return explanation.explain(
        engine.store, engine.situation(caller, every_folder=every_folder), query, limit
    )
