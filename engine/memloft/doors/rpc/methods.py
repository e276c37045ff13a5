"""The protocol's methods. Each translates its parameters and calls the engine."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Annotated, Any, Literal, get_type_hints

import msgspec
from msgspec import Meta, Struct

from memloft.api import keeping, searching
from memloft.api.status import take_status
from memloft.doors.tools.slash_command import run_command
from memloft.doors.tools.tools import run_tool
from memloft.errors import InputError
from memloft.runtime.engine import Engine
from memloft.settings.roles import Caller

Name = Annotated[str, Meta(max_length=4096)]
METHODS: dict[str, tuple[type[Struct], Callable[[Engine, Any], object]]] = {}


class Params(Struct, kw_only=True, rename="camel"):
    session: Name | None = None
    cwd: Name | None = None
    turn: Name | None = None
    parent: Name | None = None
    wait_ms: Annotated[float, Meta(ge=0)] | None = None

    @property
    def caller(self) -> Caller:
        return Caller(self.session, self.cwd or None, self.turn, self.parent)

    @property
    def wait(self) -> float | None:
        return None if self.wait_ms is None else self.wait_ms / 1000


class InConversation(Params, kw_only=True):
    session: Name


def method(function: Callable[[Engine, Any], object]) -> Callable[[Engine, Any], object]:
    METHODS[function.__name__] = get_type_hints(function)["params"], function
    return function


def call(engine: Engine, name: str, params: object) -> object:
    shape, function = METHODS[name]
    try:
        checked = msgspec.convert(params, shape)
    except msgspec.ValidationError as error:
        raise InputError(f"Bad parameters for {name}: {error}.") from error
    return function(engine, checked)


class Query(Params, kw_only=True):
    query: str
    limit: int | None = None


@method
def search(engine: Engine, params: Query) -> object:
    limit = 10 if params.limit is None else params.limit
    return searching.search(engine, params.caller, params.query, limit, wait=params.wait)


@method
def explain(engine: Engine, params: Query) -> object:
    return searching.explain(
        engine, params.caller, params.query, 10 if params.limit is None else params.limit
    )


class Prompt(InConversation, kw_only=True):
    prompt: str


@method
def recall(engine: Engine, params: Prompt) -> object:
    return searching.recall(engine, params.caller, params.prompt, wait=params.wait)


class RecallId(Params, kw_only=True):
    id: Annotated[int, Meta(ge=0, le=2**62)]


@method
def retract(engine: Engine, params: RecallId) -> object:
    engine.recall_log.retract(params.id)
    return {}


@method
def compacted(engine: Engine, params: InConversation) -> object:
    engine.recall_log.compacted(params.session)
    return {}


class Fact(Params, kw_only=True):
    text: str
    tags: list[str] | None = None
    replaces: str | None = None
    project: Name | None = None


@method
def save(engine: Engine, params: Fact) -> object:
    fact = keeping.Fact(params.text, params.tags or (), params.replaces, params.project)
    return keeping.save(engine, params.caller, fact)


class Message(InConversation, kw_only=True):
    role: Literal["user", "assistant"]
    text: str
    time: str | None = None
    speaker: str | None = None


@method
def capture(engine: Engine, params: Message) -> object:
    with nullcontext() if params.wait is None else engine.store.waiting_at_most(params.wait):
        uid = keeping.capture(engine, params.caller, params.role, params.text, params.time, params.speaker)
    return {"id": uid}


class MemoryId(Params, kw_only=True):
    id: str


class Forgetting(Params, kw_only=True):
    id: str | list[str]
    dry_run: bool = False


@method
def forget(engine: Engine, params: Forgetting) -> object:
    return keeping.forget(engine, params.caller, params.id, dry_run=params.dry_run)


@method
def sync(engine: Engine, params: Params) -> object:
    return engine.sync(engine.folders(), engine.progress)


@method
def status(engine: Engine, params: Params) -> object:
    keeping.require_owner(engine, params.caller, "see the store's status")
    return take_status(engine)


# The rest serve the DSH plugin, and are not part of the stable protocol.


class ToolCall(Params, kw_only=True):
    name: str
    arguments: Any = None


@method
def tool(engine: Engine, params: ToolCall) -> object:
    return run_tool(engine, params.caller, params.name, params.arguments, params.wait)


class Command(InConversation, kw_only=True):
    input: Name = ""


@method
def command(engine: Engine, params: Command) -> object:
    return {"text": run_command(engine, params.caller, params.input)}
