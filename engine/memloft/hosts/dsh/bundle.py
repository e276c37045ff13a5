"""The plugin's files, and the record of which engine an installed copy runs."""

import json
import sys
from importlib import metadata
from pathlib import Path

from memloft.errors import MemloftError
from memloft.hosts.dsh.profile import PACKAGE, Profile
from memloft.messages import say

ENGINE_RECORD = "engine.json"  # read by plugin/engine/locate.js
_PACKAGE_FOLDER = Path(__file__).parents[2]


def engine_version() -> str:
    return metadata.version("memloft")


def engine_command() -> list[str]:
    """-P keeps the host's working folder, which is somebody's project, off the import path."""
    return [sys.executable, "-P", "-m", "memloft"]


def version_of(folder: Path) -> str | None:
    """None unless the folder holds the plugin."""
    try:
        manifest = json.loads((folder / "package.json").read_bytes())
        is_plugin = manifest["name"] == PACKAGE and all(
            (folder / name).is_file() for name in ("cordis.patch.yml", "plugin/index.js")
        )
        return str(manifest["version"]) if is_plugin else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def files_of(folder: Path) -> dict[str, bytes]:
    paths = [folder / "package.json", folder / "cordis.patch.yml", *sorted(folder.glob("plugin/**/*"))]
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }


def shipped_files() -> dict[str, bytes]:
    """From the wheel, or from the checkout of an editable install.

    The plugin builds its own environment from the Python sources alone, so that one reads the bundle it came from.
    """
    for folder in (_PACKAGE_FOLDER / "bundle", _PACKAGE_FOLDER.parents[1]):
        if version_of(folder):
            return files_of(folder)
    # Those with the sources come first; the others are earlier copies of them.
    folders = [profile.plugin_folder for profile in Profile.every()]
    for folder in sorted(folders, key=lambda folder: (folder / ENGINE_RECORD).exists()):
        if version_of(folder) == engine_version():
            return files_of(folder)
    raise MemloftError(say("hosts.plugin_not_shipped", prefix=sys.prefix, version=engine_version()))


def engine_record() -> bytes:
    return json.dumps({"command": engine_command()}, indent=2).encode() + b"\n"


def recorded_program(folder: Path) -> Path | None:
    try:
        return Path(json.loads((folder / ENGINE_RECORD).read_bytes())["command"][0])
    except (OSError, ValueError, LookupError, TypeError):
        return None
