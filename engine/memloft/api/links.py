"""A note's links in both directions. A note that the caller may not see is as if it did not exist."""

from contextlib import suppress
from functools import cache

from msgspec import Struct

from memloft.api.excerpts import Reader
from memloft.errors import MemloftError
from memloft.notes import graph
from memloft.notes.graph import IndexedNote
from memloft.notes.review import read_reviewed
from memloft.text.secrets.stated import MASK

MOST_FOR_A_MODEL = 50
LINE_CHARS = 300


class Link(Struct, frozen=True):
    line: int
    kind: str
    target: str
    """As it is written, with any heading after a #."""
    path: str | None
    """The note that it leads to. An attachment and a broken link have none."""
    broken: bool


class Backlink(Struct, frozen=True):
    path: str
    line: int
    text: str


class RelatedNote(Struct, frozen=True, rename="camel"):
    path: str
    shared_links: int
    shared_tags: int


class Links(Struct, frozen=True):
    path: str
    out: list[Link]
    backlinks: list[Backlink]
    related: list[RelatedNote]
    more: bool
    """Whether a model's lists were cut short."""


def links_of(reader: Reader, reference: str) -> Links:
    clearance, is_for_model = reader.situation.clearance, reader.situation.is_for_model
    with read_reviewed(reader.store) as db:
        note = reader.find(db, reference).note
        out, back = graph.links_out(db, note, clearance), graph.backlinks(db, note, clearance)
        related = graph.related_notes(db, note, clearance)
    most = MOST_FOR_A_MODEL if is_for_model else len(out) + len(back)
    masked = reader.text_of(note).split("\n") if is_for_model else []

    @cache
    def lines_of(source: IndexedNote) -> list[str]:
        """Only the whole note shows what is a secret in it, so a model's lines come from the file."""
        with suppress(MemloftError):
            return reader.text_of(source).split("\n")
        return []

    def line_of(link: graph.Backlink) -> str:
        text = "".join(lines_of(link.note)[link.line - 1 : link.line]) if is_for_model else link.text
        text = reader.shown(text).strip()
        return text if len(text) <= LINE_CHARS else f"{text[: LINE_CHARS - 1]}…"

    def link_of(link: graph.LinkOut) -> Link:
        line = "".join(masked[link.line - 1 : link.line])
        target = "#".join(filter(None, [link.target, link.anchor]))
        target = MASK if MASK in line and link.target not in line else reader.shown(target)
        return Link(
            link.line, link.kind, target, reader.path_of(link.note) if link.note else None, link.is_broken
        )

    return Links(
        reader.path_of(note),
        [link_of(link) for link in out[:most]],
        [Backlink(reader.path_of(link.note), link.line, line_of(link)) for link in back[:most]],
        [RelatedNote(reader.path_of(other), links, tags) for other, links, tags in related],
        max(len(out), len(back)) > most,
    )
