"""Who is asking, and so what they may see."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from memloft.messages import message_of, notice, say
from memloft.settings.levels import Level
from memloft.settings.settings import Settings

MAX_AGENT_CHARS = 60


class Role(StrEnum):
    OWNER = "owner"
    GUEST = "guest"
    GROUP = "group"
    UNKNOWN = "unknown"

    @property
    def clearance(self) -> Level:
        """The strictest level of note or memory that this role may see."""
        return Level.SECRET if self is Role.OWNER else Level.PUBLIC


@dataclass(frozen=True)
class Caller:
    """Without a session the caller is whoever holds the key, that is, the owner."""

    session: str | None = None
    cwd: str | None = None
    turn: str | None = None
    parent: str | None = None  # a subagent's conversation, whose role it has
    role: Role | None = None  # fixed by whoever started the process; never taken from a request
    agent: str | None = None  # the program that holds the conversation, such as dsh or codex
    project_key: str | None = None  # for a trial in a project whose folder may not be on this machine


class Roles:
    def __init__(self) -> None:
        self._source: tuple[str, bytes] | None = None
        self._keys: dict[str, str] = {}
        self.problem: str | None = None

    def of(self, caller: Caller, settings: Settings) -> Role:
        if caller.role is not None:
            return caller.role
        session = caller.parent or caller.session
        if session is None or not settings.session_map:
            return Role.OWNER
        self.refresh(settings.session_map)
        key = self._keys.get(session)
        if key is None:
            return Role.UNKNOWN
        channel, colon, person = key.partition(":")
        if channel in ("group", "grp"):
            return Role.GROUP
        is_owner = channel == "bot" or (person if colon else key) in settings.owner_ids
        return Role.OWNER if is_owner else Role.GUEST

    def refresh(self, path: str) -> None:
        """A map that cannot be read leaves the last good one in force."""
        if self._source and self._source[0] != path:
            self._source, self._keys = None, {}
        try:
            # Compared by content: taking a role away may change neither the size nor the mtime.
            source = (path, Path(path).read_bytes())
            if source != self._source:
                self._keys = _keys_by_session(json.loads(source[1]))
                self._source = source
            self.problem = None
        except (OSError, ValueError, RecursionError) as error:
            outcome = say("settings.last_map_stays") if self._source else say("settings.public_only")
            self.problem = say(
                "settings.session_map_unreadable", path=path, cause=_cause(error), outcome=outcome
            )
            notice(self.problem)


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return say("settings.not_utf8")
    if isinstance(error, json.JSONDecodeError):
        return say("settings.bad_json", line=error.lineno, cause=error.msg)
    return str(error.strerror) if isinstance(error, OSError) else message_of(error)


def _keys_by_session(entries: object) -> dict[str, str]:
    if not isinstance(entries, dict):
        raise ValueError(say("settings.not_an_object"))
    return {
        entry["sessionId"]: key
        for key, entry in entries.items()
        if isinstance(entry, dict) and isinstance(entry.get("sessionId"), str)
    }
