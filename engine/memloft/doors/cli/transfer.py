"""`memloft export`, `import` and `backfill`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from memloft.doors.cli.output import counted, print_json, say, warn
from memloft.doors.cli.root import EXIT_FAILED, json_option, open_loft

if TYPE_CHECKING:
    from memloft.results import BackfillReport, ImportReport

_WHY_SKIPPED = {
    "unfinished": "still running, or cut off when DSH ended",
    "notTheOwner": "not in the owner's conversations",
    "excluded": "in a project listed in memory.excludeProjects",
    "memoryOff": "under /memory off",
    "savedOrForgot": "saved or forgot a memory",
    "shownASecret": "shown a secret note",
    "poolFull": "no room; raise memory.maxCount and run this again",
}
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")


@click.command()
@click.argument("file", default="-", type=click.Path(dir_okay=False, allow_dash=True))
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["jsonl", "markdown"], case_sensitive=False),
    help="Default: markdown for a FILE ending in .md, else jsonl. Only jsonl can be imported.",
)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def export(file: str, format_name: Any, force: bool) -> None:
    """Write every memory and its history, unencrypted, to FILE or to stdout.

    \b
    Example:
      memloft export memories.jsonl
      memloft export memories.md
    """
    if file == "-":
        sys.stdout.buffer.writelines(line.encode() for line in open_loft().export(format_name or "jsonl"))
        warn("This export is plaintext: whoever can read it can read your memories.")
    else:
        path = open_loft().export_file(file, format_name, force=force)
        warn(f"Exported to {path}. It is plaintext: whoever gets a copy can read your memories.")


@click.command("import")
@click.argument("source", type=click.Path(allow_dash=True))
@dry_run_option
@json_option
def import_(source: str, dry_run: bool, as_json: bool) -> None:
    """Add the memories in SOURCE: a JSON Lines export (- for stdin), or dsh-memory's folder.

    It is all or nothing, leaves SOURCE as it is, and adds nothing the second time.

    \b
    Example:
      memloft import memories.jsonl
      memloft import ~/.dsh/storages/dsh-memory --dry-run
    """
    if source == "-":
        report = open_loft().import_stream(sys.stdin.buffer, dry_run=dry_run)
    else:
        report = open_loft().import_(source, dry_run=dry_run)
    (print_json if as_json else _say_imported)(report)
    for warning in report.warnings:
        warn(warning)


def _say_imported(report: "ImportReport") -> None:
    say(f"{'Would import' if report.dry_run else 'Imported'} {counted(report.added, 'memory', 'memories')}.")
    _say_counts(
        {
            "earlier versions": report.history,
            "corrected since the last import": report.updated,
            "already here": report.already_present,
            "left out because you had them forgotten": report.forgotten,
            "with a secret masked": report.masked,
        }
    )


def _say_counts(counts: dict[str, int]) -> None:
    for label, count in counts.items():
        if count:
            say(f"  {label}: {count:,}")


@click.command()
@click.argument("sessions", required=False, type=click.Path())
@dry_run_option
@json_option
def backfill(sessions: str | None, dry_run: bool, as_json: bool) -> None:
    """Capture earlier DSH conversations from the logs in SESSIONS (default: $DSH_HOME/sessions).

    The rules are those of live capture, and no turn is taken twice. It exits 1 if a log could not be read.

    \b
    Example:
      memloft backfill --dry-run
      memloft backfill
    """
    report = open_loft().backfill(sessions, dry_run=dry_run)
    (print_json if as_json else _say_backfilled)(report)
    for problem in report.problems:
        warn(f"Left out {problem.path}: {problem.reason}.")
    if report.problems:
        click.get_current_context().exit(EXIT_FAILED)


def _say_backfilled(report: "BackfillReport") -> None:
    say(f"Read {counted(report.turns, 'turn')} in {counted(report.conversations, 'conversation')}.")
    _say_counts(
        {
            "captured before": report.already_seen,
            "left out, because you had them forgotten": report.forgotten,
            **{f"left out, {_WHY_SKIPPED[reason]}": count for reason, count in report.skipped.items()},
        }
    )
    if report.dry_run:
        say(f"Would keep what matters from {counted(report.offered, 'turn')}.")
    else:
        say(
            f"Kept {counted(report.added, 'new memory', 'new memories')} from {counted(report.offered, 'turn')}."
        )
