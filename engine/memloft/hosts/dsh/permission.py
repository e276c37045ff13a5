"""Whose conversations may be back-filled. A log does not name its profile, so every profile's rules apply."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from memloft.errors import InputError
from memloft.hosts.dsh.plugin_rules import plugin_rules
from memloft.settings.roles import Caller, Role, Roles
from memloft.settings.settings import Settings
from memloft.store.files import expanded

_ANYONE = Caller("")


class Permission:
    def __init__(self, settings: Settings, dsh_homes: Iterable[Path]) -> None:
        if not settings.memory.capture:
            raise InputError("Memory is paused. Resume it with `memloft config set memory.capture true`.")
        stated = [_with_rules(settings, path, rules) for path, rules in plugin_rules(dsh_homes)]
        self._maps = [(Roles(), each) for each in stated or [settings]]
        excluded = tuple(pattern for each in (settings, *stated) for pattern in each.memory.exclude_projects)
        memory = msgspec.structs.replace(settings.memory, exclude_projects=excluded)
        self.settings = msgspec.structs.replace(settings, memory=memory)
        for roles, each in self._maps:
            roles.of(_ANYONE, each)
            if roles.problem:
                raise InputError(
                    f"Nothing was back-filled: without the session map {each.session_map} the owner cannot be "
                    "told from guests. If that path is relative, run this in DSH's working directory."
                )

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
        raise InputError(f"{path} has a bad setting: {error}.") from error
    if not stated.memory.capture:
        raise InputError(f"Memory is paused by memory.capture in {path}. Remove that to back-fill.")
    return msgspec.structs.replace(
        stated, session_map=stated.session_map and str(expanded(stated.session_map))
    )
