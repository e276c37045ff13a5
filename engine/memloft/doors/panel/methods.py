"""The protocol methods that the panel adds. They change with the page, and are not part of the stable protocol."""

import io
from pathlib import Path
from typing import Any, Literal, get_type_hints

from msgspec import structs

from memloft import InputError, Memloft
from memloft.doors.panel import queries
from memloft.doors.panel.desk import desk_of
from memloft.doors.panel.files import HEADERS, page_files
from memloft.doors.rpc.methods import Method, Methods, Name, Params
from memloft.messages import say

PANEL_METHODS: Methods = {}
TESTED_CANDIDATES = 12
# The page has no use for the rest, some of which name files that the engine would then read or write.
PanelSetting = Literal[
    "memory.capture", "memory.excludeProjects", "recall.enabled", "recall.mode", "recall.eagerness"
]


def panel_method(function: Method) -> Method:
    def for_the_owner(loft: Memloft, params: Params) -> object:
        if params.conversation(loft).role != "owner":
            raise InputError(say("doors.panel_owner_only"))
        return function(loft, params)

    PANEL_METHODS[function.__name__] = get_type_hints(function)["params"], for_the_owner
    return function


@panel_method
def panel_files(loft: Memloft, params: Params) -> object:
    return {"files": page_files(), "headers": HEADERS}


class Ticket(Params, kw_only=True):
    id: Name


@panel_method
def panel_job(loft: Memloft, params: Ticket) -> object:
    return desk_of(loft).poll(params.id)


# Looking


class MemoryId(Params, kw_only=True):
    id: str


class Search(Params, kw_only=True):
    query: str = ""


class Listing(Search, kw_only=True):
    category: Name | None = None
    after: queries.Cursor | None = None


@panel_method
def panel_list(loft: Memloft, params: Listing) -> object:
    return queries.page(loft, params.query, params.category, params.after)


@panel_method
def panel_matches(loft: Memloft, params: Search) -> object:
    return queries.matching_ids(loft, params.query)


@panel_method
def panel_notes(loft: Memloft, params: Search) -> object:
    return queries.matching_notes(loft, params.query)


@panel_method
def panel_graph(loft: Memloft, params: Params) -> object:
    from memloft.doors.panel.graph import take_graph  # with numpy

    return desk_of(loft).start(lambda: take_graph(loft))


@panel_method
def panel_show(loft: Memloft, params: MemoryId) -> object:
    return loft.memories.show(params.id)


@panel_method
def panel_explain(loft: Memloft, params: Search) -> object:
    explanation = params.conversation(loft).explain(params.query, limit=TESTED_CANDIDATES, all_folders=True)
    return structs.replace(explanation, sql="")


@panel_method
def panel_recalls(loft: Memloft, params: Params) -> object:
    return queries.latest_recalls(loft)


@panel_method
def panel_quality(loft: Memloft, params: Params) -> object:
    return queries.quality(loft)


@panel_method
def panel_state(loft: Memloft, params: Params) -> object:
    return {"status": loft.status(), "settings": {entry.key: entry for entry in loft.config.list()}}


@panel_method
def panel_projects(loft: Memloft, params: Params) -> object:
    return queries.project_names(loft)


# Correcting


class Edit(MemoryId, kw_only=True):
    text: str | None = None
    tags: list[str] | None = None
    category: Name | None = None


@panel_method
def panel_edit(loft: Memloft, params: Edit) -> object:
    return loft.memories.edit(params.id, text=params.text, tags=params.tags, category=params.category)


class Switch(MemoryId, kw_only=True):
    on: bool


@panel_method
def panel_pin(loft: Memloft, params: Switch) -> object:
    return loft.memories.pin(params.id, params.on)


@panel_method
def panel_block(loft: Memloft, params: Switch) -> object:
    return loft.memories.block(params.id, params.on)


class Feedback(MemoryId, kw_only=True):
    verdict: Literal["useful", "useless"]


@panel_method
def panel_feedback(loft: Memloft, params: Feedback) -> object:
    return loft.memories.feedback(params.id, params.verdict)


@panel_method
def panel_revert(loft: Memloft, params: MemoryId) -> object:
    return loft.memories.revert(params.id)


@panel_method
def panel_forget(loft: Memloft, params: MemoryId) -> object:
    return desk_of(loft).start(lambda: params.conversation(loft).forget(params.id))


@panel_method
def panel_clear(loft: Memloft, params: Params) -> object:
    return desk_of(loft).start(loft.memories.clear)


# Settings


class Setting(Params, kw_only=True):
    key: PanelSetting
    value: Any


@panel_method
def panel_set(loft: Memloft, params: Setting) -> object:
    loft.config.set(params.key, params.value)
    return {}


class ModelChoice(Params, kw_only=True):
    name: Name | None


@panel_method
def panel_use_model(loft: Memloft, params: ModelChoice) -> object:
    models, name = loft.model, params.name
    return desk_of(loft).start(lambda: models.use(name) if name else models.off())


class Folder(Params, kw_only=True):
    path: Name


@panel_method
def panel_add_folder(loft: Memloft, params: Folder) -> object:
    if not (params.path.startswith("~") or Path(params.path).is_absolute()):  # a page has no current folder
        raise InputError(say("doors.whole_path_needed"))
    return desk_of(loft).start(lambda: loft.notes.add(params.path))


@panel_method
def panel_remove_folder(loft: Memloft, params: Folder) -> object:
    return desk_of(loft).start(lambda: loft.notes.remove(params.path))


# Data safety


@panel_method
def panel_back_up(loft: Memloft, params: Params) -> object:
    return desk_of(loft).start(loft.backups.create)


@panel_method
def panel_verify(loft: Memloft, params: Params) -> object:
    return desk_of(loft).start(loft.backups.verify)


class BackupName(Params, kw_only=True):
    name: Name


@panel_method
def panel_restore(loft: Memloft, params: BackupName) -> object:
    return desk_of(loft).start(lambda: loft.backups.restore(params.name))


class Export(Params, kw_only=True):
    format: Literal["jsonl", "markdown"]


@panel_method
def panel_export(loft: Memloft, params: Export) -> object:
    desk = desk_of(loft)
    return desk.start(lambda: {"id": desk.offer("".join(loft.export(params.format)).encode())})


@panel_method
def panel_download(loft: Memloft, params: Ticket) -> object:
    return desk_of(loft).next_piece(params.id)


class Piece(Params, kw_only=True):
    id: Name | None = None
    data: bytes
    size: int


@panel_method
def panel_upload(loft: Memloft, params: Piece) -> object:
    return {"id": desk_of(loft).receive(params.id, params.data, params.size)}


@panel_method
def panel_import(loft: Memloft, params: Ticket) -> object:
    data = desk_of(loft).received(params.id)
    return desk_of(loft).start(lambda: loft.import_stream(io.BytesIO(data), name=say("input.the_file")))
