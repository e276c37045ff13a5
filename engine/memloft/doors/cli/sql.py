"""`memloft sql`, and the ways in which it prints rows."""

import csv
import io
import re
import shutil
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from memloft import messages
from memloft.doors.cli.output import print_json, say, warn
from memloft.doors.cli.root import open_loft
from memloft.errors import InputError
from memloft.text.printable import printable

if TYPE_CHECKING:
    from memloft import Memloft
    from memloft.results import Table

_HELP = """End a statement with ; and leave with .quit or Ctrl-D.
.tables lists the views and their columns. .mode table|lines|json|csv changes the output.
Functions: fold(text), tokenize(text), all_terms(text), embed(text), cosine(a, b), excluded(folder, globs, path)."""
_VIEWS = """SELECT name AS view, (SELECT group_concat(name, ', ') FROM pragma_table_info(v.name)) AS columns
            FROM sqlite_temp_schema v WHERE type = 'view'"""
# A semicolon in quotes or in a comment ends nothing.
_TOKEN = re.compile(
    r"""(?P<blank>[\s\ufeff]+|--[^\n]*|/\*.*?(?:\*/|\Z))|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^]]*]?|\w+|.""",
    re.DOTALL,
)
BLOB_BYTES_SHOWN = 16
NARROWEST_CLIPPED = 12
_GAP = "  "
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("statement", required=False)
@click.option("--lines", "style", flag_value="lines", help="Print each value whole, on its own line.")
@click.option("--json", "style", flag_value="json", help="Print a JSON list of objects.")
@click.option(
    "--csv", "style", flag_value="csv", help="Print CSV. Text that looks like a formula gets a leading '."
)
def sql(statement: str | None, style: str | None) -> None:
    """Query the store, read-only.

    With no statement, it reads stdin or opens a prompt. `.tables` lists the views.

    \b
    Example:
      memloft sql "SELECT path, skipped FROM files WHERE skipped IS NOT NULL"
    """
    # Unknown options are let through only for a statement that begins with a comment.
    if statement and re.fullmatch(r"--?\w[\w-]*", statement):
        raise click.NoSuchOption(statement)
    shell = _Shell(open_loft(), style or "table")
    if statement is None and sys.stdin.isatty():
        shell.prompt()
    else:
        shell.run(sys.stdin.read() if statement is None or statement == "-" else statement)


def _split(script: str) -> tuple[list[str], str]:
    """The finished statements and dot commands, and a last statement that lacks its semicolon."""
    finished: list[str] = []
    start, position = None, 0
    while token := _TOKEN.match(script, position):
        position = token.end()
        if token[0] == ";":
            finished += [] if start is None else [script[start:position]]
            start = None
        elif token[0] == "." and start is None:
            end = script.find("\n", position)
            position = len(script) if end < 0 else end
            finished.append(script[token.start() : position])
        elif start is None and not token["blank"]:
            start = token.start()
    return finished, "" if start is None else script[start:]


class _Shell:
    def __init__(self, loft: "Memloft", style: str) -> None:
        self._loft = loft
        self._style = style

    def run(self, script: str) -> bool:
        """False once the script says to leave."""
        finished, rest = _split(script)
        for statement in filter(None, [*finished, rest]):
            match statement.lower().rstrip("; \t\r\n").split():
                case [".quit" | ".exit" | ".q" | "exit" | "quit"]:
                    return False
                case [".help"]:
                    say(_HELP)
                case [".tables" | ".schema"]:
                    self._query(_VIEWS)
                case [".mode", style] if style in _PRINTERS:
                    self._style = style
                case [word, *_] if word.startswith("."):
                    raise InputError(
                        messages.say("doors.no_such_sql_command", command=statement.strip(), help=_HELP)
                    )
                case _:
                    self._query(statement)
        return True

    def _query(self, statement: str) -> None:
        if (table := self._loft.sql(statement)).columns:
            _PRINTERS[self._style](table)

    def prompt(self) -> None:
        from prompt_toolkit import PromptSession

        # Its history stays in memory, since a file would be plaintext.
        session: PromptSession[str] = PromptSession()
        warn(_HELP)
        pending = ""
        while True:
            try:
                pending += session.prompt("    ...> " if pending else "memloft> ") + "\n"
                if _split(pending)[1] and pending.strip().lower() not in ("exit", "quit"):
                    continue
                if not self.run(pending):
                    return
            except EOFError:
                return
            except KeyboardInterrupt:
                pass
            except InputError as error:
                warn(f"Error: {error}")
            pending = ""


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        return f"x'{value[:BLOB_BYTES_SHOWN].hex()}{'…' * (len(value) > BLOB_BYTES_SHOWN)}'"
    return "NULL" if value is None else printable(str(value))


def _hex_if_blob(value: object) -> object:
    return value.hex() if isinstance(value, bytes) else value


def _fitted(widths: list[int], room: int) -> list[int]:
    """The widest columns give way first."""
    most = min(max(widths), room)
    while most > NARROWEST_CLIPPED and sum(min(width, most) for width in widths) > room:
        most -= 1
    return [min(width, max(most, NARROWEST_CLIPPED)) for width in widths]


def _print_table(table: "Table") -> None:
    """One line a row. A terminal gets cells clipped to its width, a pipe whole ones."""
    from rich.cells import cell_len, set_cell_size

    header, *rows = [
        [_as_text(value).replace("\n", "↵").replace("\t", " ") for value in row]
        for row in (table.columns, *table.rows)
    ]
    needed = widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    if sys.stdout.isatty():
        widths = _fitted(needed, shutil.get_terminal_size().columns - len(_GAP) * (len(needed) - 1))

    def padded(cell: str, width: int) -> str:
        return set_cell_size(cell, width) if cell_len(cell) <= width else f"{set_cell_size(cell, width - 1)}…"

    rule = ["-" * width for width in widths]
    say("\n".join(_GAP.join(map(padded, row, widths)).rstrip() for row in (header, rule, *rows)))
    if widths != needed:
        warn("Some cells are clipped; --lines, or `.mode lines` at the prompt, shows them whole.")
    if not rows:
        warn("No rows.")


def _print_lines(table: "Table") -> None:
    width = max(map(len, table.columns))
    for number, row in enumerate(table.rows):
        if number:
            say()
        for name, value in zip(table.columns, row, strict=True):
            for place, line in enumerate(_as_text(value).split("\n")):
                say(f"{'' if place else name:>{width}}{' ' if place else ':'} {line}".rstrip())
    if not table.rows:
        warn("No rows.")


def _print_json(table: "Table") -> None:
    if repeated := [name for name in table.columns if table.columns.count(name) > 1]:
        raise InputError(messages.say("doors.repeated_column", name=repeated[0]))
    print_json([dict(zip(table.columns, map(_hex_if_blob, row), strict=True)) for row in table.rows])


def _print_csv(table: "Table") -> None:
    def cell(value: object) -> object:
        is_formula = isinstance(value, str) and value.startswith(_FORMULA_STARTS)
        return f"'{value!s}" if is_formula else _hex_if_blob(value)

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in (table.columns, *table.rows))
    say(text.getvalue().removesuffix("\n"))


_PRINTERS: dict[str, Callable[["Table"], None]] = {
    "table": _print_table,
    "lines": _print_lines,
    "json": _print_json,
    "csv": _print_csv,
}
