"""How private a piece of text is."""

from enum import IntEnum


class Level(IntEnum):
    """Stored as a number, so that SQL compares levels; higher is stricter."""

    PUBLIC = 0
    PERSONAL = 1
    SECRET = 2
    COMMENT = 3
    """A hidden comment, in a note of any level. Only the owner's own search finds it."""
