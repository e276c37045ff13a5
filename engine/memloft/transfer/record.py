"""A memory as it travels: one line of an export, and what every import is turned into first."""

import hashlib
import time
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from memloft.errors import InputError
from memloft.memories.classify import parse_category
from memloft.memories.drafting import MAX_TAG_CHARS, categorise, safe_tags, safe_text
from memloft.memories.memory import STARTING_IMPORTANCE, Kind, StoredMemory
from memloft.text.identity import accepted, passage, text_hash
from memloft.text.redact import mask_secrets
from memloft.text.times import to_seconds

# Above the limit for saving, because masking can lengthen a text.
MAX_TEXT_CHARS = 10_000
MAX_NAME_CHARS = 4096

Id = Annotated[str, Meta(pattern=r"\A[0-9a-f]{8,32}\Z")]
Count = Annotated[int, Meta(ge=0, le=2**31)]
Share = Annotated[float, Meta(ge=0, le=1)]
Reason = Annotated[str, Meta(max_length=1000)]


class Record(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True, omit_defaults=True):
    id: Id | None = None
    kind: Kind | None = None
    text: str
    time: str | None = None
    stored_at: str | None = None
    replaced_by: Id | None = None
    tags: Annotated[list[str], Meta(max_length=100)] = []
    category: str | None = None
    category_is_manual: bool = False
    confidence: Share = 0.0
    runners_up: Annotated[dict[str, Share], Meta(max_length=10)] = {}
    category_reasons: Annotated[list[Reason], Meta(max_length=20)] = []
    importance: Share | None = None
    pinned: bool = False
    blocked: bool = False
    useful: Count = 0
    useless: Count = 0
    useless_in_a_row: Count = 0
    merges: Count = 0
    recalls: Count = 0
    session: str | None = None
    position: Count | None = None
    speaker: str | None = None
    project: str | None = None
    project_key: str | None = None
    prompt: str | None = None
    only_asks: bool = False


class Source(Struct):
    """What was read. Each record comes with its place, for errors."""

    format: str
    records: list[tuple[str, Record]] = []
    warnings: list[str] = []


def exact_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def derived_id(*parts: object) -> str:
    """The same at every import, which is how the second one knows the memory."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=5).hexdigest()


def to_record(memory: StoredMemory) -> Record:
    values = structs.asdict(memory)
    for name in ("category_is_manual", "pinned", "blocked", "only_asks"):
        values[name] = bool(values[name])
    values |= {
        "id": memory.uid,
        "time": exact_time(memory.time),
        "stored_at": exact_time(memory.stored_at),
        "runners_up": dict(memory.runners_up),
    }
    return Record(**{name: values[name] for name in Record.__struct_fields__})


def to_memory(record: Record) -> StoredMemory:
    """Checked and masked, with what the record leaves out filled in."""
    kind, text = record.kind or "saved", safe_text(record.text, MAX_TEXT_CHARS)
    stored_at = time.time() if record.stored_at is None else to_seconds(record.stored_at)
    values: dict[str, Any] = structs.asdict(record) | {
        "id": None,
        "uid": record.id or derived_id(kind, text, record.speaker),
        "kind": kind,
        "text": text,
        "text_hash": text_hash(passage("", text)),
        "prompt": _masked(record.prompt, "prompt", MAX_TEXT_CHARS),
        "speaker": _masked(record.speaker, "speaker", 2 * MAX_TAG_CHARS),
        "tags": _tags_without_secrets(record, text),
        "time": stored_at if record.time is None else to_seconds(record.time),
        "stored_at": stored_at,
        "importance": STARTING_IMPORTANCE[kind] if record.importance is None else record.importance,
        "pinned": record.pinned and not record.replaced_by,
        "category": str(parse_category(record.category or "uncategorized")),
        "runners_up": [(str(parse_category(name)), share) for name, share in record.runners_up.items()],
        "category_reasons": [accepted(reason, "reason") for reason in record.category_reasons],
    }
    for name in ("session", "project", "project_key"):
        values[name] = values[name] and accepted(values[name], name, MAX_NAME_CHARS)
    memory = StoredMemory(**values)
    if memory.replaced_by == memory.uid:
        raise InputError("The memory is replaced by itself.")
    if memory.tags != record.tags or text != record.text:
        memory.category_reasons = []  # they quote words and tags, perhaps one that is now masked
    if not record.category:
        memory.category_is_manual = False
        categorise(memory)
    return memory


def _tags_without_secrets(record: Record, masked_text: str) -> list[str]:
    """dsh-memory cuts tags out of the text, and on its own a password has no shape to be known by."""
    before, after = record.text.casefold(), masked_text.casefold()
    return safe_tags(tag for tag in record.tags if tag.casefold() in after or tag.casefold() not in before)


def _masked(text: str | None, what: str, limit: int) -> str | None:
    return text and mask_secrets(accepted(text, what, limit))
