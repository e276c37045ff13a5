"""One query through the three stages."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec import structs

from memloft.memories.projects import project_key_at
from memloft.memories.rows import is_empty
from memloft.messages import say, worded
from memloft.notes.folders import Folder
from memloft.notes.review import read_reviewed
from memloft.search.candidates import (
    Candidate,
    fetch_candidates,
    keyword_parameters,
    newest_candidates,
    parameters,
)
from memloft.search.evidence import Evidence, weigh
from memloft.search.filter import EVERYTHING, Filter, with_operators
from memloft.search.narrowing import Admitted, Narrowing, Scope, narrow, why_nothing_passes
from memloft.search.plan import Plan, make_plan
from memloft.search.ranking import rank
from memloft.search.results import SearchState
from memloft.settings.levels import Level
from memloft.settings.roles import Caller, Role
from memloft.settings.settings import Settings
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.term_counts import Statistics
from memloft.store.vector_index import MEMORY_FOLDER, count_waiting
from memloft.text.fold import language_of

if TYPE_CHECKING:
    from memloft.embeddings.active import ModelState
    from memloft.embeddings.space import QueryVector, VectorSpace

EMBEDDED_CHARS = 2000


@dataclass(frozen=True)
class Situation:
    """Everything that one request is answered under."""

    caller: Caller
    role: Role
    settings: Settings
    folders: list[Folder]
    model: "ModelState"
    is_for_model: bool = True

    def for_person(self) -> "Situation":
        """For a search whose results a person reads, and no model is sent."""
        return replace(self, is_for_model=False)

    def without_secret_notes(self) -> "Situation":
        return replace(self, settings=structs.replace(self.settings, share_secret_notes=False))

    @property
    def clearance(self) -> Level:
        """The one visibility rule: the strictest level that this request may be given."""
        if self.role is not Role.OWNER:
            return self.role.clearance
        if not self.is_for_model:
            return Level.COMMENT
        return Level.SECRET if self.settings.share_secret_notes else Level.PERSONAL


@dataclass(frozen=True)
class Found:
    plan: Plan
    scope: Scope
    pool: list[Evidence]
    vector: "QueryVector | None"
    values: dict[str, Any]
    state: SearchState
    notes: list[str]
    narrowing: Narrowing
    has_model: bool

    @property
    def matches(self) -> list[Evidence]:
        return [evidence for evidence in self.pool if evidence.score > 0]


def find(store: Store, situation: Situation, query: str, limit: int, wanted: Filter | None = None) -> Found:
    """A search has a filter, if only `EVERYTHING`. Without one the query is a prompt, which holds no operators."""
    is_search = wanted is not None
    query, wanted = with_operators(query, wanted) if wanted else (query, EVERYTHING)
    space, settings, cwd = situation.model.space, situation.settings, situation.caller.cwd
    vector = situation.model.embed(query[:EMBEDDED_CHARS]) if query.strip() else None
    folder_ids = tuple(folder.id for folder in situation.folders)
    with read_reviewed(store) as db:
        statistics = Statistics(db, situation.clearance is Level.PUBLIC)
        plan = make_plan(statistics, query, settings, datetime.now(), with_phrases=is_search)
        every_folder = {row[0] for row in db.execute("SELECT id FROM note_folders")}
        scope = Scope(situation.clearance, folder_ids, every_folder <= set(folder_ids))
        narrowing = narrow(db, scope, wanted, cwd)
        values = parameters(plan, scope, narrowing, settings.search, space, vector, limit)
        if space and vector:
            values |= _nearest(db, space, vector, plan, scope, narrowing, values["survivors"])
        if plan.weights:
            candidates = _candidates(db, plan, narrowing, values, limit)
            pool = rank(
                plan, candidates, settings, space, situation.caller.project_key or project_key_at(db, cwd)
            )
        else:
            pool = _listed(plan, newest_candidates(db, values, limit)) if wanted.selects else []
        if not plan.weights and not wanted.selects:
            state: SearchState = "empty-query"
            notes = [say("search.empty_query")]
        else:
            state, notes = _outcome(db, situation, scope, bool(pool and pool[0].score))
            if state != "ok" and (wanted.selects or wanted.without):
                causes = why_nothing_passes(db, scope, wanted, cwd) if narrowing.is_empty else []
                others = [note for note in notes if getattr(note, "code", None) != "search.no_match"]
                notes = [*(causes or [say("filter.no_match")]), *others]
    notes = [worded(note, language_of(plan.text)) for note in notes]
    return Found(
        plan, scope, pool, vector, values, state, notes, narrowing, bool(space and not space.is_hashed)
    )


def _nearest(
    db: Connection,
    space: "VectorSpace",
    vector: "QueryVector",
    plan: Plan,
    scope: Scope,
    narrowing: Narrowing,
    survivors: int,
) -> dict[str, str]:
    """The survivors of each kind for which the bits in memory stand in for vec0's scan."""

    def among(folder_ids: Sequence[int], admitted: Admitted | None) -> str:
        folder_ids = () if admitted and not admitted.count else folder_ids
        test = admitted.among if admitted else None
        return json.dumps(
            space.bit_cache.nearest(db, folder_ids, vector.bits, scope.clearance, survivors, test)
        )

    nearest = {}
    # vec0 settles a tie by where the rows lie, which depends on the hidden rows between them.
    is_guest = scope.clearance is Level.PUBLIC
    kept = space.bit_cache.kinds_worth_keeping(plan.sizes)
    if is_guest or narrowing.notes or "notes" in kept:
        nearest["nearest"] = among(scope.folder_ids, narrowing.notes)
    if narrowing.memories or "memories" in kept:
        nearest["nearest_memories"] = among([MEMORY_FOLDER], narrowing.memories)
    return nearest


