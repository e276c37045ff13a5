"""Captures that failed and have not yet succeeded. The store cannot keep this list, being what failed."""

import contextlib
import secrets
import time
from pathlib import Path

from memloft.messages import message_of
from memloft.store.home import Home

# The host retries at least every minute, so a marker this old has been given up or taken over.
_ABANDONED_SECONDS = 600


class FailedCaptures:
    """Empty files, so that other processes see them too. A name is a random-looking number and no text."""

    def __init__(self, home: Home) -> None:
        self._folder = home.locks
        self._own: dict[int, Path] = {}
        self.last_error: str | None = None

    def add(self, identity: int, error: Exception) -> None:
        marker = self._own.setdefault(identity, self._folder / f"capture-{secrets.token_hex(8)}.failed")
        self.last_error = message_of(error)
        with contextlib.suppress(OSError):  # on a read-only disk only this process can tell
            marker.touch()

    def discard(self, identity: int) -> None:
        if marker := self._own.pop(identity, None):
            with contextlib.suppress(OSError):
                marker.unlink()

    def count(self) -> int:
        waiting = set(self._own.values())
        for marker in self._folder.glob("capture-*.failed"):
            with contextlib.suppress(OSError):
                if marker.stat().st_mtime > time.time() - _ABANDONED_SECONDS:
                    waiting.add(marker)
                else:
                    marker.unlink()
        return len(waiting)
