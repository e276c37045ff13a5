"""What outlasts one of the panel's requests: slow work, and files that pass in pieces."""

import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from memloft import Memloft
from memloft.backups.verify import BackupCheck
from memloft.doors.panel.long_work import LongWork
from memloft.errors import InputError
from memloft.messages import say
from memloft.transfer.reading import check_size

# In base64 this is well below the protocol's longest line.
PIECE_BYTES = 1024 * 1024
_ABANDONED_SECONDS = 600

Held = TypeVar("Held")


class _Shelf(Generic[Held]):
    """What a closed page leaves here may be plaintext, so it is not kept for long."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[float, Held]] = {}

    def put(self, thing: Held, id: str | None = None) -> str:
        id = id or secrets.token_hex(8)
        self._held[id] = time.monotonic(), thing
        return id

    def take(self, id: str) -> Held:
        if id not in self._held:
            raise InputError(say("doors.unknown_task"))
        return self._held.pop(id)[1]

    def drop_abandoned(self) -> None:
        for id, (touched, _) in list(self._held.items()):
            if touched < time.monotonic() - _ABANDONED_SECONDS:
                del self._held[id]


class Desk:
    def __init__(self) -> None:
        self._jobs = _Shelf[Future[object]]()
        self._files = _Shelf[bytearray]()
        self.model_change = LongWork()
        self.backup_checks: dict[tuple[str, int], BackupCheck] = {}
        """By the file's path and the time of its last change."""

    def start(self, work: Callable[[], object]) -> dict[str, str]:
        """Requests are answered in order, so work done in one would hold up a conversation's recall."""
        outcome = Future[object]()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, name="memloft panel job", daemon=True).start()
        return {"id": self._jobs.put(outcome)}

    def poll(self, id: str) -> dict[str, object]:
        """A job that failed raises its error here."""
        outcome = self._jobs.take(id)
        if outcome.done():
            return {"done": True, "result": outcome.result()}
        self._jobs.put(outcome, id)
        return {"done": False}

    def offer(self, data: bytes) -> str:
        return self._files.put(bytearray(data))

    def next_piece(self, id: str) -> dict[str, object]:
        file = self._files.take(id)
        piece = bytes(file[:PIECE_BYTES])
        del file[:PIECE_BYTES]
        if file:
            self._files.put(file, id)
        return {"data": piece, "done": not file}

    def receive(self, id: str | None, piece: bytes, whole_size: int) -> str:
        """Without an id it begins a file."""
        file = self._files.take(id) if id else bytearray()
        check_size(max(whole_size, len(file) + len(piece)), say("input.the_file"))
        file += piece
        return self._files.put(file, id)

    def received(self, id: str) -> bytes:
        return bytes(self._files.take(id))

    def tidy(self) -> None:
        self._jobs.drop_abandoned()
        self._files.drop_abandoned()


_DESKS = WeakKeyDictionary[Memloft, Desk]()


def desk_of(loft: Memloft) -> Desk:
    desk = _DESKS.setdefault(loft, Desk())
    desk.tidy()
    return desk
