"""Failures that a user can act on. Each message gives the cause and the next step."""

from typing import Any

from memloft.messages import message_of


class MemloftError(Exception):
    """Base of every error that memloft raises on purpose."""

    @property
    def code(self) -> str | None:
        """Names the message, whatever its wording."""
        return getattr(message_of(self), "code", None)

    @property
    def arguments(self) -> dict[str, Any]:
        """The values that the message speaks of."""
        return getattr(message_of(self), "arguments", {})


class InputError(MemloftError):
    """An argument or setting is malformed, over its limit, or names nothing."""


class StoreError(MemloftError):
    """The store cannot be opened, read or written."""


class StoreKeyError(StoreError):
    """The key is missing, malformed or not this store's."""


class StoreDamagedError(StoreError):
    """The store or a backup has been changed or cut short by something other than memloft."""


class ModelError(MemloftError):
    """An embedding model cannot be fetched, built or run."""
