"""`memloft backup` and `restore`. All but taking one also work when the store does not open."""

import click

from memloft.doors.cli.keys import read_recovery_key
from memloft.doors.cli.output import counted, print_json, say, size_in_words, warn
from memloft.doors.cli.root import EXIT_FAILED, home_option, json_option, open_loft, open_recovery


@click.group(invoke_without_command=True)
@json_option
@home_option
@click.pass_context
def backup(context: click.Context, as_json: bool) -> None:
    """Take an encrypted backup now, or list or verify the backups.

    \b
    Example:
      memloft backup
    """
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return None
    taken = open_loft().backups.create()
    return print_json(taken) if as_json else say(f"Backed up to {taken.path} ({size_in_words(taken.bytes)}).")


@backup.command("list")
@json_option
@home_option
def list_them(as_json: bool) -> None:
    """Show the backups, newest first.

    \b
    Example:
      memloft backup list
    """
    backups = open_recovery().list_backups()
    if as_json:
        return print_json(backups)
    folder = None
    for each in backups:
        if folder != (folder := each.path.removesuffix(each.name)):
            say(folder)
        say(f"  {each.name:<34}{each.time[:16].replace('T', ' ')}  {size_in_words(each.bytes):>9}")
    return None if backups else say("There is no backup yet. `memloft backup` takes one.")


@backup.command()
@click.argument("name", required=False)
@json_option
@home_option
@click.pass_context
def verify(context: click.Context, name: str | None, as_json: bool) -> None:
    """Read every page of one backup, or of all. Exits with 1 if any is not sound.

    \b
    Example:
      memloft backup verify
    """
    checks = open_recovery().verify_backups(name)
    if as_json:
        print_json(checks)
    else:
        for check in checks:
            say(
                f"{check.name}: {check.problem or 'sound, ' + counted(check.memories or 0, 'memory', 'memories')}"
            )
        if not checks:
            say("There is no backup yet. `memloft backup` takes one.")
    context.exit(0 if all(check.ok for check in checks) else EXIT_FAILED)


@click.command()
@click.argument("name", required=False)
@click.option("--old-key", is_flag=True, help="Ask for the recovery key that the backup was made under.")
@json_option
@home_option
def restore(name: str | None, old_key: bool, as_json: bool) -> None:
    """Bring back the memories of a backup, given by name or path, or else of the latest sound one.

    What the store held is backed up first, and what was forgotten stays forgotten. Settings, folders and
    blocks stay as they are. DSH can keep running.
    A damaged store is set aside; without NAME, whatever can still be read from it is kept.

    \b
    Example:
      memloft restore
    """
    done = open_recovery().restore(name, read_recovery_key() if old_key else None)
    if as_json:
        return print_json(done)
    for problem in done.passed_over:
        warn(f"Passed over: {problem}")
    source = f"Restored {done.backup.name}" if done.backup else "There was no backup to restore"
    say(f"{source}. The store holds {counted(done.memories, 'memory', 'memories')}.")
    if done.dropped:
        say(
            f"Dropped {counted(done.dropped, 'newer memory', 'newer memories')} that the backup does not have."
        )
    if done.settings_from:
        say(
            f"Settings and folders that the store lacked are from {done.settings_from.name}. "
            "Check them with `memloft config list` and `memloft notes list`."
        )
    if done.rescued:
        say(f"{done.rescued:,} could still be read from the damaged store, and are as they last were.")
    if done.may_have_lost:
        say("Memories that were in no backup and were not read from the damaged store are missing.")
    if done.set_aside:
        say(f"The damaged store is in {done.set_aside}. `memloft sync` indexes the notes again.")
    if done.safety_backup:
        say(f"To undo this: memloft restore {done.safety_backup.name}")
    return None


COMMANDS = [backup, restore]
