"""dsh-memory's records in memloft's terms."""

import contextlib
import re
from functools import cache
from pathlib import Path

import msgspec

from memloft.errors import InputError
from memloft.hosts.dsh.dsh_memory_store import SNAPSHOT, holds_a_store, live_records, usual_folder
from memloft.memories.categories import Category
from memloft.memories.repository import repository_around
from memloft.messages import say
from memloft.text.summary import labelled
from memloft.text.talk import is_only_question
from memloft.transfer.reading import parsed, read_file
from memloft.transfer.record import MAX_NAME_CHARS, MAX_TEXT_CHARS, Count, Record, Share, Source, derived_id

_USER, _ASSISTANT = "用户：", "助手："
_USUAL_IMPORTANCE = 0.6
_OWN_ID = re.compile("[0-9a-f]{8}")


class _Origin(msgspec.Struct, rename="camel"):
    session_id: str | None = None
    cwd: str | None = None


class _TheirRecord(msgspec.Struct, rename="camel"):
    text: str
    id: str = ""
    kind: str = "note"
    tags: list[str] = []
    category: str = ""
    category_source: str = "legacy"
    category_confidence: Share = 0.0
    importance: Share = 0.0
    source: _Origin = msgspec.field(default_factory=_Origin)
    project: str = ""
    created_at: str | None = None
    updated_at: str | None = None
    pinned: bool = False
    blocked: bool = False
    feedback_useful: Count = 0
    feedback_useless: Count = 0
    hits: Count = 0
    merged_count: Count = 0


def read_dsh_memory(path: Path) -> Source:
    """`path` is the store's folder or its snapshot."""
    folder, snapshot = (path, path / SNAPSHOT) if path.is_dir() else (path.parent, path)
    if not (snapshot.exists() or holds_a_store(folder)):
        raise InputError(say("hosts.not_dsh_memory", folder=folder, snapshot=SNAPSHOT, usual=usual_folder()))
    source = Source("dsh-memory")
    # Another system's path would be taken for a folder inside the current project.
    repository_at = cache(lambda cwd: repository_around(cwd) if Path(cwd).is_absolute() else None)
    for number, fields in enumerate(live_records(snapshot), 1):
        place = say("hosts.record", folder=folder, number=number)
        given = {name: value for name, value in fields.items() if value is not None}
        try:
            theirs = msgspec.convert(given, _TheirRecord, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(say("transfer.not_a_memory", place=place, cause=error)) from error
        record = _translated(theirs)
        if cwd := (theirs.source.cwd or "")[:MAX_NAME_CHARS]:
            repository = repository_at(cwd)
            record.project_key = repository.folder if repository else cwd
        # Without its folder a project is known by name alone.
        record.project = _last_name(record.project_key or "") or theirs.project or None
        record.project_key = record.project_key or record.project
        source.records.append((place, record))
    if _had_capture_off(folder):
        source.warnings.append(say("hosts.capture_was_off"))
    return source


def _translated(theirs: _TheirRecord) -> Record:
    by_hand = theirs.category_source == "user"
    record = Record(
        id=theirs.id if _OWN_ID.fullmatch(theirs.id) else derived_id(theirs.id or theirs.text),
        text=theirs.text.strip(),
        time=theirs.updated_at or theirs.created_at,
        stored_at=theirs.created_at or theirs.updated_at,
        tags=theirs.tags,
        category=theirs.category if theirs.category in list(Category) else None,
        category_is_manual=by_hand,
        confidence=1.0 if by_hand else theirs.category_confidence,
        category_reasons=[say("category.chosen") if by_hand else say("category.as_in_dsh_memory")],
        importance=theirs.importance or _USUAL_IMPORTANCE,
        pinned=theirs.pinned,
        blocked=theirs.blocked,
        useful=theirs.feedback_useful,
        useless=theirs.feedback_useless,
        # There, one useful vote at any time lifts the suppression.
        useless_in_a_row=0 if theirs.feedback_useful else theirs.feedback_useless,
        merges=theirs.merged_count,
        recalls=theirs.hits,
        session=theirs.source.session_id,
    )
    if theirs.kind in ("dialogue", "episode") and len(record.text) <= MAX_TEXT_CHARS:
        _as_captured(record)
    return record


def _as_captured(record: Record) -> None:
    """Theirs are labelled in Chinese; ours only as episodes, and in the prompt's language."""
    record.kind = "captured"
    if not record.text.startswith(_USER):
        record.text = record.text.removeprefix(_ASSISTANT).strip() or record.text
        return
    prompt, _, reply = (part.strip() for part in record.text.removeprefix(_USER).partition(f"\n{_ASSISTANT}"))
    asks = is_only_question(prompt)
    record.prompt = None if asks else prompt or None
    if reply:
        record.text, record.reply = labelled(prompt, reply), reply
        record.question = prompt if asks else None
    elif prompt:
        record.text, record.only_asks = prompt, asks


def _last_name(path: str) -> str:
    """The store may come from another operating system."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _had_capture_off(folder: Path) -> bool:
    with contextlib.suppress(InputError):  # to the plugin, a missing or broken file means its defaults
        config = parsed(read_file(folder / "config.json"), "config.json")
        return isinstance(config, dict) and config.get("capture") is False
    return False
