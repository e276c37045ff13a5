"""`Memloft.backups`: encrypted snapshots of everything that cannot be made again from the notes."""

import builtins
from pathlib import Path
from typing import TYPE_CHECKING

from memloft.backups.files import MANUAL, Backup, list_backups
from memloft.errors import StoreDamagedError

if TYPE_CHECKING:
    from memloft.backups.restore import Restored
    from memloft.backups.verify import BackupCheck
    from memloft.runtime.engine import Engine


class Backups:
    """Wherever a name is taken, so is the start of one, or the path of a backup file."""

    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._home = engine.store.home

    def _folder_if_readable(self) -> Path | None:
        try:
            return self._engine.backup_schedule.folder
        except StoreDamagedError:  # which is when the backups are needed
            return None

    def create(self) -> Backup:
        return self._engine.backup_schedule.back_up(MANUAL)

    def list(self) -> builtins.list[Backup]:
        """Newest first, from every folder that has been the backup folder."""
        return list_backups(self._home, self._folder_if_readable())

    def verify(self, name: str | None = None) -> builtins.list["BackupCheck"]:
        """Read every page of one backup, or of all."""
        from memloft.backups.verify import verify_backups

        return verify_backups(self._home, name, self._folder_if_readable())

    def restore(self, name: str | None = None) -> "Restored":
        """Go back to a backup's memories, or to the latest sound one's. Settings, blocks and forgetting stay."""
        from memloft.backups.restore import restore

        restored = restore(self._home, name, self._folder_if_readable())
        self._engine.look_again()
        return restored
