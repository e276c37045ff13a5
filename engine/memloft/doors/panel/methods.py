"""The protocol methods that the panel adds. They change with the page, and are not part of the stable protocol."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec import structs

from memloft.api import keeping, searching
from memloft.api.backups import Backups
from memloft.api.memories import Memories
from memloft.api.notes import Notes
from memloft.api.status import take_status
from memloft.doors.panel import browsing, insight
from memloft.doors.panel.files import HEADERS, page_files
from memloft.doors.rpc.methods import MemoryId, Name, Params, method
from memloft.errors import InputError
from memloft.runtime.engine import Engine
from memloft.settings.roles import Role

if TYPE_CHECKING:
    from memloft.doors.panel.desk import Desk

PANEL_METHODS: set[str] = set()
TESTED_CANDIDATES = 12
# The page has no use for the rest, some of which name files that the engine would then read or write.
PanelSetting = Literal[
    "memory.capture", "memory.excludeProjects", "recall.enabled", "recall.mode", "recall.eagerness"
]


def panel_method(function: Callable[[Engine, Any], object]) -> Callable[[Engine, Any], object]:
    @wraps(function)
    def for_the_owner(engine: Engine, params: Params) -> object:
        if engine.role_of(params.caller) is not Role.OWNER:
            raise InputError("Only the owner may use the panel.")
        return function(engine, params)

    PANEL_METHODS.add(function.__name__)
    return method(for_the_owner)


def _desk(engine: Engine) -> "Desk":
    from memloft.doors.panel.desk import desk_of

    return desk_of(engine)


@panel_method
def panel_files(engine: Engine, params: Params) -> object:
    return {"files": page_files(), "headers": HEADERS}


class Ticket(Params, kw_only=True):
    id: Name


@panel_method
def panel_job(engine: Engine, params: Ticket) -> object:
    return _desk(engine).poll(params.id)


# Looking


class Search(Params, kw_only=True):
    query: str = ""


class Listing(Search, kw_only=True):
    category: Name | None = None
    after: browsing.Cursor | None = None


@panel_method
def panel_list(engine: Engine, params: Listing) -> object:
    return browsing.page(engine, params.query, params.category, params.after)


@panel_method
def panel_matches(engine: Engine, params: Search) -> object:
    return browsing.matching_ids(engine, params.query)


@panel_method
def panel_notes(engine: Engine, params: Search) -> object:
    return browsing.matching_notes(engine, params.query)


@panel_method
def panel_graph(engine: Engine, params: Params) -> object:
    from memloft.doors.panel.graph import take_graph  # with numpy

    return _desk(engine).start(lambda: take_graph(engine))


@panel_method
def panel_show(engine: Engine, params: MemoryId) -> object:
    return Memories(engine).show(params.id)


@panel_method
def panel_explain(engine: Engine, params: Search) -> object:
    explanation = searching.explain(engine, params.caller, params.query, TESTED_CANDIDATES, every_folder=True)
    return structs.replace(explanation, sql="")


@panel_method
def panel_recalls(engine: Engine, params: Params) -> object:
    return insight.latest_recalls(engine)


@panel_method
def panel_quality(engine: Engine, params: Params) -> object:
    return insight.quality(engine)


@panel_method
def panel_state(engine: Engine, params: Params) -> object:
    return {"status": take_status(engine), "settings": {entry.key: entry for entry in engine.config.list()}}


@panel_method
def panel_projects(engine: Engine, params: Params) -> object:
    return browsing.project_names(engine)


# Correcting


class Edit(MemoryId, kw_only=True):
    text: str | None = None
    tags: list[str] | None = None
    category: Name | None = None


@panel_method
def panel_edit(engine: Engine, params: Edit) -> object:
    return Memories(engine).edit(params.id, text=params.text, tags=params.tags, category=params.category)


class Switch(MemoryId, kw_only=True):
    on: bool


@panel_method
def panel_pin(engine: Engine, params: Switch) -> object:
    return Memories(engine).pin(params.id, params.on)


@panel_method
def panel_block(engine: Engine, params: Switch) -> object:
    return Memories(engine).block(params.id, params.on)


class Feedback(MemoryId, kw_only=True):
    verdict: Literal["useful", "useless"]


@panel_method
def panel_feedback(engine: Engine, params: Feedback) -> object:
    return Memories(engine).feedback(params.id, params.verdict)


@panel_method
def panel_revert(engine: Engine, params: MemoryId) -> object:
    return Memories(engine).revert(params.id)


@panel_method
def panel_forget(engine: Engine, params: MemoryId) -> object:
    return _desk(engine).start(lambda: keeping.forget(engine, params.caller, params.id))


@panel_method
def panel_clear(engine: Engine, params: Params) -> object:
    return _desk(engine).start(Memories(engine).clear)


# Settings


class Setting(Params, kw_only=True):
    key: PanelSetting
    value: Any


@panel_method
def panel_set(engine: Engine, params: Setting) -> object:
    engine.config.set(params.key, params.value)
    return {}


class ModelChoice(Params, kw_only=True):
    name: Name | None


@panel_method
def panel_use_model(engine: Engine, params: ModelChoice) -> object:
    from memloft.api.models import Models

    models, name = Models(engine), params.name
    return _desk(engine).start(lambda: models.use(name) if name else models.off())


class Folder(Params, kw_only=True):
    path: Name


@panel_method
def panel_add_folder(engine: Engine, params: Folder) -> object:
    if not (params.path.startswith("~") or Path(params.path).is_absolute()):  # a page has no current folder
        raise InputError("Give the folder's whole path, such as ~/notes.")
    return _desk(engine).start(lambda: Notes(engine).add(params.path))


@panel_method
def panel_remove_folder(engine: Engine, params: Folder) -> object:
    return _desk(engine).start(lambda: Notes(engine).remove(params.path))


# Data safety


@panel_method
def panel_back_up(engine: Engine, params: Params) -> object:
    return _desk(engine).start(Backups(engine).create)


@panel_method
def panel_verify(engine: Engine, params: Params) -> object:
    return _desk(engine).start(Backups(engine).verify)


class BackupName(Params, kw_only=True):
    name: Name


@panel_method
def panel_restore(engine: Engine, params: BackupName) -> object:
    return _desk(engine).start(lambda: Backups(engine).restore(params.name))


class Export(Params, kw_only=True):
    format: Literal["jsonl", "markdown"]


@panel_method
def panel_export(engine: Engine, params: Export) -> object:
    from memloft.api.transfer import export

    desk = _desk(engine)
    return desk.start(lambda: {"id": desk.offer("".join(export(engine, params.format)).encode())})


@panel_method
def panel_download(engine: Engine, params: Ticket) -> object:
    return _desk(engine).next_piece(params.id)


class Piece(Params, kw_only=True):
    id: Name | None = None
    data: bytes
    size: int


@panel_method
def panel_upload(engine: Engine, params: Piece) -> object:
    return {"id": _desk(engine).receive(params.id, params.data, params.size)}


@panel_method
def panel_import(engine: Engine, params: Ticket) -> object:
    from memloft.api.transfer import import_bytes

    data = _desk(engine).received(params.id)
    return _desk(engine).start(lambda: import_bytes(engine, data))
