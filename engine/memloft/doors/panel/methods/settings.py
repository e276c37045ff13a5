"""Recording, recall, the model and the folders of notes."""

from pathlib import Path
from typing import Any, Literal

from memloft import InputError, Memloft
from memloft.doors.panel import queries
from memloft.doors.panel.desk import desk_of
from memloft.doors.panel.methods.common import panel_method
from memloft.doors.rpc.methods import Name, Params
from memloft.messages import say
from memloft.notes.folders import own_exclusions, resolved

# The page has no use for the rest, some of which name files that the engine would then read or write.
PanelSetting = Literal[
    "memory.capture", "memory.excludeProjects", "recall.enabled", "recall.mode", "recall.eagerness"
]


@panel_method
def panel_state(loft: Memloft, params: Params) -> object:
    with loft.read_tables() as db:
        exclusions = own_exclusions(db)
    return {
        "status": loft.status(),
        "settings": {entry.key: entry for entry in loft.config.list()},
        "ownExclusions": exclusions,
    }


class Setting(Params, kw_only=True):
    key: PanelSetting
    value: Any


@panel_method
def panel_set(loft: Memloft, params: Setting) -> object:
    loft.config.set(params.key, params.value)
    return {}


class Patterns(Params, kw_only=True):
    patterns: list[Name]


@panel_method
def panel_covered(loft: Memloft, params: Patterns) -> object:
    return queries.covered_by(loft, params.patterns)


class ModelChoice(Params, kw_only=True):
    name: Name | None


@panel_method
def panel_use_model(loft: Memloft, params: ModelChoice) -> object:
    """The pulse tells how it goes, to this page and to any that is opened later."""
    models, name = loft.model, params.name
    if name:
        desk_of(loft).model_change.begin(lambda progress: models.use(name, progress=progress))
    else:
        models.off()
    return {}


@panel_method
def panel_cancel_model(loft: Memloft, params: Params) -> object:
    desk_of(loft).model_change.cancel()
    return {}


class Folder(Params, kw_only=True):
    path: Name
    exclude: tuple[Name, ...] = ()
    unexclude: tuple[Name, ...] = ()


@panel_method
def panel_add_folder(loft: Memloft, params: Folder) -> object:
    """It also changes the exclusions of a folder that has been added."""
    if not (params.path.startswith("~") or Path(params.path).is_absolute()):  # a page has no current folder
        raise InputError(say("doors.whole_path_needed"))

    def add() -> object:
        loft.notes.add(params.path, exclude=params.exclude, unexclude=params.unexclude)
        with loft.read_tables() as db:  # it may have been removed while it was indexed
            return {"isStillAdded": resolved(params.path) in own_exclusions(db)}

    return desk_of(loft).start(add)


@panel_method
def panel_remove_folder(loft: Memloft, params: Folder) -> object:
    return desk_of(loft).start(lambda: loft.notes.remove(params.path))
