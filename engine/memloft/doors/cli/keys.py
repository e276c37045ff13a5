"""`memloft key`."""

import sys

import click

from memloft.doors.cli.output import counted, print_json, say, warn
from memloft.doors.cli.root import home_option, json_option, open_loft, open_recovery

MOST_BYTES_READ = 1000


def read_recovery_key() -> str:
    """From the terminal without showing it, or from standard input."""
    if sys.stdin.isatty():
        return str(click.prompt("Recovery key", hide_input=True, err=True))
    # UTF-16, which PowerShell writes, differs only by bytes that are no part of a key.
    return sys.stdin.buffer.read(MOST_BYTES_READ).decode(errors="ignore")


@click.group()
@home_option
def key() -> None:
    """Export, import or rotate the key that opens the store and its backups.

    \b
    Example:
      memloft key export
    """


@key.command()
@json_option
@home_option
def export(as_json: bool) -> None:
    """Show the recovery key, to keep in a password manager.

    \b
    Example:
      memloft key export
    """
    text = open_recovery().export_key()
    warn("Keep this in a password manager. Whoever has it and the store, or a backup, can read everything.")
    return print_json({"recoveryKey": text}) if as_json else say(text)


@key.command("import")
@click.argument("recovery_key", required=False)
@home_option
def import_it(recovery_key: str | None) -> None:
    """Make the key file again from the recovery key.

    Without the argument it is asked for, or read from standard input, and stays out of the shell's history.

    \b
    Example:
      memloft key import
    """
    recovery = open_recovery()
    kept = recovery.import_key(read_recovery_key() if recovery_key is None else recovery_key)
    say(
        f"The key is in {recovery.home.key_file}."
        + (f" The one that was there is now {kept}." if kept else "")
    )


@key.command()
@json_option
@home_option
def rotate(as_json: bool) -> None:
    """Put the store and its backups under a new key. DSH can keep running.

    \b
    Example:
      memloft key rotate
    """
    done = open_loft().key.rotate()
    if as_json:
        return print_json(done)
    say(f"The store and {counted(done.backups, 'backup')} are under a new key.")
    for copy in done.not_reached:
        say(f"Still under the old key: {copy.path}. {copy.reason}")
    if done.old_key_file:
        say(f"The old key is kept as {done.old_key_file}. Delete it when no backup or other store needs it.")
    return say("Your recovery key has changed: `memloft key export` shows the new one.")


COMMANDS = [key]
