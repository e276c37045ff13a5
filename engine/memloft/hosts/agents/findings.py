"""What `doctor` checks of the agents that were connected to this store."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from memloft.errors import InputError
from memloft.hosts.agents.config_file import ConfigFile
from memloft.hosts.agents.connecting import Connected, record_file
from memloft.hosts.agents.failures import failure_findings
from memloft.hosts.agents.names import AGENTS, Agent
from memloft.hosts.agents.registration import Registered, registered_hooks, registered_server
from memloft.messages import message_of, say
from memloft.store.home import Home

Finding = tuple[str, str]


def agent_findings(home: Home) -> list[Finding]:
    """Each problem with its next step."""
    connected = [agent for agent in AGENTS.values() if record_file(home, agent).exists()]
    found = [finding for agent in connected for finding in _findings_of(agent, home)]
    return list(dict.fromkeys([*found, *failure_findings(home)]))


def has_working_hooks(home: Home, agent: Agent) -> bool:
    return record_file(home, agent).exists() and not any(_findings_of(agent, home))


def _findings_of(agent: Agent, home: Home) -> Iterator[Finding]:
    again = say("agents.connect_again", agent=agent.name, home=home.folder)
    try:
        connected = msgspec.json.decode(record_file(home, agent).read_bytes(), type=Connected)
        hooks, servers = ConfigFile(Path(connected.hooks_file)), ConfigFile(Path(connected.servers_file))
        registered = list(registered_hooks(hooks, agent))
        if missing := [event for event in agent.hooks if all(hook.event != event for hook in registered)]:
            yield say("agents.hooks_missing", path=hooks.path, events=missing), again
        commands = [(hooks.path, hook.words) for hook in registered]
        if server := registered_server(servers, agent):
            commands.append((servers.path, [str(server.get("command")), *server["args"]]))
        elif connected.has_server:
            yield say("agents.server_missing", path=servers.path), again
        for path, words in commands:
            yield from ((problem, again) for problem in _command_problems(path, words, home))
        yield from _switched_off(agent, hooks, servers, registered)
    except (InputError, OSError, msgspec.DecodeError) as error:
        yield say("agents.cannot_check", title=agent.title, cause=message_of(error)), again


def _command_problems(path: Path, words: list[str], home: Home) -> Iterator[str]:
    if not shutil.which(words[0]):
        yield say("agents.program_gone", path=path, program=words[0])
    if "--home" in words[:-1]:
        store = Path(words[words.index("--home") + 1])
        if store.resolve() != home.folder.resolve():
            yield say("agents.other_store", path=path, store=store)


def _switched_off(
    agent: Agent, hooks: ConfigFile, servers: ConfigFile, registered: list[Registered]
) -> Iterator[Finding]:
    switches = [
        (hooks.path, "disableAllHooks", hooks.settings.get("disableAllHooks") is True),
        (hooks.path, "hooksConfig.enabled", hooks.table("hooksConfig").get("enabled") is False),
        (servers.path, "features.hooks", servers.table("features").get("hooks") is False),
    ]
    for path, setting, is_off in switches:
        if is_off:
            yield say("agents.hooks_off", path=path, setting=setting), say("agents.switch_on")
    if agent.asks_for_trust and not all(_is_trusted(hook, hooks.path, servers) for hook in registered):
        yield say("agents.untrusted", title=agent.title), say("agents.give_trust", title=agent.title)


def _is_trusted(hook: Registered, path: Path, config: ConfigFile) -> bool:
    """Only whether a review is on record. The hash that it holds is the agent's own affair."""
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
    states = config.table("hooks").get("state", {})
    keys = {f"{spelling}:{event}:{hook.group}:{hook.place}" for spelling in (path, path.resolve())}
    return any("trusted_hash" in states.get(key, {}) and states[key].get("enabled", True) for key in keys)