def _candidates(
    db: Connection, plan: Plan, narrowing: Narrowing, values: dict[str, Any], limit: int
) -> list[Candidate]:
    """The terms that the budgets chose may all lie outside the filter. Then the others are looked up too."""
    candidates = fetch_candidates(db, values)
    is_narrowed = any(admitted and admitted.count for admitted in narrowing)
    if is_narrowed and sum("keyword" in candidate.arms for candidate in candidates) < limit:
        every_term = keyword_parameters(plan, narrowing, math.inf)
        if not every_term.items() <= values.items():
            values |= every_term
            return fetch_candidates(db, values)
    return candidates


def _listed(plan: Plan, newest_first: list[Candidate]) -> list[Evidence]:
    return [
        replace(weigh(plan, candidate), score=1 / place, boosts=[say("reason.newest")])
        for place, candidate in enumerate(newest_first, 1)
    ]


def _outcome(
    db: Connection, situation: Situation, scope: Scope, has_hits: bool
) -> tuple[SearchState, list[str]]:
    if situation.role is not Role.OWNER:  # who hears nothing of folders, models or how much there is
        return "ok" if has_hits else "restricted", [say("search.restricted")]
    notes = _shortcomings(db, situation, scope)
    if has_hits:
        return "ok", notes
    if any(folder.state == "indexing" for folder in situation.folders):
        return "indexing", notes
    elsewhere = [] if scope.is_every_folder else [say("search.other_folders")]
    if _holds_anything(db, scope):
        return "no-match", [say("search.no_match"), *notes, *elsewhere]
    folders = [folder.path for folder in situation.folders]
    return "empty-index", [
        say("search.empty_folders", folders=folders) if folders else say("search.empty_index"),
        *notes,
        *elsewhere,
    ]


def _holds_anything(db: Connection, scope: Scope) -> bool:
    return not is_empty(db) or any(
        db.execute("SELECT 1 FROM note_chunks WHERE folder_id = ?", (folder,)).fetchone()
        for folder in scope.folder_ids
    )


def _shortcomings(db: Connection, situation: Situation, scope: Scope) -> list[str]:
    notes = []
    if any(folder.state == "indexing" for folder in situation.folders):
        notes.append(say("search.indexing"))
    if offline := [folder.path for folder in situation.folders if folder.state == "offline"]:
        notes.append(say("search.offline", folders=offline))
    space, problem = situation.model.space, situation.model.problem
    if problem:
        notes.append(say("search.model_broken", problem=problem))
    elif space is None:
        notes.append(say("search.model_loading"))
    elif not space.is_hashed and count_waiting(db, space.model_id, [MEMORY_FOLDER, *scope.folder_ids], 1):
        notes.append(say("search.partial"))
    return notes
