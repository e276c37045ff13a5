"""One query through the three stages."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec import structs

from memloft.memories.projects import project_key_at
from memloft.memories.rows import is_empty
from memloft.messages import say, worded
from memloft.notes.folders import Folder
from memloft.notes.review import read_reviewed
from memloft.search.candidates import Scope, fetch_candidates, parameters
from memloft.search.evidence import Evidence
from memloft.search.plan import Plan, make_plan
from memloft.search.ranking import rank
from memloft.search.results import SearchState
from memloft.settings.levels import Level
from memloft.settings.roles import Caller, Role
from memloft.settings.settings import Settings
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.keyword_index import Statistics
from memloft.store.vector_index import MEMORY_FOLDER, count_waiting
from memloft.text.fold import language_of

if TYPE_CHECKING:
    from memloft.embeddings.active import ModelState
    from memloft.embeddings.space import QueryVector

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

    @property
    def matches(self) -> list[Evidence]:
        return [evidence for evidence in self.pool if evidence.score > 0]


def find(store: Store, situation: Situation, query: str, limit: int) -> Found:
    space, settings, cwd = situation.model.space, situation.settings, situation.caller.cwd
    vector = situation.model.embed(query[:EMBEDDED_CHARS]) if query.strip() else None
    folder_ids = [folder.id for folder in situation.folders]
    public_only = situation.clearance is Level.PUBLIC
    with read_reviewed(store) as db:
        plan = make_plan(Statistics(db, public_only), query, settings, datetime.now())
        every_folder = {row[0] for row in db.execute("SELECT id FROM note_folders")}
        scope = Scope(situation.clearance, folder_ids, every_folder <= set(folder_ids))
        values = parameters(plan, scope, settings.search, space, vector, limit)
        # vec0 settles a tie by where the rows lie, which depends on the hidden rows between them.
        if space and vector and (public_only or space.bit_cache.is_worth_using(plan.sizes["notes"])):
            nearest = space.bit_cache.nearest(
                db, folder_ids, vector.bits, scope.clearance, values["survivors"]
            )
            values["nearest"] = json.dumps(nearest)
        candidates = fetch_candidates(db, values) if plan.weights else []
        pool = rank(plan, candidates, settings, space, project_key_at(db, cwd))
        has_hits = bool(pool and pool[0].score)
        state, notes = _outcome(db, situation, scope, plan, has_hits)
    return Found(
        plan, scope, pool, vector, values, state, [worded(note, language_of(plan.text)) for note in notes]
    )


def _outcome(
    db: Connection, situation: Situation, scope: Scope, plan: Plan, has_hits: bool
) -> tuple[SearchState, list[str]]:
    if not plan.weights:
        return "empty-query", [say("search.empty_query")]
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
