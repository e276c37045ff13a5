"""`memloft forget` and `clear`."""

from typing import TYPE_CHECKING

import click

from memloft.cli.output import counted, print_json, say
from memloft.cli.root import home_option, json_option, open_loft

if TYPE_CHECKING:
    from memloft.results import Removed


def _print_removed(verb: str, removed: "Removed", as_json: bool) -> None:
    if as_json:
        return print_json(removed)
    say(f"{verb} {counted(removed.count, 'memory', 'memories')}.")
    if removed.backup:
        say(f"A backup of them was kept. To undo this: memloft restore {removed.backup.name}")
        say("To delete the backups too: memloft clear --everywhere")
    for copy in removed.not_reached:
        say(copy.describe())
    return None


@click.command()
@click.argument("id", required=False)
@click.option("--conversation", metavar="ID", help="Forget everything from this conversation.")
@click.option("--project", metavar="NAME", help="Forget everything from this project, by name or folder.")
@json_option
@home_option
def forget(id: str | None, conversation: str | None, project: str | None, as_json: bool) -> None:
    """Remove a memory with its history and captured copies, from the store and its backups.

    It cannot be undone. Other memories and notes that say the same are listed.

    \b
    Example:
      memloft forget 3fa9
    """
    if [id, conversation, project].count(None) != 2:
        raise click.UsageError("Give one of an id, --conversation and --project.")
    loft = open_loft()
    if id is not None:
        forgotten = loft.forget(id)
        return print_json(forgotten) if as_json else say(forgotten.describe())
    if conversation is not None:
        return _print_removed("Forgot", loft.memories.forget_conversation(conversation), as_json)
    return _print_removed("Forgot", loft.memories.forget_project(project or ""), as_json)


@click.command()
@click.option("--everywhere", is_flag=True, help="Also delete every backup. This cannot be undone.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_option
@home_option
def clear(everywhere: bool, yes: bool, as_json: bool) -> None:
    """Remove every memory, after taking a backup. Notes stay indexed.

    \b
    Example:
      memloft clear --yes
    """
    if not yes:
        question = "Remove every memory and every backup, for good?" if everywhere else "Remove every memory?"
        click.confirm(question, abort=True, err=True)
    _print_removed(
        "Deleted the backups and removed" if everywhere else "Removed",
        open_loft().memories.clear(everywhere=everywhere),
        as_json,
    )


COMMANDS = [forget, clear]
