"""Patterns that are compiled when they are first used.

One that names the Chinese characters takes milliseconds to compile, and a one-shot command needs few of them.
"""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)  # from now on, a call goes straight to the compiled pattern
        return found


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Use its own methods: the functions of `re` do not take it."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))
