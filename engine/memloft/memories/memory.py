"""A memory as it is stored, and as users see it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import msgspec
from msgspec import Struct, structs

from memloft.messages import from_data
from memloft.store.connection import Row
from memloft.text.summary import labelled
from memloft.text.times import to_iso

Kind = Literal["saved", "captured"]

STARTING_IMPORTANCE: dict[Kind, float] = {"saved": 0.6, "captured": 0.3}
MUTED_AFTER = 3
MOST_ORIGINS = 500
_JSON_COLUMNS = ("tags", "runners_up", "category_reasons")


class StoredOrigin(Struct, frozen=True, array_like=True):
    """One conversation in which a memory was said, from the first time that it was said there."""

    session: str | None
    project_key: str | None
    time: float
    position: int | None = None
    agent: str | None = None


_ORIGINS = msgspec.json.Decoder(list[StoredOrigin])


class StoredMemory(Struct, kw_only=True):
    """One row of memory_items."""

    id: int | None = None
    uid: str
    kind: Kind
    replaced_by: str | None = None
    time: float
    first_said_at: float
    stored_at: float
    changed_at: float
    session: str | None = None
    position: int | None = None
    speaker: str | None = None
    project_key: str | None = None
    project_is_manual: bool = False
    rule: Literal["standing", "suggested", "dismissed"] | None = None
    rule_rank: float | None = None
    category: str = "uncategorized"
    confidence: float = 0.0
    category_is_manual: bool = False
    importance: float
    pinned: bool = False
    pinned_everywhere: bool = False
    blocked: bool = False
    useful: int = 0
    useless: int = 0
    useless_in_a_row: int = 0
    merges: int = 0
    recalls: int = 0
    only_asks: bool = False
    prompt_states: bool = False
    text_hash: int = 0
    text: str
    prompt: str | None = None
    reply: str | None = None
    origins: list[StoredOrigin] = []
    tags: list[str] = []
    runners_up: list[tuple[str, float]] = []
    category_reasons: list[Any] = []
    """As `to_data` gives them. Most memories that are read are never shown, so they are worded only then."""

    @classmethod
    def from_row(cls, row: Row) -> "StoredMemory":
        values = dict(zip(row.keys(), row, strict=True))  # looking each column up by name is slow
        for name in _JSON_COLUMNS:
            values[name] = msgspec.json.decode(values[name])
        values["origins"] = _ORIGINS.decode(values["origins"])
        return cls(**values)

    def to_row(self) -> dict[str, Any]:
        values = structs.asdict(self)
        return values | {
            name: msgspec.json.encode(values[name]).decode() for name in (*_JSON_COLUMNS, "origins")
        }

    def set_halves(self, prompt: str | None, reply: str | None) -> None:
        self.prompt, self.reply = prompt or None, reply or None
        self.text = labelled(prompt, reply) if prompt and reply else prompt or reply or ""
        self.prompt_states = self.prompt_states and bool(prompt)
        self.only_asks = not reply and not self.prompt_states

    def set_origins(self, origins: list[StoredOrigin]) -> None:
        """One for each conversation and project. The first says where the memory stands among turns."""
        distinct: dict[object, StoredOrigin] = {}
        for origin in origins:
            distinct.setdefault((origin.session, origin.project_key), origin)
        first, *later = distinct.values()
        self.origins = [first, *later[1 - MOST_ORIGINS :]]
        self.session, self.position = first.session, first.position
        self.first_said_at = min(origin.time for origin in self.origins)

    @property
    def halves(self) -> list[str]:
        """Empty unless it has both a prompt and a reply."""
        return [self.prompt, self.reply] if self.prompt and self.reply else []

    @property
    def labels(self) -> str:
        return "\n".join([*self.tags, self.speaker or ""])

    @property
    def statement(self) -> str | None:
        """What the user stated or had saved. An assistant's words and a bare question state nothing."""
        return self.text if self.kind == "saved" else self.prompt if self.prompt_states else None

    @property
    def muted(self) -> bool:
        return self.useless_in_a_row >= MUTED_AFTER


class Fact(Struct, frozen=True):
    """What someone asks to have saved."""

    text: str
    tags: Iterable[str] = ()
    replaces: str | None = None
    project: str | None = None
    """A project's name or folder, or "*" for all. Without it, the caller's."""
    rule: Literal["project", "global"] | None = None
    is_from_a_model: bool = False


class Version(Struct, frozen=True):
    id: str
    text: str
    time: str


class Origin(Struct, frozen=True):
    session: str | None
    project: str | None
    time: str
    agent: str | None = None

    def describe(self) -> str:
        conversation = f"in the conversation {self.session}" if self.session else "outside a conversation"
        about = ", ".join(filter(None, [self.agent, self.project and f"project {self.project}"]))
        return conversation + (f" ({about})" if about else "")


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
    first_said: str
    changed: str
    prompt: str | None
    reply: str | None
    origins: list[Origin]
    amended_by: list[Version]
    """Later memories that may amend it, oldest first."""
    agent: str | None
    """The program in which it was first said."""
    rule: Literal["standing", "suggested", "dismissed"] | None


class Pinned(Memory, frozen=True, rename="camel"):
    left_out: list[Version]
    """The rules and pins that do not fit a briefing that has this one."""


def versions_of(memories: list[StoredMemory]) -> list[Version]:
    return [Version(memory.uid, memory.text, to_iso(memory.time)) for memory in memories]


def origins_of(memory: StoredMemory, project_names: Mapping[str | None, str]) -> list[Origin]:
    return [
        Origin(o.session, project_names.get(o.project_key), to_iso(o.time), o.agent) for o in memory.origins
    ]


def public_memory(
    memory: StoredMemory,
    history: list[StoredMemory],
    amendments: list[StoredMemory],
    project_names: Mapping[str | None, str],
) -> Memory:
    return Memory(
        id=memory.uid,
        kind=memory.kind,
        text=memory.text,
        time=to_iso(memory.time),
        tags=memory.tags,
        category=memory.category,
        confidence=memory.confidence,
        runners_up=dict(memory.runners_up),
        category_reasons=from_data(memory.category_reasons),
        project=project_names.get(memory.project_key),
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
        first_said=to_iso(memory.first_said_at),
        changed=to_iso(memory.changed_at),
        prompt=memory.prompt,
        reply=memory.reply,
        origins=origins_of(memory, project_names),
        amended_by=versions_of(amendments),
        agent=memory.origins[0].agent,
        rule=memory.rule,
    )
