"""Things a user should hear about that are not failures. They go to the `memloft` logger."""

import logging

log = logging.getLogger("memloft")
_said: set[str] = set()


def notice(message: str) -> None:
    """Say it once in this process."""
    if message not in _said:
        _said.add(message)
        log.warning("%s", message)
