"""What is known about a conversation at the moment when a prompt arrives."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from memloft.memories import conversations, timeline
from memloft.memories.draft import is_about_the_user
from memloft.memories.memory import StoredMemory
from memloft.memories.projects import project_key_at, project_names
from memloft.memories.repository import repository_around
from memloft.messages import worded
from memloft.search.searcher import Situation
from memloft.store.connection import Connection
from memloft.text.fold import fold, language_of

RECENT_TURNS = 12


@dataclass(frozen=True)
class Context:
    situation: Situation
    prompt: str
    is_in_a_project: bool
    project_key: str | None
    """Also None in a project that has no memories yet."""
    project_names: Mapping[str | None, str]
    prompts_so_far: int
    """Since the conversation began or was last compacted."""
    compacted_at: float
    in_view: set[int]
    """Hashes of the texts that its model has been given and can still see."""
    said_so_far: list[str]
    """Its latest turns, as they were captured."""

    @classmethod
    def read(cls, db: Connection, situation: Situation, prompt: str) -> "Context":
        session, cwd = situation.caller.session, situation.caller.cwd
        key = situation.caller.project_key or project_key_at(db, cwd)
        since = conversations.compacted_at(db, session) if session else 0.0
        said = timeline.turns_of(db, session, RECENT_TURNS) if session else []
        return cls(
            situation,
            prompt,
            is_in_a_project=key is not None or repository_around(cwd) is not None,
            project_key=key,
            project_names=project_names(db),
            prompts_so_far=conversations.prompts_so_far(db, session) if session else 0,
            compacted_at=since,
            in_view=conversations.still_in_context(db, session) if session else set(),
            said_so_far=[turn.text for turn in said if turn.stored_at > since],
        )

    @property
    def is_opening(self) -> bool:
        return not self.prompts_so_far

    @cached_property
    def named_projects(self) -> set[str | None]:
        folded = fold(self.prompt[:2000])
        return {
            key for key, name in self.project_names.items() if len(name) > 1 and _has_word(folded, fold(name))
        }

    def worded(self, message: str) -> str:
        """In the prompt's language."""
        return str(worded(message, language_of(self.prompt)))

    def is_foreign(self, memory: StoredMemory) -> bool:
        """Whether it belongs to another project, which the prompt does not name."""
        if memory.project_key in (None, self.project_key) or memory.project_key in self.named_projects:
            return False
        return memory.rule == "standing" or (self.is_in_a_project and not is_about_the_user(memory))

    def may_give(self, memory: StoredMemory) -> bool:
        is_own_talk = memory.kind == "captured" and memory.session == self.situation.caller.session
        is_still_in_view = is_own_talk and memory.stored_at > self.compacted_at
        return not (memory.blocked or memory.muted or memory.only_asks or is_still_in_view)


def _has_word(text: str, word: str) -> bool:
    return word in text and re.search(rf"(?<![a-z0-9/_-]){re.escape(word)}(?![a-z0-9_-])", text) is not None
