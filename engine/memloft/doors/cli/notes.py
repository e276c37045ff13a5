"""`memloft notes`, `sync` and `watch`."""

import time
from typing import TYPE_CHECKING

import click

from memloft import messages
from memloft.doors.cli.output import counted, path_text, print_json, say, warn
from memloft.doors.cli.root import json_option, notes_option, open_loft
from memloft.errors import InputError

if TYPE_CHECKING:
    from memloft import Memloft
    from memloft.results import FolderStatus, SyncReport

SKIPPED_SHOWN = 5
KINDS_SHOWN = 8
_NO_FOLDERS = messages.say("doors.no_folders")


@click.group()
def notes() -> None:
    """Choose the folders of Markdown notes. memloft never writes to them.

    \b
    Example:
      memloft notes add ~/notes
    """


@notes.command()
@click.argument("folder", type=click.Path())
@click.option("--exclude", multiple=True, metavar="GLOB", help="Files or folders to leave out. Repeatable.")
@click.option("--unexclude", multiple=True, metavar="GLOB", help="Lift an earlier exclusion. Repeatable.")
@click.option("--include", multiple=True, metavar="GLOB", help="Other text files to read. Repeatable.")
@click.option("--uninclude", multiple=True, metavar="GLOB", help="Lift an earlier inclusion. Repeatable.")
@json_option
def add(folder: str, as_json: bool, **globs: tuple[str, ...]) -> None:
    """Index a folder, for every process to search.

    \b
    Example:
      memloft notes add ~/notes --exclude 'archive/**'
    """
    loft = open_loft()
    _print_report(loft, loft.notes.add(folder, **globs), as_json)


@notes.command()
@click.argument("folder", type=click.Path())
def remove(folder: str) -> None:
    """Take a folder out of the index.

    \b
    Example:
      memloft notes remove ~/notes
    """
    open_loft().notes.remove(folder)
    say(f"Removed {folder} from the index. Its files are untouched.")


@notes.command("list")
@json_option
def list_folders(as_json: bool) -> None:
    """Show each folder's state and skipped files.

    \b
    Example:
      memloft notes list
    """
    folders = open_loft().notes.list()
    if as_json:
        return print_json(folders)
    for folder in folders:
        print_folder(folder, len(folder.skipped))
    return None if folders else warn(_NO_FOLDERS)


def print_folder(folder: "FolderStatus", skipped_shown: int = SKIPPED_SHOWN) -> None:
    from memloft.settings.settings import Settings

    source = "" if folder.added else ", not added: searched only where --notes or `roots` names it"
    sizes = f"{counted(folder.files, 'note')}, {counted(folder.chunks, 'chunk')}"
    say(f"{path_text(folder.path)}: {folder.state}, {sizes}{source}")
    if own := [glob for glob in folder.exclude if glob not in Settings().exclude]:
        say(f"    excludes {path_text(', '.join(own))}")
    if folder.include:
        say(f"    includes {path_text(', '.join(folder.include))}")
    if folder.not_read:
        kinds = [f"{count:,} {suffix or 'without extension'}" for suffix, count in folder.not_read.items()]
        say(f"    not read: {path_text(', '.join(kinds[:KINDS_SHOWN]))}{', …' * (len(kinds) > KINDS_SHOWN)}")
    for skipped in folder.skipped[:skipped_shown]:
        say(f"    skipped {path_text(skipped.path)}: {skipped.reason}")
    if (more := len(folder.skipped) - skipped_shown) > 0:
        say(f"    and {more:,} more; `memloft notes list` shows them all")


def _summary(report: "SyncReport") -> str:
    files = {
        "read": report.files_read,
        "unchanged": report.files_unchanged,
        "removed": report.files_removed,
        "skipped": report.files_skipped,
        "not read": report.files_not_read,
    }
    chunks = {"added": report.chunks_added, "removed": report.chunks_removed}
    sentences = [
        f"{name}: {', '.join(f'{count:,} {what}' for what, count in counts.items() if count)}."
        for name, counts in (("Notes", files), ("Chunks", chunks))
        if any(counts.values())
    ]
    return " ".join(sentences) or (
        "Nothing was read." if report.offline else "Found no .md, .markdown or .mdx file."
    )


def _print_report(loft: "Memloft", report: "SyncReport", as_json: bool) -> None:
    if as_json:
        print_json(report)
    elif report.folders:
        say(_summary(report))
    else:
        warn(_NO_FOLDERS)
    if report.files_not_read and not (report.files_read or report.files_unchanged):
        warn("Only Markdown is read. `memloft notes add FOLDER --include '*.txt'` reads other text files.")
    status = loft.status()
    skipped = (
        [(folder.path, file) for folder in status.folders for file in folder.skipped]
        if report.files_skipped
        else []
    )
    for root, file in skipped[:SKIPPED_SHOWN]:
        warn(path_text(f"Skipped {root}/{file.path}: {file.reason}"))
    if len(skipped) > SKIPPED_SHOWN:
        warn("`memloft notes list` shows every skipped file.")
    for problem in status.problems:
        warn(problem)


@click.command()
@notes_option
@click.option(
    "--all", "all_folders", is_flag=True, help="Also sync folders that were only named, as by --notes."
)
@json_option
def sync(roots: tuple[str, ...], all_folders: bool, as_json: bool) -> None:
    """Bring the index and its vectors up to date.

    \b
    Example:
      memloft sync
    """
    loft = open_loft(roots)
    _print_report(loft, loft.sync(all_folders=all_folders), as_json)


@click.command()
@notes_option
def watch(roots: tuple[str, ...]) -> None:
    """Keep the index up to date until Ctrl-C.

    \b
    Example:
      memloft watch
    """

    def report_changes(report: "SyncReport") -> None:
        if report.files_read or report.files_removed or report.chunks_removed:
            say(f"{time.strftime('%X')} {_summary(report)}")
        for folder in loft.notes.list():
            if folder.state == "offline" and folder.path not in offline:
                offline.add(folder.path)
                warn(f"{folder.path} is offline. Its notes stay searchable.")
            elif folder.state != "offline" and folder.path in offline:
                offline.remove(folder.path)
                warn(f"{folder.path} is back.")

    loft, offline = open_loft(roots), set[str]()
    folders = loft.notes.list(all_folders=False)
    if not folders:
        raise InputError(_NO_FOLDERS)
    warn(f"Watching {', '.join(folder.path for folder in folders)}. Ctrl-C stops.")
    loft.watch(report_changes)
    while True:
        time.sleep(3600)
