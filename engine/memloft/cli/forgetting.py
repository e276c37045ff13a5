"""`memloft forget` and `clear`."""

import click

from memloft.cli.output import counted, print_json, say
from memloft.cli.root import home_option, json_option, open_loft


@click.command()
@click.argument("id", required=False)
@click.option("--conversation", metavar="ID", help="Forget everything from this conversation.")
@click.option("--project", metavar="NAME", help="Forget everything from this project, by name or folder.")
@json_option
@home_option
def forget(id: str | None, conversation: str | None, project: str | None, as_json: bool) -> None:
    """Remove a memory with its history.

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
    count = (
        loft.memories.forget_conversation(conversation)
        if conversation
        else loft.memories.forget_project(project or "")
    )
    return print_json({"count": count}) if as_json else say(f"Forgot {counted(count, 'memory', 'memories')}.")


@click.command()
@click.confirmation_option("--yes", "-y", prompt="Remove every memory?", help="Do not ask.")
@json_option
@home_option
def clear(as_json: bool) -> None:
    """Remove every memory. Notes stay indexed.

    \b
    Example:
      memloft clear --yes
    """
    count = open_loft().memories.clear()
    return (
        print_json({"count": count}) if as_json else say(f"Removed {counted(count, 'memory', 'memories')}.")
    )


COMMANDS = [forget, clear]
