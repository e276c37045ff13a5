"""How a function becomes a method of the panel, and what the whole page asks for."""

from typing import get_type_hints

from memloft import InputError, Memloft
from memloft.doors.panel import queries
from memloft.doors.panel.desk import desk_of
from memloft.doors.panel.files import HEADERS, page_files
from memloft.doors.rpc.methods import Method, Methods, Name, Params
from memloft.messages import say

PANEL_METHODS: Methods = {}


def panel_method(function: Method) -> Method:
    def for_the_owner(loft: Memloft, params: Params) -> object:
        if params.conversation(loft).role != "owner":
            raise InputError(say("doors.panel_owner_only"))
        return function(loft, params)

    PANEL_METHODS[function.__name__] = get_type_hints(function)["params"], for_the_owner
    return function


class ById(Params, kw_only=True):
    """Of a memory, a conversation, a job or a file in transit."""

    id: Name


@panel_method
def panel_files(loft: Memloft, params: Params) -> object:
    return {"files": page_files(), "headers": HEADERS}


@panel_method
def panel_job(loft: Memloft, params: ById) -> object:
    return desk_of(loft).poll(params.id)


@panel_method
def panel_pulse(loft: Memloft, params: Params) -> object:
    """An open page asks every few seconds, so this reads next to nothing."""
    return {
        "stamps": queries.stamps(loft),
        "capture": loft.config.get("memory.capture"),
        "keyIsUnsaved": loft.key.reminder() is not None,
        "modelChange": desk_of(loft).model_change.report(),
    }
