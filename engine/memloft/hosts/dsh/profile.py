"""A DSH profile: a folder whose package.json lists the bundles to load."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memloft.errors import InputError, MemloftError
from memloft.messages import say
from memloft.store.files import move
from memloft.store.home import dsh_home

PACKAGE = "dsh-memloft"
_MADE_ON_FIRST_USE = ("web", "headless", "sdk", "acp")


@dataclass(frozen=True)
class Manifest:
    content: dict[str, Any]

    @property
    def bundles(self) -> list[str]:
        listed: list[str] = self.content["dsh"]["profile"]["bundles"]
        return listed

    @property
    def added_by_dsh(self) -> bool:
        """Whether pnpm owns the plugin's folder."""
        return PACKAGE in (self.content.get("dependencies") or ())


@dataclass(frozen=True)
class Profile:
    folder: Path

    @classmethod
    def every(cls) -> list["Profile"]:
        return [cls(path.parent) for path in sorted(dsh_home().glob("profiles/*/package.json"))]

    @classmethod
    def named(cls, name: str) -> "Profile":
        """Only DSH makes profiles: which bundles a new one needs depends on its version."""
        profiles = {profile.name: profile for profile in cls.every()}
        if name in profiles:
            return profiles[name]
        steps = [say("hosts.profiles", profiles=list(profiles))] if profiles else []
        if name in _MADE_ON_FIRST_USE:
            steps.append(say("hosts.make_profile", name=name))
        elif name == "desktop":
            steps.append(say("hosts.open_desktop"))
        steps.append(say("hosts.set_home"))
        raise InputError(say("hosts.no_such_profile", name=name, folder=dsh_home() / "profiles", steps=steps))

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def plugin_folder(self) -> Path:
        return self.folder / "node_modules" / PACKAGE

    @property
    def reserve_folder(self) -> Path:
        """Where Node looks next, for every profile. pnpm deletes `plugin_folder` when it adds any other plugin."""
        return self.folder.parent / "node_modules" / PACKAGE

    @property
    def manifest_file(self) -> Path:
        return self.folder / "package.json"

    def read_manifest(self) -> Manifest:
        try:
            manifest = Manifest(json.loads(self.manifest_file.read_bytes()))
            if isinstance(manifest.bundles, list):
                return manifest
        except (ValueError, RecursionError) as error:
            raise MemloftError(
                say("hosts.bad_manifest", manifest_file=self.manifest_file, cause=error)
            ) from error
        except (KeyError, TypeError):
            pass
        raise MemloftError(say("hosts.no_bundles", manifest_file=self.manifest_file))

    def write_manifest(self, manifest: Manifest) -> None:
        """In DSH's own layout. A link to the file, and its permissions, are kept."""
        target = self.manifest_file.resolve()
        draft = target.with_name(f".{target.name}.memloft")
        text = json.dumps(manifest.content, indent=2, ensure_ascii=False) + "\n"
        try:
            with draft.open("wb") as file:
                shutil.copymode(target, draft)
                file.write(text.encode(errors="backslashreplace"))
                file.flush()
                os.fsync(file.fileno())
            move(draft, target)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """DSH's own lock: a file that holds its writer's process id, which DSH takes over from the dead."""
        lock = self.folder / "package.json.lock"
        try:
            file = lock.open("xb", buffering=0)
        except FileExistsError:
            raise MemloftError(say("hosts.profile_locked", name=self.name, lock=lock)) from None
        try:
            with file:
                file.write(b"%d\n" % os.getpid())
            yield
        finally:
            lock.unlink()
