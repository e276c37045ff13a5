"""`memloft status`, `doctor` and `compact`."""

import click

from memloft.doors.cli.notes import print_folder
from memloft.doors.cli.output import ProgressDisplay, counted, print_json, say, size_in_words
from memloft.doors.cli.root import (
    EXIT_FAILED,
    json_option,
    open_loft,
    open_recovery,
)


@click.command()
@json_option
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
        f"; {counted(model.waiting, 'text')} to embed, by your agent or `memloft sync`"
        if model.waiting
        else ""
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
    if state.key_reminder:
        say(f"Reminder: {state.key_reminder}")
    return None


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild whatever can be derived. No memory is changed.")
@json_option
@click.pass_context
def doctor(context: click.Context, repair: bool, as_json: bool) -> None:
    """Check the key, the store, its indexes, folders, model, backups, the plugin and connected agents.

    Exits with 1 if anything is wrong, and says what to do about it.

    \b
    Example:
      memloft doctor
    """
    with ProgressDisplay() as progress:
        checkup = open_recovery().doctor(repair=repair, progress=progress)
    if as_json:
        print_json(checkup)
    else:
        for repaired in checkup.repaired:
            say(f"Repaired: {repaired}")
        say(f"Sound:    {', '.join(checkup.passed)}")
        for finding in checkup.findings:
            say(f"Problem:  {finding.problem}\n  Next:   {finding.next_step}")
        for remark in checkup.remarks:
            say(f"Note:     {remark}")
    context.exit(0 if checkup.healthy else EXIT_FAILED)


@click.command()
@json_option
def compact(as_json: bool) -> None:
    """Give back the space of deleted notes and memories, and remove their last traces.

    \b
    Example:
      memloft compact
    """
    done = open_loft().compact()
    if as_json:
        return print_json(done)
    say(f"The store went from {size_in_words(done.bytes_before)} to {size_in_words(done.bytes_after)}.")
    for copy in done.not_reached:
        say(copy.describe())
    return None
