"""`memloft doctor` and `compact`."""

import click

from memloft.doors.cli.output import ProgressDisplay, print_json, say, size_in_words
from memloft.doors.cli.root import EXIT_FAILED, chosen_home, home_option, json_option, open_loft


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild whatever can be derived. No memory is changed.")
@json_option
@home_option
@click.pass_context
def doctor(context: click.Context, repair: bool, as_json: bool) -> None:
    """Check the key, the store, its indexes, folders, model, backups and the plugin.

    Exits with 1 if anything is wrong, and says what to do about it.

    \b
    Example:
      memloft doctor
    """
    from memloft.api.doctor import run_doctor
    from memloft.store.home import Home

    with ProgressDisplay() as progress:
        checkup = run_doctor(Home.locate(chosen_home()), repair=repair, progress=progress)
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
@home_option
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


COMMANDS = [doctor, compact]
