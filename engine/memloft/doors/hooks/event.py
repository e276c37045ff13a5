"""One event from an agent, under names that are the same for all of them."""

import json
import re
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from memloft.errors import InputError
from memloft.hosts.agents.names import Agent, Step
from memloft.messages import say
from memloft.text.host_text import without_host_text

MAX_EVENT_BYTES = 16 * 2**20
Name = Annotated[str, Meta(max_length=4096)]


class _Sent(Struct):
    hook_event_name: Name
    session_id: Annotated[str, Meta(min_length=1, max_length=4096)]
    cwd: Name | None = None
    transcript_path: Name | None = None
    agent_id: Name | None = None
    source: Name | None = None
    trigger: Name | None = None
    prompt: str | None = None
    tool_input: Any = None
    turn: Name | int | None = None
    reply: str | None = None


class Event(NamedTuple):
    name: str
    step: Step
    session: str
    subagent: str | None
    cwd: str | None
    transcript: str | None
    turn: str | None
    follows_compaction: bool
    prompt: str
    reply: str
    tool_arguments: object


def read_event(agent: Agent, raw: bytes) -> Event | None:
    """None for an event that memloft has no use for."""
    if len(raw) > MAX_EVENT_BYTES:
        raise InputError(say("agents.event_too_large", limit=MAX_EVENT_BYTES))
    try:
        fields = dict(json.loads(raw))  # unlike msgspec, it takes a byte order mark and half a surrogate pair
        renamed = {"turn": fields.get(agent.turn_field), "reply": fields.get(agent.reply_field)}
        sent = msgspec.convert(fields | renamed, _Sent)
    except (ValueError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(say("agents.bad_event", cause=error)) from error
    hook = agent.hooks.get(sent.hook_event_name)
    if hook is None or (hook.step == "compaction" and sent.trigger != hook.matcher):
        return None
    # A time stamp can name the turn that a prompt begins, but no later event of that turn repeats it.
    names_its_turn = sent.turn is not None and (agent.turn_field != "timestamp" or hook.step == "prompt")
    return Event(
        name=sent.hook_event_name,
        step=hook.step,
        session=sent.session_id,
        subagent=sent.agent_id,
        cwd=sent.cwd,
        transcript=sent.transcript_path,
        turn=str(sent.turn) if names_its_turn else None,
        follows_compaction=hook.step == "compaction" or sent.source in ("compact", "clear"),
        prompt=_as_said(agent, sent.prompt or ""),
        reply=_as_said(agent, sent.reply or ""),
        tool_arguments=sent.tool_input,
    )


def _as_said(agent: Agent, text: str) -> str:
    return without_host_text(re.sub(agent.added_text, "", text) if agent.added_text else text).strip()


def with_context(event: Event, text: str) -> str:
    """What the hook prints so that its agent shows the text to the model."""
    return json.dumps({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}})
