"""What a note holds besides its prose. Lines count from 1."""

from collections.abc import Sequence
from typing import NamedTuple


class Link(NamedTuple):
    line: int
    kind: str
    """wikilink, markdown or embed."""
    target: str
    anchor: str
    """The heading or ^block after its #."""
    words: str
    """What the reader sees in place of the target, if anything."""
    is_comment: bool = False


class Property(NamedTuple):
    line: int
    key: str
    value: str
    is_comment: bool = False


class Task(NamedTuple):
    line: int
    state: str
    """open, done or cancelled."""
    text: str
    due: str | None
    is_comment: bool = False


class Structure(NamedTuple):
    names: Sequence[str] = ()
    """Those besides its file's name that a link may call it by."""
    tags: Sequence[str] = ()
    links: Sequence[Link] = ()
    properties: Sequence[Property] = ()
    tasks: Sequence[Task] = ()
