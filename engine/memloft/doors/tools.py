"""The two tools that a model is offered. Hosts do not check arguments, so errors here tell the model what to send."""

from typing import Any

import msgspec

from memloft import Conversation, InputError, Memloft
from memloft.messages import say
from memloft.search.results import Hit
from memloft.text.guard.guard import clean_for_model, for_model
from memloft.text.secrets.stated import MASK

DEFAULT_LIMIT = 6
MOST_HITS = 20
_NEEDS = {
    "search": "`query`",
    "save": "`text`, and optionally `tags`, `replaces` and `project`",
    "forget": "`id`",
    "feedback": "`id` and `verdict` (useful or useless)",
}


class _SearchArguments(msgspec.Struct):
    query: str
    limit: float | None = None


class _MemoryArguments(msgspec.Struct):
    action: str = ""
    query: str | None = None
    text: str | None = None
    tags: str | list[str] | None = None
    replaces: str | int | None = None
    project: str | None = None
    id: str | int | None = None
    verdict: str | None = None


def run_tool(loft: Memloft, conversation: Conversation, name: str, arguments: Any) -> dict[str, Any]:
    try:
        if name == "memory_search":
            return _memory_search(conversation, msgspec.convert(arguments, _SearchArguments, strict=False))
        if name == "memory":
            return {"text": _memory(loft, conversation, msgspec.convert(arguments, _MemoryArguments))}
    except msgspec.ValidationError as error:
        raise InputError(say("doors.bad_arguments", name=name, cause=error)) from error
    raise InputError(say("doors.no_such_tool", name=name))


def _memory_search(conversation: Conversation, arguments: _SearchArguments) -> dict[str, Any]:
    query = arguments.query.strip()
    limit = int(max(1, min(MOST_HITS, arguments.limit or DEFAULT_LIMIT)))
    result = conversation.search(query, limit=limit, for_model=True)
    hits = [
        {
            "path": clean_for_model(hit.path or f"memory:#{hit.id}"),
            "line": hit.line or 1,
            "text": for_model(hit.text if hit.path else _dated(hit), hit.heading or "").text,
            "score": hit.score,
        }
        for hit in result.hits
    ]
    note = {"note": clean_for_model(" ".join(result.notes))} if result.notes else {}
    return {"query": query, "hits": hits, **note}


def _dated(hit: Hit) -> str:
    about = ", ".join(filter(None, [(hit.time or "")[:10], hit.project]))
    later = (f"\nLater, and may amend it: #{v.id} ({v.time[:10]}) {v.text}" for v in hit.amended_by)
    return f"({about}) {hit.text}{''.join(later)}"


def _memory(loft: Memloft, conversation: Conversation, arguments: _MemoryArguments) -> str:
    action = arguments.action.strip().lower()
    if action not in _NEEDS:
        choices = "; ".join(f"{name} with {needs}" for name, needs in _NEEDS.items())
        raise InputError(say("doors.bad_action", choices=choices))

    def required(value: str | int | None) -> str:
        if value is None or not str(value).strip():
            raise InputError(say("doors.action_needs", action=action, needs=_NEEDS[action]))
        return str(value)

    if action == "search":
        query = required(arguments.query)
        result = conversation.search(query, limit=DEFAULT_LIMIT, kind="memory", for_model=True)
        lines = [f"#{hit.id} {_dated(hit)}" for hit in result.hits]
        nothing = result.notes if result.state in ("restricted", "empty-query") else ["No memory matches."]
        return clean_for_model("\n".join(lines or nothing))
    if action == "save":
        return _save(conversation, required(arguments.text), arguments)
    if action == "forget":
        forgot = conversation.forget(required(arguments.id).replace(",", " ").split())
        return clean_for_model(forgot.describe(quoting=False))
    conversation.require_owner()
    verdict: Any = required(arguments.verdict).strip().lower()
    memory = loft.memories.feedback(required(arguments.id), verdict)
    return f"Marked #{memory.id} {verdict}." + (
        " It will no longer be recalled unasked." if memory.muted else ""
    )


def _save(conversation: Conversation, text: str, arguments: _MemoryArguments) -> str:
    replaces = str(arguments.replaces or "").strip() or None
    tags, project = arguments.tags or (), arguments.project or None
    saved = conversation.save(text, tags=tags, replaces=replaces, project=project, from_model=True)
    verb = "Already remembered as" if saved.outcome == "merged" else "Saved as"
    lines = [f"{verb} #{saved.id} ({saved.category})."]
    if saved.text.count(MASK) > text.count(MASK):
        lines.append(f"A secret in it was not stored. It reads: {saved.text}")
    lines += [f"It replaces #{old.id}: {old.text}" for old in saved.replaced]
    lines += [
        f"It may conflict with #{old.id}: {old.text}\nIf that is now wrong, save again with `replaces` set to {old.id}."
        for old in saved.may_conflict[:3]
    ]
    return clean_for_model("\n".join(lines))
