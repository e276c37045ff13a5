"""The protocol's methods. Each translates its parameters and calls the library."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, get_type_hints

import msgspec
from msgspec import Meta, Struct

from memloft import Conversation, Memloft
from memloft.doors.slash_command import run_command
from memloft.doors.tools import run_tool
from memloft.errors import InputError
from memloft.messages import say
from memloft.search.filter import Filters

Name = Annotated[str, Meta(max_length=4096)]
Method = Callable[[Memloft, Any], object]
Methods = dict[str, tuple[type[Struct], Method]]
METHODS: Methods = {}


class Params(Struct, kw_only=True, rename="camel"):
    session: Name | None = None
    cwd: Name | None = None
    turn: Name | None = None
    parent: Name | None = None
    agent: str | None = None
    wait_ms: Annotated[float, Meta(ge=0)] | None = None

    def conversation(self, loft: Memloft) -> Conversation:
        wait = None if self.wait_ms is None else self.wait_ms / 1000
        return loft.conversation(
            self.session, cwd=self.cwd, turn=self.turn, parent=self.parent, wait=wait, agent=self.agent
        )


class InConversation(Params, kw_only=True):
    session: Name


def method(function: Method) -> Method:
    METHODS[function.__name__] = get_type_hints(function)["params"], function
    return function


def call(loft: Memloft, name: str, params: object, methods: Methods = METHODS) -> object:
    shape, function = methods[name]
    try:
        checked = msgspec.convert(params, shape)
    except msgspec.ValidationError as error:
        raise InputError(say("doors.bad_parameters", name=name, cause=error)) from error
    return function(loft, checked)


class Query(Params, kw_only=True):
    query: str
    limit: int | None = None
    folder: str | None = None
    tag: str | list[str] | None = None
    project: str | None = None
    kind: str | None = None
    since: str | None = None
    until: str | None = None
    without: str | list[str] | None = None

    @property
    def options(self) -> dict[str, Any]:
        filters = {name: getattr(self, name) for name in Filters.__annotations__}
        return {"limit": 10 if self.limit is None else self.limit, **filters}


@method
def search(loft: Memloft, params: Query) -> object:
    return params.conversation(loft).search(params.query, **params.options)


@method
def explain(loft: Memloft, params: Query) -> object:
    return params.conversation(loft).explain(params.query, **params.options)


class Note(Params, kw_only=True):
    note: str
    heading: str | None = None


@method
def read(loft: Memloft, params: Note) -> object:
    return params.conversation(loft).read(params.note, heading=params.heading, for_model=False)


@method
def links(loft: Memloft, params: Note) -> object:
    return params.conversation(loft).links(params.note, for_model=False)


class Prompt(InConversation, kw_only=True):
    prompt: str


@method
def recall(loft: Memloft, params: Prompt) -> object:
    return params.conversation(loft).recall(params.prompt)


@method
def briefing(loft: Memloft, params: Params) -> object:
    return params.conversation(loft).briefing()


class RecallId(Params, kw_only=True):
    id: Annotated[int, Meta(ge=0, le=2**62)]


@method
def retract(loft: Memloft, params: RecallId) -> object:
    params.conversation(loft).retract(params.id)
    return {}


@method
def compacted(loft: Memloft, params: InConversation) -> object:
    params.conversation(loft).compacted()
    return {}


class Fact(Params, kw_only=True):
    text: str
    tags: list[str] | None = None
    replaces: str | None = None
    project: Name | None = None
    rule: Literal["project", "global"] | None = None


@method
def save(loft: Memloft, params: Fact) -> object:
    return params.conversation(loft).save(
        params.text,
        tags=params.tags or (),
        replaces=params.replaces,
        project=params.project,
        rule=params.rule,
    )


class Message(InConversation, kw_only=True):
    role: Literal["user", "assistant"]
    text: str
    time: str | None = None
    speaker: str | None = None


@method
def capture(loft: Memloft, params: Message) -> object:
    uid = params.conversation(loft).capture(
        params.text, role=params.role, time=params.time, speaker=params.speaker
    )
    return {"id": uid}


class Forgetting(Params, kw_only=True):
    id: str | list[str]
    dry_run: bool = False


@method
def forget(loft: Memloft, params: Forgetting) -> object:
    return params.conversation(loft).forget(params.id, dry_run=params.dry_run)


@method
def sync(loft: Memloft, params: Params) -> object:
    return loft.sync()


@method
def status(loft: Memloft, params: Params) -> object:
    params.conversation(loft).require_owner(say("action.see_status"))
    return loft.status()


# The rest serve the DSH plugin, and are not part of the stable protocol.


class ToolCall(Params, kw_only=True):
    name: str
    arguments: Any = None


@method
def tool(loft: Memloft, params: ToolCall) -> object:
    return run_tool(loft, params.conversation(loft), params.name, params.arguments)


class Command(InConversation, kw_only=True):
    input: Name = ""


@method
def command(loft: Memloft, params: Command) -> object:
    return {"text": run_command(loft, params.conversation(loft), params.input)}
