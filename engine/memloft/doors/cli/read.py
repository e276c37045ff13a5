"""`memloft read` and `links`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memloft.doors.cli.output import near_path, one_line, print_json, say
from memloft.doors.cli.root import json_option, notes_option, open_loft
from memloft.doors.cli.timeline import print_passage
from memloft.errors import InputError

if TYPE_CHECKING:
    from memloft.results import Links

_MEMORY_ID = re.compile(r"(?P<marked>memory:#?|#)?[0-9a-f]{4,10}(?::1)?", re.IGNORECASE)
_session_option = click.option("--session", metavar="ID", help="Look with this conversation's role.")


@click.command()
@click.argument("note", metavar="NOTE|ID")
@click.option("--heading", metavar="TEXT", help="Only this section, with its subsections.")
@notes_option
@_session_option
@json_option
def read(note: str, heading: str | None, roots: tuple[str, ...], session: str | None, as_json: bool) -> None:
    """Print a note, given by its path, name, alias or [[link]]; or a memory, by its id, among its turns.

    If a note has the same name as the start of an id, memory:ID asks for the memory.

    \b
    Example:
      memloft read "[[Runbook#Rollback]]"
    """
    loft, as_id = open_loft(roots), _MEMORY_ID.fullmatch(note)

    def read_memory() -> None:
        passage = loft.conversation(session).read_memory(note)
        return print_json(passage) if as_json else print_passage(passage)

    if as_id and as_id["marked"]:
        return read_memory()
    try:
        excerpt = loft.read(note, heading=heading, session=session, cwd=str(Path.cwd()))
    except InputError:
        if not as_id or heading:
            raise
        return read_memory()
    return print_json(excerpt) if as_json else say(excerpt.text.rstrip("\n"))


@click.command()
@click.argument("note")
@notes_option
@_session_option
@json_option
def links(note: str, roots: tuple[str, ...], session: str | None, as_json: bool) -> None:
    """Show a note's links, backlinks, broken links and related notes.

    \b
    Example:
      memloft links Runbook
    """
    found = open_loft(roots).links(note, session=session, cwd=str(Path.cwd()))
    if as_json:
        return print_json(found)
    say(near_path(found.path))
    for title, lines in _lists(found).items():
        say(f"\n{title}:" if lines else f"\n{title}: none")
        for line in lines:
            say(f"    {line}")
    return None


def _lists(found: "Links") -> dict[str, list[str]]:
    return {
        "Links": [
            f"line {link.line}: {near_path(link.path) if link.path else one_line(link.target)}"
            for link in found.out
            if not link.broken
        ],
        "Backlinks": [
            f"{near_path(link.path)}:{link.line}  {one_line(link.text)}" for link in found.backlinks
        ],
        "Broken links": [f"line {link.line}: {one_line(link.target)}" for link in found.out if link.broken],
        "Related": [
            f"{near_path(other.path)}  (links in common: {other.shared_links}, tags: {other.shared_tags})"
            for other in found.related
        ],
    }
