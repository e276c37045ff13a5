"""Whose conversations may be back-filled. A log does not name its profile, so every profile's rules apply."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import yaml

from memloft.errors import InputError
from memloft.messages import say
from memloft.settings.roles import Caller, Role, Roles
from memloft.settings.settings import Settings
from memloft.store.files import expanded

# dsh-memory-search's session map says who spoke before memloft was installed.
_ROWS = ("memloft", "memory-search")
_KEYS = ("sessionMap", "ownerIds", "memory.capture", "memory.excludeProjects")
_ANYONE = Caller("")


class _Loader(yaml.SafeLoader):
    """DSH's own tags, such as `!!js`, are read as their text."""


_Loader.add_multi_constructor(
    "", lambda _loader, _tag, node: str(node.value) if node.id == "scalar" else None
)


def plugin_rules(dsh_homes: Iterable[Path]) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each file that states some, with its values under dotted keys."""
    for home in dsh_homes:
        for path in sorted([*home.glob("cordis.patch.yml"), *home.glob("profiles/*/cordis.patch.yml")]):
            for config in _configs(_loaded(path)):
                memory = config.get("memory")
                nested = (
                    {f"memory.{key}": value for key, value in memory.items()}
                    if isinstance(memory, dict)
                    else {}
                )
                if rules := {
                    key: value
                    for key, value in (config | nested).items()
                    if key in _KEYS and value is not None
                }:
                    yield path, rules


def _loaded(path: Path) -> object:
    try:
        return yaml.load(path.read_bytes(), _Loader)
    except (OSError, ValueError, yaml.YAMLError, RecursionError) as error:
        raise InputError(say("hosts.rules_unreadable", path=path, cause=error)) from error


def _configs(patch: object) -> Iterator[dict[str, Any]]:
    entries = [entry for entry in patch if isinstance(entry, dict)] if isinstance(patch, list) else []
    inserted = [row for entry in entries if isinstance(entry.get("insert"), list) for row in entry["insert"]]
    for row in entries + inserted:
        if isinstance(row, dict) and row.get("id") in _ROWS and isinstance(row.get("config"), dict):
            yield row["config"]


class Permission:
    def __init__(self, settings: Settings, dsh_homes: Iterable[Path]) -> None:
        if not settings.memory.capture:
            raise InputError(say("hosts.paused"))
        stated = [_with_rules(settings, path, rules) for path, rules in plugin_rules(dsh_homes)]
        self._maps = [(Roles(), each) for each in stated or [settings]]
        excluded = tuple(pattern for each in (settings, *stated) for pattern in each.memory.exclude_projects)
        memory = msgspec.structs.replace(settings.memory, exclude_projects=excluded)
        self.settings = msgspec.structs.replace(settings, memory=memory)
        for roles, each in self._maps:
            roles.of(_ANYONE, each)
            if roles.problem:
                raise InputError(say("hosts.session_map_missing", session_map=each.session_map))

    def role_of(self, caller: Caller) -> Role:
        found = (roles.of(caller, settings) for roles, settings in self._maps)
        return next((role for role in found if role is not Role.OWNER), Role.OWNER)


def _with_rules(settings: Settings, path: Path, rules: dict[str, Any]) -> Settings:
    values = msgspec.to_builtins(settings)
    for key, value in rules.items():
        section, _, name = key.rpartition(".")
        (values[section] if section else values)[name] = value
    try:
        stated = msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        raise InputError(say("hosts.bad_setting", path=path, cause=error)) from error
    if not stated.memory.capture:
        raise InputError(say("hosts.paused_in_file", path=path))
    return msgspec.structs.replace(
        stated, session_map=stated.session_map and str(expanded(stated.session_map))
    )
