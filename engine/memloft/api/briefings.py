"""A project's briefing as it would be, whether or not briefings are turned on. Nothing is recorded."""

from dataclasses import replace

from memloft.embeddings.active import ModelState
from memloft.memories import rows
from memloft.memories.memory import Version, versions_of
from memloft.memories.rules import briefed_projects
from memloft.recall.briefing import brief
from memloft.recall.context import Context
from memloft.recall.frame import Frame
from memloft.runtime.engine import Engine
from memloft.search.results import Briefing
from memloft.search.searcher import Situation
from memloft.settings.roles import Caller, Role
from memloft.settings.settings import Settings
from memloft.store.connection import Connection


def memories_only(settings: Settings, caller: Caller) -> Situation:
    """The owner's, for work that needs neither the notes nor a model, and so waits for neither."""
    return Situation(caller, Role.OWNER, settings, [], ModelState())


def preview(db: Connection, settings: Settings, project_key: str | None) -> Briefing:
    outside = Context.read(db, memories_only(settings, Caller()), "")
    frame = Frame(db, replace(outside, project_key=project_key, is_in_a_project=project_key is not None))
    fit = brief(db, frame)
    return Briefing(frame.text, frame.hits, versions_of(fit.left_out), fit.room)


def left_out_beside(engine: Engine, uid: str) -> list[Version]:
    """The rules and pins that do not fit the briefings to which this memory belongs."""
    settings = engine.settings
    with engine.store.read() as db:
        memory = rows.by_uid(db, uid)
        own_key = memory.project_key if memory and not memory.pinned_everywhere else None
        keys = [own_key] if own_key else sorted(briefed_projects(db), key=str)
        return list({left.id: left for key in keys for left in preview(db, settings, key).left_out}.values())
