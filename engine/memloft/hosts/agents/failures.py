"""A hook must not trouble its agent, so it leaves its failure for `doctor`, until the same step next works.

They are plain files, since the store may be what failed, and so they never quote a conversation.
"""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from memloft.messages import from_stored, say, to_stored
from memloft.store.home import Home

# The step of a hook that did not get as far as knowing its event.
RUN = "run"


def _file(home: Home, agent: str, step: str) -> Path:
    return home.locks / f"hook-{agent}-{step}.failed"


def record(home: Home, agent: str, step: str, problem: str) -> None:
    with contextlib.suppress(
        OSError
    ):  # a home that takes no file is one that `doctor` finds fault with anyway
        _file(home, agent, step).write_text(to_stored(problem) or "", "utf-8", "replace")


def clear(home: Home, agent: str, step: str = "*") -> None:
    with contextlib.suppress(OSError):
        for path in home.locks.glob(_file(home, agent, step).name):
            path.unlink()


def failure_findings(home: Home) -> Iterator[tuple[str, str]]:
    for path in sorted(home.locks.glob(_file(home, "*", "*").name)):
        _, agent, step = path.stem.split("-", 2)
        with contextlib.suppress(FileNotFoundError):
            when = f"{datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d %H:%M}"
            cause = from_stored(path.read_text("utf-8"))
            yield (
                say("agents.hook_failed", agent=agent, step=step, time=when, cause=cause),
                say("agents.until_it_works", path=path),
            )
