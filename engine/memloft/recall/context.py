"""What is known about a conversation at the moment when a prompt arrives."""

from collections.abc import Mapping
from dataclasses import dataclass

from memloft.memories import conversations
from memloft.memories.projects import project_key_at, project_names
from memloft.search.evidence import Evidence
from memloft.search.searcher import Situation
from memloft.store.connection import Connection


@dataclass(frozen=True)
class Context:
    situation: Situation
    prompt: str
    project_key: str | None
    project_names: Mapping[str | None, str]
    is_opening: bool
    """The conversation has just begun, or has just been compacted."""
    compacted_at: float
    in_view: set[int]
    """Hashes of the texts that its model has been given and can still see."""

    @classmethod
    def read(cls, db: Connection, situation: Situation, prompt: str) -> "Context":
        session = situation.caller.session
        return cls(
            situation,
            prompt,
            project_key_at(db, situation.caller.cwd),
            project_names(db),
            is_opening=not session or conversations.is_first_step(db, session),
            compacted_at=conversations.compacted_at(db, session) if session else 0.0,
            in_view=conversations.still_in_context(db, session) if session else set(),
        )

    def may_recall(self, evidence: Evidence) -> bool:
        if (memory := evidence.candidate.memory) is None:
            return bool(evidence.candidate.text.strip())
        is_own_talk = memory.kind == "captured" and memory.session == self.situation.caller.session
        is_still_in_view = is_own_talk and memory.stored_at > self.compacted_at
        return not (memory.blocked or memory.muted or memory.only_asks or is_still_in_view)
