"""What the background threads do for a server, done once by a process that answers first and then lingers."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from concurrent.futures import wait as wait_for
from contextlib import suppress

from filelock import Timeout

from memloft.progress import unreported
from memloft.runtime.engine import Engine
from memloft.text.times import DAY_SECONDS

# Long enough for another process's look at unchanged folders to end, and not for its first index.
_TURN_SECONDS = 0.2


class Upkeep:
    """Each part runs under a lock that nobody queues for, so at most one process lingers over it."""

    def __init__(self, engine: Engine) -> None:
        self.problems: dict[str, str] = {}
        self.embedded_per_second: float | None = None
        self._engine = engine
        self._thread = ThreadPoolExecutor(1, "memloft notes")
        self._mirroring: Future[None] | None = None

    def wait_until_ready(self, wait: float | None) -> None:
        engine, started = self._engine, time.monotonic()
        mirroring = self._start_mirroring()
        engine.model_state(engine.settings, wait)
        wait_for([mirroring], None if wait is None else max(0, started + wait - time.monotonic()))

    def _start_mirroring(self) -> Future[None]:
        self._mirroring = self._mirroring or self._thread.submit(self._mirror)
        return self._mirroring

    def _mirror(self) -> None:
        engine = self._engine
        with suppress(Timeout), engine.store.home.lock("upkeep-notes").acquire(timeout=_TURN_SECONDS):
            engine.mirror(
                [folder for folder in engine.folders() if not engine.is_watched(folder)], unreported
            )

    def finish(self) -> None:
        engine, home = self._engine, self._engine.store.home
        engine.backup_schedule.back_up_if_due()  # first, since the rest can take hours
        self._start_mirroring().result()
        with suppress(Timeout), home.lock("upkeep-vectors").acquire(timeout=0):
            engine.fill_vectors(engine.model_state(engine.settings, wait=None), engine.folders(), unreported)
            done = home.locks / "housekeeping.done"
            if not done.exists() or abs(time.time() - done.stat().st_mtime) > DAY_SECONDS:
                engine.keep_house()
                done.touch()

    def stop(self) -> None:
        self._thread.shutdown()
