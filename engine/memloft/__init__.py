"""Local, encrypted long-term memory. Only the names exported here and by `memloft.results` are public."""

from typing import TYPE_CHECKING

from memloft.errors import InputError, MemloftError, ModelError, StoreDamagedError, StoreError, StoreKeyError

if TYPE_CHECKING:
    from memloft.api.loft import Memloft

__all__ = [
    "InputError",
    "Memloft",
    "MemloftError",
    "ModelError",
    "StoreDamagedError",
    "StoreError",
    "StoreKeyError",
]


def __getattr__(name: str) -> object:
    # On first use, so that `memloft --help` and a model's worker process do not load the engine.
    if name == "Memloft":
        from memloft.api.loft import Memloft

        return Memloft
    raise AttributeError(f"module 'memloft' has no attribute {name!r}")
