"""Save, capture and forget, for any caller."""

import contextlib
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from memloft.errors import InputError, StoreError
from memloft.memories.memory import Fact
from memloft.runtime.engine import Engine
from memloft.settings.roles import Caller, Role
from memloft.text.times import to_seconds

if TYPE_CHECKING:
    from memloft.forgetting.forget import Forgot
    from memloft.memories.save import Saved

__all__ = ["Fact", "capture", "forget", "require_owner", "save"]


def require_owner(engine: Engine, caller: Caller, to: str = "change memories") -> None:
    if engine.role_of(caller) is not Role.OWNER:
        raise InputError(f"Only the owner's conversations may {to}.")


def _after_keeping(engine: Engine, uid: str | None) -> None:
    """The memory itself is stored, so a failure here has not failed the write. The next one tries again."""
    with contextlib.suppress(StoreError):
        if uid:
            engine.backup_schedule.back_up_and_evict(engine.settings.memory.max_count, uid)
        engine.embed_new_memories()


def save(engine: Engine, caller: Caller, fact: Fact) -> "Saved":
    from memloft.memories import save as saving

    saved = saving.save(engine.store, engine.settings, caller, engine.role_of(caller), fact)
    _after_keeping(engine, saved.id)
    return saved


def capture(
    engine: Engine,
    caller: Caller,
    role: Literal["user", "assistant"],
    text: str,
    time: str | datetime | None,
    speaker: str | None,
) -> str | None:
    from memloft.memories.capture import capture as capturing

    message = capturing.Message(caller, role, text, None if time is None else to_seconds(time), speaker)
    try:
        uid = capturing.capture(engine.store, engine.settings, engine.role_of(caller), message)
    except StoreError as error:
        engine.failed_captures.add(hash(message), error)
        raise
    engine.failed_captures.discard(hash(message))
    _after_keeping(engine, uid)
    return uid


def forget(engine: Engine, caller: Caller, ids: str | Iterable[str], *, dry_run: bool = False) -> "Forgot":
    from memloft.forgetting.forget import forget_memories

    require_owner(engine, caller)
    return forget_memories(
        engine.store, [ids] if isinstance(ids, str) else list(ids), caller, dry_run=dry_run
    )
