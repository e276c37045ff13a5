"""How private a piece of text is."""

from enum import IntEnum


class Level(IntEnum):
    """Stored as a number, so that SQL compares levels; higher is stricter."""

    PUBLIC = 0
    PERSONAL = 1
    SECRET = 2
