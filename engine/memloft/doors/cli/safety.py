"""`memloft backup`, `restore` and `key`. Most of them also work when the store does not open."""

import sys

import click

from memloft.doors.cli.output import counted, print_json, say, size_in_words, warn
from memloft.doors.cli.root import EXIT_FAILED, json_option, open_loft, open_recovery

MOST_BYTES_READ = 1000


@click.group(invoke_without_command=True)
@json_option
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


def read_recovery_key() -> str:
    """From the terminal without showing it, or from standard input."""
    if sys.stdin.isatty():
        return str(click.prompt("Recovery key", hide_input=True, err=True))
    # UTF-16, which PowerShell writes, differs only by bytes that are no part of a key.
    return sys.stdin.buffer.read(MOST_BYTES_READ).decode(errors="ignore")


@click.group()
def key() -> None:
    """Export, import or rotate the key that opens the store and its backups.

    \b
    Example:
      memloft key export
    """


@key.command()
@json_option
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
def import_it(recovery_key: str | None) -> None:
    """Make the key file again from the recovery key.

    Without the argument it is asked for, or read from standard input, and stays out of the shell's history.

    \b
    Example:
      memloft key import
    """
    recovery = open_recovery()
    kept = recovery.import_key(read_recovery_key() if recovery_key is None else recovery_key)
    say(f"The key is in {recovery.key_file}." + (f" The one that was there is now {kept}." if kept else ""))


@key.command()
@json_option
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
