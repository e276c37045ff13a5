"""A memory as it travels: one line of an export, and what every import is turned into first."""

import hashlib
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from memloft.errors import InputError
from memloft.memories.categories import parse_category
from memloft.memories.draft import MAX_TAG_CHARS, categorise, safe_tags, safe_text
from memloft.memories.memory import MOST_ORIGINS, STARTING_IMPORTANCE, Kind, StoredMemory, StoredOrigin
from memloft.memories.projects import Project
from memloft.memories.repository import Repository, normalised_remote
from memloft.messages import Message, from_data, say, to_data
from memloft.settings.roles import MAX_AGENT_CHARS
from memloft.text.identity import accepted, passage, text_hash
from memloft.text.placeholders import ENGLISH, SIMPLIFIED, TRADITIONAL
from memloft.text.secrets.masking import mask_secrets
from memloft.text.times import to_seconds

# Above the limit for saving, because masking can lengthen a text.
MAX_TEXT_CHARS = 10_000
MAX_NAME_CHARS = 4096

Id = Annotated[str, Meta(pattern=r"\A[0-9a-f]{8,32}\Z")]
Count = Annotated[int, Meta(ge=0, le=2**31)]
Share = Annotated[float, Meta(ge=0, le=1)]
Reason = Annotated[str, Meta(max_length=1000)]


class _InProject(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True, omit_defaults=True):
    project: str | None = None
    project_key: str | None = None
    """The project's folder."""
    project_remote: str | None = None
    project_commit: Annotated[str, Meta(pattern=r"\A[0-9a-f]{40,64}\Z")] | None = None

    @property
    def repository(self) -> Repository | None:
        if not (folder := self.project_key or self.project):
            return None
        name, folder, remote = (
            accepted(text, say("input.project"), MAX_NAME_CHARS)
            for text in (self.project or folder, folder, self.project_remote or "")
        )
        return Repository(name, folder, normalised_remote(f"https://{remote}"), self.project_commit)


class OriginRecord(_InProject, kw_only=True):
    session: str | None = None
    time: str
    position: Count | None = None
    agent: Annotated[str, Meta(max_length=MAX_AGENT_CHARS)] | None = None


class Record(_InProject, kw_only=True):
    id: Id | None = None
    kind: Kind | None = None
    text: str
    time: str | None = None
    stored_at: str | None = None
    changed_at: str | None = None
    replaced_by: Id | None = None
    tags: Annotated[list[str], Meta(max_length=100)] = []
    category: str | None = None
    category_is_manual: bool = False
    confidence: Share = 0.0
    runners_up: Annotated[dict[str, Share], Meta(max_length=10)] = {}
    category_reasons: Annotated[list[Reason], Meta(max_length=20)] = []
    importance: Share | None = None
    pinned: bool = False
    pinned_in_project: bool = False
    blocked: bool = False
    useful: Count = 0
    useless: Count = 0
    useless_in_a_row: Count = 0
    merges: Count = 0
    recalls: Count = 0
    session: str | None = None
    position: Count | None = None
    speaker: str | None = None
    project_is_manual: bool = False
    rule: Literal["standing", "suggested", "dismissed"] | None = None
    rule_rank: float | None = None
    prompt: str | None = None
    question: str | None = None
    """A prompt that states nothing."""
    reply: str | None = None
    only_asks: bool = False
    origins: Annotated[list[OriginRecord], Meta(max_length=MOST_ORIGINS)] = []
    amended_by: list[Id] = []


class Source(Struct):
    """What was read. Each record comes with its place, for errors."""

    format: str
    records: list[tuple[str, Record]] = []
    warnings: list[str] = []


# As migration 2 tells them. Such a fact holds in all projects, so a save in any of them rightly replaced it.
_ABOUT_THE_USER = re.compile(r"(?i)(i|the user)[ '’]|my |我[^们們]")


def bring_back_what_talk_hid(records: list[Record]) -> None:
    """Exports of format 1 let talk replace a saved memory, and then called that talk saved."""
    by_id = {record.id: record for record in records if record.id and not record.origins}
    for saved in [r for r in by_id.values() if r.replaced_by and r.kind != "captured" and r.position is None]:
        successor, seen = by_id.get(saved.replaced_by or ""), set()
        project = None if _ABOUT_THE_USER.match(saved.text) else saved.project_key
        while successor and successor.id not in seen:
            is_foreign = project and successor.project_key not in (None, project)
            if successor.position is None and not is_foreign:
                break
            if not successor.replaced_by:
                saved.replaced_by, saved.amended_by = None, [] if is_foreign else [successor.id or ""]
            seen.add(successor.id)
            successor = by_id.get(successor.replaced_by or "")
    for talk in by_id.values():
        if talk.position is not None and not (talk.merges or talk.pinned):
            talk.kind = "captured"


