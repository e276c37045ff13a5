"""memloft's own entries in an agent's configuration: what they are, and how to tell them from the user's."""

import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from memloft.hosts.agents.config_file import ConfigFile, Table
from memloft.hosts.agents.names import Agent
from memloft.store.home import Home

SERVER = "memloft"
# The hook keeps to its own, shorter deadline.
TIMEOUT_SECONDS = 30
# Without -P, Python would import modules from the folder that the agent is working in.
_MODULE = ("-P", "-m", "memloft")


class Registered(NamedTuple):
    event: str
    group: int
    place: int
    handler: Table

    @property
    def words(self) -> list[str]:
        return _words(self.handler)


def _words(handler: Any) -> list[str]:
    try:
        return shlex.split(handler["command"].removeprefix("& "))
    except (AttributeError, KeyError, TypeError, ValueError):
        return []


def _key_file(home: Home) -> str | None:
    """An agent need not have the user's environment, and gives an MCP server little of its own."""
    return (
        None
        if home.key_file.parent == home.folder and home.key_file.name == "key.bin"
        else home.key_file.as_posix()
    )


def hook_command(agent: Agent, home: Home) -> str:
    words = [Path(sys.executable).as_posix(), *_MODULE, "hook", agent.name, "--home", home.folder.as_posix()]
    command = shlex.join([*words, *(["--key-file", key] if (key := _key_file(home)) else [])])
    is_quoted_for_powershell = os.name == "nt" and agent.uses_powershell and command.startswith("'")
    return f"& {command}" if is_quoted_for_powershell else command


def _runs_our_hook(words: list[str], agent: Agent) -> bool:
    is_memloft = any(Path(word).stem == "memloft" for word in words[: len(_MODULE) + 1])
    return is_memloft and ("hook", agent.name) in pairwise(words)


def registered_hooks(file: ConfigFile, agent: Agent) -> Iterator[Registered]:
    """Any that runs `memloft hook AGENT`, from any installation, so that the same turn is never handled twice."""
    for event, groups in file.table("hooks").items():
        for number, group in enumerate(groups if isinstance(groups, list) else []):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for place, handler in enumerate(handlers if isinstance(handlers, list) else []):
                if _runs_our_hook(_words(handler), agent):
                    yield Registered(event, number, place, handler)


def add_hooks(file: ConfigFile, agent: Agent, home: Home) -> None:
    """One that is there stays in its place, since Codex knows by their places which hooks the user trusts."""
    command, present = hook_command(agent, home), list(registered_hooks(file, agent))
    for registered in present:
        registered.handler["command"] = command
    hooks = file.settings["hooks"] = file.table("hooks")
    for event, hook in agent.hooks.items():
        if all(registered.event != event for registered in present):
            timeout = TIMEOUT_SECONDS * agent.timeout_units_per_second
            handler = {"type": "command", "command": command, "timeout": timeout}
            group = {**({"matcher": hook.matcher} if hook.matcher else {}), "hooks": [handler]}
            file.require(hooks.setdefault(event, []), list, f"hooks.{event}").append(group)


def remove_hooks(file: ConfigFile, agent: Agent) -> None:
    hooks = file.table("hooks")
    for event, group, place, _ in reversed(list(registered_hooks(file, agent))):
        del hooks[event][group]["hooks"][place]
        if not hooks[event][group]["hooks"]:
            del hooks[event][group]
        if not hooks[event]:
            del hooks[event]
        if not hooks:
            del file.settings["hooks"]


def _server_arguments(agent: Agent) -> list[str]:
    return [*_MODULE, "mcp", "--agent", agent.name, "--home"]


def registered_server(file: ConfigFile, agent: Agent) -> Table | None:
    """None also for one that the user wrote, whose role or `--read-only` must not be lost."""
    entry, ours = file.table(agent.servers_key).get(SERVER), _server_arguments(agent)
    arguments = entry.get("args") if isinstance(entry, Mapping) else None
    return entry if isinstance(arguments, list) and arguments[: len(ours)] == ours else None


def add_server(file: ConfigFile, agent: Agent, home: Home) -> bool:
    """False if the user has their own by that name. Whatever they added to ours is kept."""
    ours = [*_server_arguments(agent), home.folder.as_posix()]
    servers = file.settings[agent.servers_key] = file.table(agent.servers_key)
    servers.setdefault(SERVER, {"command": "", "args": ours})
    if (entry := registered_server(file, agent)) is None:
        return False
    entry["command"], entry["args"] = Path(sys.executable).as_posix(), [*ours, *entry["args"][len(ours) :]]
    if key := _key_file(home):
        entry["env"] = {**entry.get("env", {}), "MEMLOFT_KEY_FILE": key}
    elif "MEMLOFT_KEY_FILE" in entry.get("env", {}):
        del entry["env"]["MEMLOFT_KEY_FILE"]
    return True


def remove_server(file: ConfigFile, agent: Agent) -> None:
    if registered_server(file, agent) is not None:
        del file.settings[agent.servers_key][SERVER]
        if not file.settings[agent.servers_key]:
            del file.settings[agent.servers_key]
