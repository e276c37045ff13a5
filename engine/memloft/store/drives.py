"""Tell a home folder that another machine can reach, where the store is not safe."""

import os
import re
import subprocess
from pathlib import Path

from memloft.messages import notice, say
from memloft.store.home import Home

_DF_SECONDS = 2
_REMOTE_SOURCE = re.compile(r"//|[^/\s]+:")  # as in //server/share and server:/folder
# What a sync program keeps at the top of its folder.
_MARKS = {".dropbox.cache": "Dropbox", ".stfolder": "Syncthing"}
# macOS keeps iCloud Drive in the first, and every other provider's folder in the second.
_ON_MACOS = {"Library/Mobile Documents": "iCloud Drive", "Library/CloudStorage": "CloudStorage"}
_ONEDRIVE_VARIABLES = ("OneDrive", "OneDriveConsumer", "OneDriveCommercial")


def warn_of_drive(home: Home) -> None:
    if warning := drive_warning(home):
        notice(warning)


def drive_warning(home: Home) -> str | None:
    """A write-ahead log needs memory shared on one machine, and a sync program copies files one by one."""
    folder = home.folder.resolve()
    if _is_on_a_network(folder):
        return say("store.on_a_network", folder=home.folder)
    if service := _synced_by(folder):
        has_key = home.key_file.resolve().is_relative_to(folder)
        warning = say("store.synced", folder=home.folder, service=service)
        return say("store.synced_with_key", warning=warning) if has_key else warning
    return None


def _is_on_a_network(folder: Path) -> bool:
    if os.name == "nt":  # A mapped drive has been resolved to its network path.
        return folder.drive.startswith("\\\\") and not folder.drive.endswith(":")
    try:
        table = subprocess.run(
            ["/bin/df", "-P", folder], stdin=subprocess.DEVNULL, capture_output=True, timeout=_DF_SECONDS
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    return bool(_REMOTE_SOURCE.match(os.fsdecode(table).partition("\n")[2]))


def _synced_by(folder: Path) -> str | None:
    tops = {Path(os.path.expanduser("~"), below): name for below, name in _ON_MACOS.items()}  # noqa: PTH111
    tops |= {Path(top): "OneDrive" for top in map(os.environ.get, _ONEDRIVE_VARIABLES) if top}
    for above in (folder, *folder.parents):
        for mark, name in _MARKS.items():
            if os.path.lexists(above / mark):
                return name
    return next((name for top, name in tops.items() if folder.is_relative_to(top.resolve())), None)