def exact_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def derived_id(*parts: object) -> str:
    """The same at every import, which is how the second one knows the memory."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=5).hexdigest()


def _project_fields(project: Project | None) -> dict[str, Any]:
    return {
        "project": project and project.name,
        "project_key": project and (project.paths or [project.key])[-1],
        "project_remote": project and project.remote,
        "project_commit": project and project.first_commit,
    }


def to_record(memory: StoredMemory, projects: Mapping[str | None, Project], amended_by: list[str]) -> Record:
    values = structs.asdict(memory)
    for name in ("category_is_manual", "project_is_manual", "pinned", "blocked", "only_asks"):
        values[name] = bool(values[name])
    values |= _project_fields(projects.get(memory.project_key)) | {
        "id": memory.uid,
        "time": exact_time(memory.time),
        "stored_at": exact_time(memory.stored_at),
        "changed_at": exact_time(memory.changed_at),
        "runners_up": dict(memory.runners_up),
        "category_reasons": from_data(memory.category_reasons),
        "pinned_in_project": bool(memory.pinned and not memory.pinned_everywhere),
        "prompt": memory.prompt if memory.prompt_states else None,
        "question": None if memory.prompt_states else memory.prompt,
        "origins": [
            OriginRecord(
                session=origin.session,
                time=exact_time(origin.time),
                position=origin.position,
                agent=origin.agent,
                **_project_fields(projects.get(origin.project_key)),
            )
            for origin in memory.origins
        ],
        "amended_by": amended_by,
    }
    return Record(**{name: values[name] for name in Record.__struct_fields__})


def _halves(record: Record) -> tuple[str | None, str | None]:
    """A line need not give a turn's halves, as long as its text has them under their labels."""
    prompt = record.prompt or record.question
    if record.kind != "captured" or record.reply or prompt == record.text:
        return prompt, record.reply
    if record.only_asks:
        return record.text, None
    for labels in (ENGLISH, SIMPLIFIED, TRADITIONAL):
        opening = labels.prompt + (
            prompt if prompt and record.text.startswith(labels.prompt + prompt) else ""
        )
        asked, has_reply, reply = record.text.removeprefix(opening).partition(f"\n{labels.reply}")
        if record.text.startswith(opening) and has_reply:
            return prompt or asked, reply
    return prompt, None if prompt else record.text


def _folder(record: _InProject) -> str | None:
    return repository.folder if (repository := record.repository) else None


def _session(name: str | None) -> str | None:
    return name and accepted(name, say("input.session"), MAX_NAME_CHARS)


def to_memory(record: Record) -> StoredMemory:
    """Checked and masked, with what the record leaves out filled in. Its projects are still named by folder."""
    kind, text = record.kind or "saved", safe_text(record.text, MAX_TEXT_CHARS)
    stored_at = time.time() if record.stored_at is None else to_seconds(record.stored_at)
    said_at = stored_at if record.time is None else to_seconds(record.time)
    prompt, reply = _halves(record)
    given = {
        name: value
        for name, value in structs.asdict(record).items()
        if name in StoredMemory.__struct_fields__
    }
    values: dict[str, Any] = given | {
        "id": None,
        "uid": record.id or derived_id(kind, text, record.speaker),
        "kind": kind,
        "text": text,
        "text_hash": text_hash(passage("", text)),
        "prompt": _masked(prompt, say("input.prompt"), MAX_TEXT_CHARS),
        "reply": _masked(reply, say("input.reply"), MAX_TEXT_CHARS),
        "prompt_states": bool(record.prompt),
        "speaker": _masked(record.speaker, say("input.speaker"), 2 * MAX_TAG_CHARS),
        "tags": _tags_without_secrets(record, text),
        "time": said_at,
        "first_said_at": said_at,
        "stored_at": stored_at,
        "changed_at": to_seconds(record.changed_at) if record.changed_at else said_at,
        "project_key": _folder(record),
        "importance": STARTING_IMPORTANCE[kind] if record.importance is None else record.importance,
        "pinned": record.pinned and not record.replaced_by,
        "pinned_everywhere": record.pinned and not record.pinned_in_project,
        "category": str(parse_category(record.category or "uncategorized")),
        "runners_up": [(str(parse_category(name)), share) for name, share in record.runners_up.items()],
        "category_reasons": [
            to_data(reason) if isinstance(reason, Message) else accepted(reason, say("input.reason"))
            for reason in record.category_reasons
        ],
    }
    memory = StoredMemory(**values)
    memory.set_origins(
        [
            StoredOrigin(_session(o.session), _folder(o), to_seconds(o.time), o.position, o.agent)
            for o in record.origins
        ]
        or [
            StoredOrigin(
                _session(record.session), memory.project_key, min(said_at, stored_at), record.position
            )
        ]
    )
    if memory.replaced_by == memory.uid:
        raise InputError(say("transfer.replaced_by_itself"))
    if memory.tags != record.tags or text != record.text:
        memory.category_reasons = []  # they quote words and tags, perhaps one that is now masked
    if not record.category:
        memory.category_is_manual = False
        categorise(memory)
    elif memory.category_reasons:
        memory.category_reasons = _with_codes(memory)
    return memory


def _tags_without_secrets(record: Record, masked_text: str) -> list[str]:
    """dsh-memory cuts tags out of the text, and on its own a password has no shape to be known by."""
    before, after = record.text.casefold(), masked_text.casefold()
    return safe_tags(tag for tag in record.tags if tag.casefold() in after or tag.casefold() not in before)


def _with_codes(memory: StoredMemory) -> list[object]:
    """An export holds the reasons in English. Those that the classifier still gives get their codes back."""
    afresh = structs.replace(memory, category_is_manual=False)
    categorise(afresh)
    coded = {reason: reason for reason in (*from_data(afresh.category_reasons), say("category.chosen"))}
    return [to_data(coded.get(reason, reason)) for reason in from_data(memory.category_reasons)]


def _masked(text: str | None, what: str, limit: int) -> str | None:
    return text and mask_secrets(accepted(text, what, limit))


def current_ids(successors: Mapping[str, str | None]) -> dict[str, str]:
    """For each id, the one at the end of its chain of replacements, which may lie outside the mapping."""
    ends: dict[str, str] = {}
    for start in successors:
        chain: set[str] = set()
        uid = start
        while uid not in ends and (successor := successors.get(uid)):
            if uid in chain:
                raise InputError(say("transfer.circular_history", id=uid))
            chain.add(uid)
            uid = successor
        ends |= dict.fromkeys([start, *chain], ends.get(uid, uid))
    return ends
