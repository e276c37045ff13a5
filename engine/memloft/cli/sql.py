"""`memloft sql`."""

import csv
import io
import sqlite3
import sys
from typing import TYPE_CHECKING

import click

from memloft.cli.output import print_json, printable, say, warn
from memloft.cli.root import home_option, open_loft
from memloft.errors import InputError

if TYPE_CHECKING:
    from memloft.api.debugging import Table, Value
    from memloft.api.loft import Memloft

BLOB_BYTES_SHOWN = 16
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_HELP = """End a statement with ; and leave with .quit or Ctrl-D. `.mode table|json|csv` changes the output.
Views: folders, files, chunks, terms, memories, history, recalls.
Functions: fold(text), tokenize(text), all_terms(text), embed(text), cosine(a, b)."""


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("statement", required=False)
@click.option("--json", "style", flag_value="json", help="Print a JSON list of objects.")
@click.option(
    "--csv", "style", flag_value="csv", help="Print CSV. Text that looks like a formula gets a leading '."
)
@home_option
def sql(statement: str | None, style: str | None) -> None:
    """Query the store, read-only. With no statement, read stdin or open a prompt.

    \b
    Example:
      memloft sql "SELECT path, skipped FROM files WHERE skipped IS NOT NULL"
    """
    loft = open_loft()
    if statement not in (None, "-"):
        _print(loft.sql(statement or ""), style)
    elif sys.stdin.isatty():
        _prompt(loft, style)
    else:
        _run_script(loft, sys.stdin.read(), style)


def _run_script(loft: "Memloft", script: str, style: str | None) -> None:
    pending = ""
    for part in f"{script}\n".split(";"):
        pending += f"{part};"
        if sqlite3.complete_statement(pending):
            if pending.strip("; \n\r\t") not in ("", ".quit", ".exit"):
                _print(loft.sql(pending), style)
            pending = ""
    if pending:
        _print(loft.sql(pending.removesuffix(";")), style)


def _prompt(loft: "Memloft", style: str | None) -> None:
    from prompt_toolkit import PromptSession

    session: PromptSession[str] = (
        PromptSession()
    )  # its history stays in memory, since a file would be plaintext
    warn(_HELP)
    pending = ""
    while True:
        try:
            pending += session.prompt("    ...> " if pending else "memloft> ") + "\n"
            match pending.split():
                case [".quit" | ".exit" | "exit" | "quit"]:
                    return
                case [".mode", "table" | "json" | "csv" as style]:
                    pass
                case [word, *_] if word.startswith("."):
                    warn(_HELP)
                case [_, *_] if not sqlite3.complete_statement(pending):
                    continue
                case _:
                    _run_script(loft, pending, style)
        except EOFError:
            return
        except KeyboardInterrupt:
            pass
        except InputError as error:
            warn(f"Error: {error}")
        pending = ""


def _print(table: "Table", style: str | None) -> None:
    if style == "json":
        repeated = [name for name in table.columns if table.columns.count(name) > 1]
        if repeated:
            raise InputError(
                f"Two columns are named {repeated[0]}, which JSON cannot hold. Rename one with AS."
            )
        print_json([dict(zip(table.columns, map(_hex_if_blob, row), strict=True)) for row in table.rows])
    elif style == "csv":
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [_csv_cell(cell) for cell in row] for row in (table.columns, *table.rows)
        )
        say(text.getvalue().removesuffix("\n"))
    elif table.columns:
        _print_table(table)


def _hex_if_blob(value: "Value") -> "Value":
    return value.hex() if isinstance(value, bytes) else value


def _csv_cell(value: "Value") -> "Value":
    return (
        f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else _hex_if_blob(value)
    )


def _print_table(table: "Table") -> None:
    from rich import box, console, text
    from rich.table import Column
    from rich.table import Table as Grid

    def cell(value: "Value") -> text.Text:
        if isinstance(value, bytes):
            value = f"x'{value[:BLOB_BYTES_SHOWN].hex()}{'…' * (len(value) > BLOB_BYTES_SHOWN)}'"
        return text.Text("NULL", "dim") if value is None else text.Text(printable(str(value)))

    grid = Grid(
        *(Column(cell(name), overflow="fold") for name in table.columns), box=box.SIMPLE_HEAD, show_edge=False
    )
    for row in table.rows:
        grid.add_row(*map(cell, row))
    # A pipe has no width to wrap to.
    console.Console(width=None if sys.stdout.isatty() else 100_000).print(grid)


COMMANDS = [sql]
