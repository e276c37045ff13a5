"""A memory as it is stored, and as users see it."""

import json
from typing import Any, Literal

import msgspec
from msgspec import Struct, structs

from memloft.store.connection import Row
from memloft.text.times import to_iso

Kind = Literal["saved", "captured"]

STARTING_IMPORTANCE: dict[Kind, float] = {"saved": 0.6, "captured": 0.3}
MUTED_AFTER = 3
_JSON_COLUMNS = ("tags", "runners_up", "category_reasons")


class StoredMemory(Struct, kw_only=True):
    """One row of memory_items."""

    id: int | None = None
    uid: str
    kind: Kind
    replaced_by: str | None = None
    time: float
    stored_at: float
    session: str | None = None
    position: int | None = None
    speaker: str | None = None
    project_key: str | None = None
    project: str | None = None
    category: str = "uncategorized"
    confidence: float = 0.0
    category_is_manual: bool = False
    importance: float
    pinned: bool = False
    blocked: bool = False
    useful: int = 0
    useless: int = 0
    useless_in_a_row: int = 0
    merges: int = 0
    recalls: int = 0
    only_asks: bool = False
    text_hash: int = 0
    text: str
    prompt: str | None = None
    tags: list[str] = []
    runners_up: list[tuple[str, float]] = []
    category_reasons: list[str] = []

    @classmethod
    def from_row(cls, row: Row) -> "StoredMemory":
        values = dict(zip(row.keys(), row, strict=True))  # looking each column up by name is slow
        for name in _JSON_COLUMNS:
            values[name] = msgspec.json.decode(values[name])
        return cls(**values)

    def to_row(self) -> dict[str, Any]:
        values = structs.asdict(self)
        return values | {name: json.dumps(values[name], ensure_ascii=False) for name in _JSON_COLUMNS}

    @property
    def labels(self) -> str:
        return "\n".join([*self.tags, self.speaker or ""])

    @property
    def statement(self) -> str | None:
        """What the user stated or had saved. An assistant's words and a bare question state nothing."""
        return self.text if self.kind == "saved" else self.prompt

    @property
    def muted(self) -> bool:
        return self.useless_in_a_row >= MUTED_AFTER


class Version(Struct, frozen=True):
    id: str
    text: str
    time: str


class Memory(Struct, frozen=True, rename="camel"):
    id: str
    kind: Kind
    text: str
    time: str
    tags: list[str]
    category: str
    confidence: float
    runners_up: dict[str, float]
    category_reasons: list[str]
    project: str | None
    session: str | None
    speaker: str | None
    importance: float
    pinned: bool
    blocked: bool
    muted: bool
    useful: int
    useless: int
    merges: int
    recalls: int
    replaced_by: str | None
    history: list[Version]


def versions_of(memories: list[StoredMemory]) -> list[Version]:
    return [Version(memory.uid, memory.text, to_iso(memory.time)) for memory in memories]


def public_memory(memory: StoredMemory, history: list[StoredMemory]) -> Memory:
    return Memory(
        id=memory.uid,
        kind=memory.kind,
        text=memory.text,
        time=to_iso(memory.time),
        tags=memory.tags,
        category=memory.category,
        confidence=memory.confidence,
        runners_up=dict(memory.runners_up),
        category_reasons=memory.category_reasons,
        project=memory.project,
        session=memory.session,
        speaker=memory.speaker,
        importance=round(memory.importance, 3),
        pinned=bool(memory.pinned),
        blocked=bool(memory.blocked),
        muted=memory.muted,
        useful=memory.useful,
        useless=memory.useless,
        merges=memory.merges,
        recalls=memory.recalls,
        replaced_by=memory.replaced_by,
        history=versions_of(history),
    )
