"""The tools that a model is offered. Hosts do not check arguments, so errors here tell the model what to send."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from memloft import Conversation, InputError, Memloft
from memloft.doors import tool_answers
from memloft.memories.projects import ALL_PROJECTS
from memloft.messages import say
from memloft.search.filter import Filters
from memloft.search.results import Hit, SearchResult
from memloft.text.guard.guard import clean_for_model, for_model
from memloft.text.secrets.stated import MASK

if TYPE_CHECKING:
    from memloft.results import Links

DEFAULT_LIMIT = 6
MOST_HITS = 20
MOST_TURNS = 30
_NEEDS = {
    "search": "`query`",
    "save": "`text`, and optionally `rule` (project or global), `tags`, `replaces` and `project`",
    "withdraw": "the `id` of a rule",
    "forget": "`id`",
    "feedback": "`id` and `verdict` (useful or useless)",
    "rules": "optionally `project`",
    "timeline": "optionally `period` and `project`",
    "read": "`id`",
}
READING_ACTIONS = ("search", "rules", "timeline", "read")


class _Filtered(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """An argument that was passed over would widen a search without anyone knowing."""

    tag: str | list[str] | None = None
    project: str | None = None
    since: str | None = None
    until: str | None = None
    without: str | list[str] | None = None
    limit: float | None = None

    def search(self, conversation: Conversation, query: str, **filters: Any) -> SearchResult:
        limit = int(max(1, min(MOST_HITS, self.limit or DEFAULT_LIMIT)))
        given: dict[str, Any] = {
            name: getattr(self, name, None) for name in Filters.__annotations__
        } | filters
        if given["project"] == ALL_PROJECTS:  # as a save names them all
            del given["project"]
        return conversation.search(query, limit=limit, for_model=True, **given)


class _SearchArguments(_Filtered):
    query: str
    folder: str | None = None
    kind: str | None = None


class _ReadArguments(msgspec.Struct, forbid_unknown_fields=True):
    path: str
    heading: str | None = None
    line: int | None = None
    around: int | None = None
    links: bool | None = None


class _MemoryArguments(_Filtered):
    action: str = ""
    query: str | None = None
    text: str | None = None
    tags: str | list[str] | None = None
    replaces: str | int | None = None
    id: str | int | None = None
    verdict: str | None = None
    rule: str | None = None
    period: str | None = None


_Arguments = TypeVar("_Arguments", bound=msgspec.Struct)


def run_tool(loft: Memloft, conversation: Conversation, name: str, arguments: Any) -> dict[str, Any]:
    def checked(shape: type[_Arguments]) -> _Arguments:
        try:
            return msgspec.convert(arguments, shape, strict=False)
        except msgspec.ValidationError as error:
            known = [f"`{field}`" for field in shape.__struct_fields__]
            raise InputError(say("doors.bad_arguments", name=name, cause=error, known=known)) from error

    if name == "memory_search":
        return _memory_search(conversation, checked(_SearchArguments))
    if name == "memory_read":
        return {"text": _memory_read(conversation, checked(_ReadArguments))}
    if name == "memory":
        return {"text": _memory(loft, conversation, checked(_MemoryArguments))}
    raise InputError(say("doors.no_such_tool", name=name))


def _memory_search(conversation: Conversation, arguments: _SearchArguments) -> dict[str, Any]:
    query = arguments.query.strip()
    result = arguments.search(conversation, query)
    hits = [
        {
            "path": clean_for_model(hit.path or f"memory:#{hit.id}"),
            "line": hit.line or 1,
            "text": for_model(hit.text if hit.path else _dated(hit), hit.heading or "").text,
            "score": hit.score,
            **({"about": about} if (about := _about(hit)) else {}),
        }
        for hit in result.hits
    ]
    note = {"note": clean_for_model(" ".join(result.notes))} if result.notes else {}
    return {"query": query, "hits": hits, **note}


def _about(hit: Hit) -> str:
    """A passage of several lines stands under its heading."""
    heading = clean_for_model(hit.heading) if hit.heading and "\n" in hit.text else ""
    copy = hit.copy and f"a {hit.copy} copy, which may be out of date"
    return "; ".join(filter(None, [heading, copy, "more follows" * hit.more]))


def _memory_read(conversation: Conversation, arguments: _ReadArguments) -> str:
    if arguments.path.startswith("memory:"):
        return _read_memory(conversation, arguments.path)
    if arguments.links:
        return _listed_links(conversation.links(arguments.path))
    path, heading, line, around = arguments.path, arguments.heading, arguments.line or None, arguments.around
    read = conversation.read(path, heading=heading, line=line, around=around)
    more = f"\n\n(More follows, from line {read.last + 1}.)" * (read.more and read.last < read.lines_in_note)
    return f"{read.path}, lines {read.first}-{read.last} of {read.lines_in_note}\n\n{read.text}{more}"


def _listed_links(links: "Links") -> str:
    lists = {
        "Links": [f"line {link.line}: {link.path or link.target}" for link in links.out if not link.broken],
        "Backlinks": [f"{link.path}:{link.line} — {link.text}" for link in links.backlinks],
        "Broken links": [f"line {link.line}: {link.target}" for link in links.out if link.broken],
        "Related": [other.path for other in links.related],
    }
    parts = [
        "\n- ".join([f"{title}:", *lines]) if lines else f"{title}: none" for title, lines in lists.items()
    ]
    return "\n\n".join([links.path, *parts, *["(There are more links than fit here.)"] * links.more])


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
        result = arguments.search(conversation, query, kind="memory", tag=arguments.tag or arguments.tags)
        lines = [f"#{hit.id} {_dated(hit)}" for hit in result.hits]
        is_explained = result.state in ("restricted", "empty-query")
        of_filters = [note for note in result.notes if getattr(note, "code", "").startswith("filter.")]
        nothing = result.notes if is_explained else of_filters or ["No memory matches."]
        return clean_for_model("\n".join(lines or nothing))
    if action == "save":
        return _save(conversation, required(arguments.text), arguments)
    if action == "forget":
        forgot = conversation.forget(required(arguments.id).replace(",", " ").split())
        return clean_for_model(forgot.describe(quoting=False))
    if action == "timeline":
        return _timeline(conversation, arguments)
    if action == "read":
        return _read_memory(conversation, required(arguments.id))
    if action == "rules":
        conversation.require_owner(say("action.use_rules"))
        place = {
            "project": arguments.project or (None if conversation.cwd else ALL_PROJECTS),
            "cwd": conversation.cwd,
        }
        return _guarded(
            tool_answers.listed_rules(loft.rules.list(**place), len(loft.rules.suggestions(**place)))
        )
    conversation.require_owner()
    if action == "withdraw":
        return _guarded(tool_answers.dropped_rule(loft.rules.drop(required(arguments.id))))
    verdict: Any = required(arguments.verdict).strip().lower()
    memory = loft.memories.feedback(required(arguments.id), verdict)
    return f"Marked #{memory.id} {verdict}." + (
        " It will no longer be recalled unasked." if memory.muted else ""
    )


def _guarded(lines: Iterable[str]) -> str:
    """One at a time, so that a fence left open in one memory cannot make the next pass for code."""
    return "\n".join(map(clean_for_model, lines))


def _timeline(conversation: Conversation, arguments: _MemoryArguments) -> str:
    period = (arguments.period or "").strip() or None
    if not period and (arguments.since or arguments.until):  # as a search takes them
        period = f"{arguments.since or '1971-01-01'} to {arguments.until or date.today()}"
    limit = int(max(1, min(MOST_TURNS, arguments.limit or MOST_TURNS)))
    found = conversation.timeline(period, project=arguments.project or None, limit=limit, for_model=True)
    return _guarded(tool_answers.listed_timeline(found))


def _read_memory(conversation: Conversation, id: str) -> str:
    return _guarded(tool_answers.passage_read(conversation.read_memory(id, for_model=True)))


def _sees_prompts(conversation: Conversation) -> bool:
    """It does not for a subagent, or for an MCP call that no hook has tied to its conversation."""
    with suppress(InputError):  # a call without a session
        return bool(conversation.turns())
    return False


def _save(conversation: Conversation, text: str, arguments: _MemoryArguments) -> str:
    replaces = str(arguments.replaces or "").strip() or None
    tags, project = arguments.tags or arguments.tag or (), arguments.project or None
    rule: Any = (arguments.rule or "").strip().lower() or None
    saved = conversation.save(text, tags=tags, replaces=replaces, project=project, rule=rule, from_model=True)
    verb = "Already remembered as" if saved.outcome == "merged" else "Saved as"
    lines = [f"{verb} #{saved.id} ({saved.category})."]
    if saved.rule == "standing" or (saved.rule and (rule or replaces)):
        lines = list(
            tool_answers.saved_rule(saved, saved.rule == "suggested" and _sees_prompts(conversation))
        )
        if replaces and not saved.replaced:
            lines.append(
                "The rule that it was to replace still stands. If the user ended that one, withdraw it."
            )
    if saved.text.count(MASK) > text.count(MASK):
        lines.append(f"A secret in it was not stored. It reads: {saved.text}")
    lines += [f"It replaces #{old.id}: {old.text}" for old in saved.replaced]
    lines += [
        f"It may conflict with #{old.id}: {old.text}\nIf that is now wrong, save again with `replaces` set to {old.id}."
        for old in saved.may_conflict[:3]
    ]
    return clean_for_model("\n".join(lines))
