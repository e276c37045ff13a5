"""Register memloft with an agent, or take it out again."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from memloft.hosts.agents import failures, registration
from memloft.hosts.agents.config_file import ConfigFile
from memloft.hosts.agents.names import Agent
from memloft.messages import say
from memloft.store.files import expanded, write_whole
from memloft.store.home import Home


class Connected(Struct, rename="camel"):
    """Kept in the store's folder, so that `doctor` reads no agent's files but those that `connect` wrote to."""

    hooks_file: str
    servers_file: str
    has_server: bool


class Change(Struct, rename="camel"):
    outcome: Literal["connected", "unchanged", "removed", "absent"]
    dry_run: bool
    diffs: dict[str, str]
    """By the path of each file that changes."""
    remarks: list[str]


def record_file(home: Home, agent: Agent) -> Path:
    return home.folder / f"connected-{agent.name}.json"


def _located(agent: Agent, places: tuple[str, str]) -> Path:
    moved = os.environ.get(agent.folder_variable)
    return (expanded(moved) / places[1] if moved else Path.home() / places[0]).absolute()


class Connector:
    def __init__(self, agent: Agent, home: Home) -> None:
        """Both files are parsed before either is written."""
        self._agent, self._home = agent, home
        paths = [_located(agent, places) for places in (agent.hooks_file, agent.servers_file)]
        self._files = {path: ConfigFile(path) for path in paths}
        self._hooks, self._servers = (self._files[path] for path in paths)

    def connect(self, *, dry_run: bool) -> Change:
        agent, home, remarks = self._agent, self._home, []
        registration.add_hooks(self._hooks, agent, home)
        has_server = False
        if not find_spec("mcp"):
            remarks.append(say("agents.needs_mcp", agent=agent.name))
        elif not (has_server := registration.add_server(self._servers, agent, home)):
            remarks.append(say("agents.own_server_kept", path=self._servers.path))
        if agent.asks_for_trust and self._hooks.has_changed:
            remarks.append(say("agents.give_trust", title=agent.title))
        diffs = self._apply(dry_run)
        if not dry_run:
            connected = Connected(str(self._hooks.path), str(self._servers.path), has_server)
            write_whole(record_file(home, agent), msgspec.json.encode(connected))
        return Change("connected" if diffs else "unchanged", dry_run, diffs, remarks)

    def remove(self, *, dry_run: bool) -> Change:
        registration.remove_hooks(self._hooks, self._agent)
        registration.remove_server(self._servers, self._agent)
        diffs = self._apply(dry_run)
        if not dry_run:
            record_file(self._home, self._agent).unlink(missing_ok=True)
            failures.clear(self._home, self._agent.name)
        return Change("removed" if diffs else "absent", dry_run, diffs, [])

    def _apply(self, dry_run: bool) -> dict[str, str]:
        changed = [file for file in self._files.values() if file.has_changed]
        diffs = {str(file.path): file.diff() for file in changed}
        for file in [] if dry_run else changed:
            file.save()
        return diffs
