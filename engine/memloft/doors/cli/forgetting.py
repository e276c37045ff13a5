"""`memloft forget` and `clear`."""

from typing import TYPE_CHECKING

import click

from memloft.doors.cli.output import counted, one_line, print_json, say
from memloft.doors.cli.root import home_option, json_option, open_loft

if TYPE_CHECKING:
    from memloft.results import Removed

SUMMARY_CHARS = 90


def _print_removed(verb: str, removed: "Removed", as_json: bool) -> None:
    if as_json:
        return print_json(removed)
    say(f"{verb} {counted(removed.count, 'memory', 'memories')}.")
    for gone in removed.removed:
        say(f"  #{gone.id} {one_line(gone.text, SUMMARY_CHARS)}")
    for kept in removed.kept:
        say(kept.describe())
    if removed.backup:
        say(f"A backup of them was kept. To undo this: memloft restore {removed.backup.name}")
        say("To delete the backups too: memloft clear --everywhere")
    for copy in removed.not_reached:
        say(copy.describe())
    return None


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--conversation", metavar="ID", help="Forget everything from this conversation.")
@click.option("--project", metavar="NAME", help="Forget everything from this project, by name or folder.")
@click.option("--dry-run", is_flag=True, help="Show what would go, and change nothing.")
@json_option
@home_option
def forget(
    ids: tuple[str, ...], conversation: str | None, project: str | None, dry_run: bool, as_json: bool
) -> None:
    """Remove memories with their history, from the store and its backups.

    It cannot be undone. Other turns lose only the sentence that says the same. What was also said in
    another conversation or project stays, and is named.

    \b
    Example:
      memloft forget 3fa9 81c0 --dry-run
    """
    if [ids or None, conversation, project].count(None) != 2:
        raise click.UsageError("Give one of: ids, --conversation and --project.")
    loft = open_loft()
    if ids:
        forgotten = loft.forget(ids, dry_run=dry_run)
        return print_json(forgotten) if as_json else say(forgotten.describe())
    if conversation is not None:
        removed = loft.memories.forget_conversation(conversation, dry_run=dry_run)
    else:
        removed = loft.memories.forget_project(project or "", dry_run=dry_run)
    return _print_removed("Would forget" if dry_run else "Forgot", removed, as_json)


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
