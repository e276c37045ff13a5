"""Put the plugin into a DSH profile, or take it out, without pnpm or a network."""

import os
import shutil
from pathlib import Path
from typing import Literal

from msgspec import Struct

from memloft.errors import InputError, MemloftError
from memloft.hosts.dsh import bundle
from memloft.hosts.dsh.findings import findings_in
from memloft.hosts.dsh.profile import PACKAGE, Manifest, Profile
from memloft.messages import say
from memloft.store.files import patiently


class PluginChange(Struct):
    outcome: Literal["installed", "updated", "unchanged", "removed", "absent"]
    profile: str
    folder: str


def install_plugin(profile_name: str) -> PluginChange:
    """The files come before the listing, so that DSH never finds a listed bundle half written."""
    profile = Profile.named(profile_name)
    folder = profile.plugin_folder
    files, record = bundle.shipped_files(), bundle.engine_record()
    with profile.locked():
        manifest = _manifest_that_is_ours_to_change(profile)
        was_listed = PACKAGE in manifest.bundles
        stale = [copy for copy in (folder, profile.reserve_folder) if not _holds(copy, files, record)]
        for copy in stale:
            _replace_folder(copy, {**files, bundle.ENGINE_RECORD: record})
        if not was_listed:
            manifest.bundles.append(PACKAGE)
            profile.write_manifest(manifest)
    if not was_listed:
        return PluginChange("installed", profile.name, str(folder))
    return PluginChange("updated" if stale else "unchanged", profile.name, str(folder))


def uninstall_plugin(profile_name: str) -> PluginChange:
    """The store, and the user's settings for the plugin, stay."""
    profile = Profile.named(profile_name)
    folder = profile.plugin_folder
    with profile.locked():
        manifest = _manifest_that_is_ours_to_change(profile)
        was_there = PACKAGE in manifest.bundles or os.path.lexists(folder)
        if PACKAGE in manifest.bundles:
            manifest.bundles[:] = [name for name in manifest.bundles if name != PACKAGE]
            profile.write_manifest(manifest)
        _remove_copy(folder)
        if not any(map(_may_need_the_reserve, Profile.every())):
            _remove_copy(profile.reserve_folder)
    return PluginChange("removed" if was_there else "absent", profile.name, str(folder))


def plugin_findings() -> list[tuple[str, str]]:
    """Each problem with its next step. There are none where the plugin works or is not installed."""
    return list(dict.fromkeys(finding for profile in Profile.every() for finding in findings_in(profile)))


def _manifest_that_is_ours_to_change(profile: Profile) -> Manifest:
    manifest = profile.read_manifest()
    if manifest.added_by_dsh:
        raise InputError(say("hosts.added_by_dsh", profile=profile.name, package=PACKAGE))
    return manifest


def _may_need_the_reserve(profile: Profile) -> bool:
    try:
        manifest = profile.read_manifest()
    except (MemloftError, OSError):
        return True
    return PACKAGE in manifest.bundles and not manifest.added_by_dsh


def _holds(folder: Path, files: dict[str, bytes], record: bytes) -> bool:
    record_file = folder / bundle.ENGINE_RECORD
    return (
        not folder.is_symlink()
        and record_file.is_file()
        and record_file.read_bytes() == record
        and bundle.files_of(folder) == files
    )


def _staging_folders(folder: Path) -> tuple[Path, Path]:
    return folder.with_name(f".{folder.name}.new"), folder.with_name(f".{folder.name}.old")


def _replace_folder(folder: Path, files: dict[str, bytes]) -> None:
    """Old files are never written to: they may be hard links into pnpm's store, or a linked checkout."""
    new, old = _staging_folders(folder)
    _remove(new)
    _remove(old)
    try:
        for name, content in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
        if os.path.lexists(folder):
            patiently(lambda: folder.rename(old))
        patiently(lambda: new.rename(folder))
    finally:
        if os.path.lexists(old) and not os.path.lexists(folder):
            patiently(lambda: old.rename(folder))
        _remove(new)
        _remove(old)


def _remove_copy(folder: Path) -> None:
    present = [path for path in (folder, *_staging_folders(folder)) if os.path.lexists(path)]
    for path in present:
        _remove(path)
    if present and not folder.parent.is_symlink() and not any(folder.parent.iterdir()):
        folder.parent.rmdir()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
