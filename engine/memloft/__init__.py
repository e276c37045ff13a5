"""Local, encrypted long-term memory. Only the names exported here and by `memloft.results` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from memloft.errors import InputError, MemloftError, ModelError, StoreDamagedError, StoreError, StoreKeyError

if TYPE_CHECKING:
    from memloft.api.conversation import Conversation
    from memloft.api.loft import Memloft
    from memloft.api.safety import Recovery

__all__ = [
    "Conversation",
    "InputError",
    "Memloft",
    "MemloftError",
    "ModelError",
    "Recovery",
    "StoreDamagedError",
    "StoreError",
    "StoreKeyError",
]
# These load on first use, so that `memloft --help` and a model's worker process do not load the engine.
_MODULES = {"Conversation": "conversation", "Memloft": "loft", "Recovery": "safety"}


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return getattr(import_module(f"memloft.api.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'memloft' has no attribute {name!r}")
