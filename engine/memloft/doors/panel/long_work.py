"""Work that takes minutes. It belongs to the engine, so a page that is reloaded finds it again."""

import threading
from collections.abc import Callable
from typing import Literal

from msgspec import Struct, structs

from memloft.errors import InputError
from memloft.messages import message_of, say
from memloft.progress import Progress


class Report(Struct, frozen=True):
    state: Literal["running", "cancelling", "failed"]
    text: str
    """What is being done, or why it failed."""
    done: int = 0
    total: int = 0


class _Cancelled(Exception):
    pass


class LongWork:
    def __init__(self) -> None:
        self._report: Report | None = None
        self._changing = threading.Lock()

    def report(self) -> Report | None:
        """None once it has succeeded or been cancelled. A failure stays until it is cancelled or tried again."""
        return self._report

    def begin(self, work: Callable[[Progress], object]) -> None:
        with self._changing:
            if self._report and self._report.state != "failed":
                raise InputError(say("doors.still_at_work"))
            self._report = Report("running", say("doors.starting"))
        threading.Thread(target=self._run, args=(work,), name="memloft panel work", daemon=True).start()

    def cancel(self) -> None:
        """The work stops when it next reports its progress."""
        with self._changing:
            is_running = self._report and self._report.state != "failed"
            self._report = (
                structs.replace(self._report, state="cancelling") if self._report and is_running else None
            )

    def _run(self, work: Callable[[Progress], object]) -> None:
        failure = None
        try:
            work(self._progress)
        except Exception as error:
            failure = Report("failed", message_of(error))
        with self._changing:
            self._report = None if self._is_cancelled() else failure

    def _progress(self, task: str, done: int, total: int) -> None:
        with self._changing:
            if self._is_cancelled():
                raise _Cancelled
            self._report = Report("running", task, done, total)

    def _is_cancelled(self) -> bool:
        return self._report is not None and self._report.state == "cancelling"
