"""The toolbox of a server that may be working beside an agent's hooks."""

import secrets
from typing import Any

from memloft import Conversation, Memloft
from memloft.doors.mcp.toolbox import Answer, Toolbox


class AgentToolbox(Toolbox):
    def __init__(self, loft: Memloft, role: str, cwd: str, *, read_only: bool, agent: str | None) -> None:
        super().__init__(loft, role, cwd, read_only=read_only)
        self._agent = agent
        self._joined: Conversation | None = None

    def call(self, name: str, arguments: dict[str, Any]) -> Answer:
        self._joined = (
            self._loft.claim_call(self._agent, arguments) if self._agent and self.may_write else None
        )
        return super().call(name, arguments)

    def _conversation(self) -> Conversation:
        session = None if self._read_only else f"mcp-{secrets.token_hex(8)}"
        return self._joined or self._loft.conversation(
            session, cwd=self._cwd, role=self._role, agent=self._agent
        )
