"""Why the plugin would not work in a profile, told without starting DSH."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from memloft.errors import InputError, MemloftError
from memloft.hosts.dsh import bundle
from memloft.hosts.dsh.profile import PACKAGE, Manifest, Profile
from memloft.messages import message_of, say
from memloft.settings.layers import check_names
from memloft.store.home import dsh_home

Finding = tuple[str, str]

_ROW = "memloft"
_PLUGINS_OWN_KEYS = ("home", "command", "deadlineMs")
# Their tools have the same names as ours.
_REPLACED_PLUGINS = ("dsh-memory", "dsh-memory-search")


def findings_in(profile: Profile) -> Iterator[Finding]:
    has_files = os.path.lexists(profile.plugin_folder)
    try:
        manifest = profile.read_manifest()
    except (MemloftError, OSError) as error:
        if has_files:
            yield message_of(error), say("hosts.correct_manifest")
        return
    if not (has_files or manifest.added_by_dsh or PACKAGE in manifest.bundles):
        return
    if problem := _fault_of_the_copy(profile, manifest):
        yield say("hosts.in_profile", name=profile.name, problem=problem), _repair(profile, manifest)
    for name in manifest.bundles:
        if str(name).rpartition("/")[2] in _REPLACED_PLUGINS:
            yield (
                say("hosts.rival_plugin", profile=profile.name, name=name),
                say("hosts.remove_rival", profile=profile.name, name=name),
            )
    yield from _faults_of_the_row([profile.folder / "cordis.patch.yml", dsh_home() / "cordis.patch.yml"])


def _fault_of_the_copy(profile: Profile, manifest: Manifest) -> str | None:
    has_its_own = manifest.added_by_dsh or (profile.plugin_folder / "package.json").exists()
    folder = profile.plugin_folder if has_its_own else profile.reserve_folder
    version = bundle.version_of(folder)
    if version is None:
        return say("hosts.files_damaged")
    if PACKAGE not in manifest.bundles:
        return say("hosts.not_loaded")
    if version != bundle.engine_version():
        return say("hosts.versions_differ", plugin=version, engine=bundle.engine_version())
    if manifest.added_by_dsh:
        return None
    program = bundle.recorded_program(folder)
    if program is None:
        # A whole checkout, copied or linked by hand, finds or builds an engine itself.
        return None if (folder / "pyproject.toml").exists() else say("hosts.engine_unrecorded")
    if not program.is_file():
        return say("hosts.engine_gone", program=program)
    if program == Path(bundle.engine_command()[0]) and bundle.files_of(folder) != bundle.shipped_files():
        return say("hosts.files_differ")
    return None


def _repair(profile: Profile, manifest: Manifest) -> str:
    if manifest.added_by_dsh:
        spec = manifest.content["dependencies"][PACKAGE]
        return say("hosts.add_again", profile=profile.name, spec=spec)
    return say("hosts.reinstall", profile=profile.name)


def _faults_of_the_row(patch_files: list[Path]) -> Iterator[Finding]:
    disabled_in = None
    for path in patch_files:
        try:
            # BaseLoader builds only strings, lists and mappings, and passes over DSH's `!!js` tags.
            entries = _mappings(yaml.load(path.read_bytes(), yaml.BaseLoader))
        except FileNotFoundError:
            continue
        except (OSError, yaml.YAMLError) as error:
            yield (
                say("hosts.patch_unreadable", path=path, cause=" ".join(str(error).split())),
                say("hosts.correct_file"),
            )
            continue
        for entry in entries:
            if any(row.get("id") == _ROW for row in _mappings(entry.get("insert"))):
                yield (
                    say("hosts.row_inserted_twice", path=path, row=_ROW),
                    say("hosts.write_without_insert", row=_ROW),
                )
            if entry.get("id") == _ROW and isinstance(config := entry.get("config"), dict):
                yield from _unknown_settings(path, config)
            if entry.get("id") == _ROW and "disabled" in entry:
                disabled_in = path if str(entry["disabled"]).lower() == "true" else None
    if disabled_in:
        yield say("hosts.disabled", path=disabled_in), say("hosts.enable", row=_ROW)


def _unknown_settings(path: Path, config: dict[str, Any]) -> Iterator[Finding]:
    """Only the names: a value may be an expression that DSH works out."""
    try:
        check_names({name: value for name, value in config.items() if name not in _PLUGINS_OWN_KEYS})
    except InputError as error:
        yield say("hosts.in_file", path=path, cause=error), say("hosts.correct_setting")


def _mappings(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
