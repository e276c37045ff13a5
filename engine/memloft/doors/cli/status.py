"""`memloft status`."""

import click

from memloft.doors.cli.notes import print_folder
from memloft.doors.cli.output import counted, print_json, say, size_in_words
from memloft.doors.cli.root import home_option, json_option, open_loft


@click.command()
@json_option
@home_option
def status(as_json: bool) -> None:
    """Show what is stored, and any problems.

    \b
    Example:
      memloft status
    """
    state = open_loft().status()
    if as_json:
        return print_json(state)
    counts, model = state.counts, state.model
    paused = "" if state.capture else "; capture is paused"
    waiting = (
        f"; {counted(model.waiting, 'text')} to embed, by DSH or `memloft sync`" if model.waiting else ""
    )
    say(f"Store:    {state.home} ({size_in_words(state.bytes)}, memloft {state.version})")
    say(f"Memories: {counts.saved:,} saved, {counts.captured:,} captured, {counts.pinned:,} pinned{paused}")
    say(f"Model:    {model.name}, {model.state}{waiting}" if model.name else "Model:    none")
    latest = f", the latest at {state.backups[0].time[:16].replace('T', ' ')}" if state.backups else ""
    say(f"Backups:  {len(state.backups) or 'none'}{latest}")
    say(f"Notes:    {counted(counts.files, 'note')} in {counted(len(state.folders), 'folder')}")
    for folder in state.folders:
        print_folder(folder)
    for problem in state.problems:
        say(f"Problem:  {problem}")
    return None


COMMANDS = [status]
