"""`memloft timeline`, and what `memloft read` prints for a memory."""

from itertools import groupby
from typing import TYPE_CHECKING

import click

from memloft.doors.cli.output import counted, one_line, path_text, print_json, say, warn
from memloft.doors.cli.root import json_option, open_loft

if TYPE_CHECKING:
    from memloft.results import Memory, Passage, Turn, Version

NOTE_CHARS = 220


@click.command()
@click.argument("period", nargs=-1)
@click.option("--project", metavar="NAME", help="Only this project's turns, by name or folder.")
@click.option("-n", "--limit", default=40, show_default=True, help="Most turns.")
@json_option
def timeline(period: tuple[str, ...], project: str | None, limit: int, as_json: bool) -> None:
    """Show the conversations and daily notes of PERIOD, or else the latest turns.

    PERIOD is a date, a range, or words such as "last week" or 昨天. `memloft read ID` shows a turn whole.

    \b
    Example:
      memloft timeline yesterday --project shop
    """
    found = open_loft().timeline(" ".join(period) or None, project=project, limit=limit)
    if as_json:
        return print_json(found)
    for at, day in enumerate(sorted({turn.time[:10] for turn in found.turns} | {n.day for n in found.notes})):
        say(f"\n{day}" if at else day)
        turns = [turn for turn in found.turns if turn.time.startswith(day)]
        sessions = [turn.session for turn in turns]
        turns.sort(key=lambda turn: sessions.index(turn.session))
        for (session, name), said in groupby(turns, lambda turn: (turn.session, turn.project)):
            say(f"  {one_line(name or 'no project')}, conversation {one_line(session or '')}")
            for turn in said:
                say(f"    {turn.time[11:16]}  #{turn.id}  {one_line(turn.gist)}")
        for note in (note for note in found.notes if note.day == day):
            say(f"  {path_text(note.path)}:{note.line}\n    {one_line(note.text, NOTE_CHARS)}")
    if found.more:
        warn(f"{counted(found.more, 'more turn')} did not fit: raise --limit.")
    elif not (found.turns or found.notes):
        days = found.first if found.first == found.last else f"{found.first} to {found.last}"
        warn(f"Nothing from {days}." if days else "No turns have been kept.")
    return None


def print_passage(passage: "Passage") -> None:
    memory = passage.memory
    parts: list[tuple[Turn | Memory | Version, str]] = [
        *((turn, "before") for turn in passage.before),
        (memory, f"{memory.kind}, {memory.project or 'all projects'}"),
        *((turn, "after") for turn in passage.after),
        *((later, f"may amend #{memory.id}") for later in memory.amended_by),
    ]
    say(
        "\n\n".join(
            f"#{p.id}  {p.time[:10]} {p.time[11:16]}  ({one_line(role)})\n{p.text}" for p, role in parts
        )
    )
    if memory.replaced_by:
        warn(f"This is an earlier version. #{memory.replaced_by} replaced it.")
