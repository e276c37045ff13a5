"""Save, capture and forget, for any caller."""

import contextlib
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from memloft.api.engine import Engine
from memloft.errors import InputError, StoreError
from memloft.store.roles import Caller, Role
from memloft.text.times import to_seconds

if TYPE_CHECKING:
    from memloft.memories.forgetting import Forgot
    from memloft.memories.saving import Saved


def require_owner(engine: Engine, caller: Caller, to: str = "change memories") -> None:
    if engine.role_of(caller) is not Role.OWNER:
        raise InputError(f"Only the owner's conversations may {to}.")


def project_folder(engine: Engine, cwd: str) -> str | None:
    """For a process that no host gave a `cwd`. It may have been started in / or a home, which is no project."""
    from memloft.memories.project import is_excluded, is_in_a_repository

    is_project = is_in_a_repository(cwd) or is_excluded(cwd, engine.settings.memory.exclude_projects)
    return cwd if is_project else None


def _embed_what_was_kept(engine: Engine) -> None:
    # The memory itself is stored, so the write has not failed; back-fill reports a vector that stays missing.
    with contextlib.suppress(StoreError):
        engine.embed_new_memories()


def save(engine: Engine, caller: Caller, text: str, tags: Iterable[str], replaces: str | None) -> "Saved":
    from memloft.memories import saving

    saved = saving.save(engine.store, engine.settings, caller, engine.role_of(caller), text, tags, replaces)
    _embed_what_was_kept(engine)
    return saved


def capture(
    engine: Engine,
    caller: Caller,
    role: Literal["user", "assistant"],
    text: str,
    time: str | datetime | None,
    speaker: str | None,
) -> str | None:
    from memloft.memories import capture as capturing

    message = capturing.Message(caller, role, text, None if time is None else to_seconds(time), speaker)
    try:
        uid = capturing.capture(engine.store, engine.settings, engine.role_of(caller), message)
    except StoreError as error:
        engine.failed_captures.add(hash(message), error)
        raise
    engine.failed_captures.discard(hash(message))
    _embed_what_was_kept(engine)
    return uid


def forget(engine: Engine, caller: Caller, typed_id: str) -> "Forgot":
    from memloft.memories.forgetting import forget_memory

    require_owner(engine, caller)
    return forget_memory(engine.store, typed_id, caller)
