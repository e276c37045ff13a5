"""`memloft sql`."""

import re
import sys
from typing import TYPE_CHECKING

import click

from memloft.doors.cli.output import say, warn
from memloft.doors.cli.root import home_option, open_loft
from memloft.doors.cli.tables import PRINTERS
from memloft.errors import InputError

if TYPE_CHECKING:
    from memloft.api.loft import Memloft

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


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("statement", required=False)
@click.option("--lines", "style", flag_value="lines", help="Print each value whole, on its own line.")
@click.option("--json", "style", flag_value="json", help="Print a JSON list of objects.")
@click.option(
    "--csv", "style", flag_value="csv", help="Print CSV. Text that looks like a formula gets a leading '."
)
@home_option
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
                case [".mode", style] if style in PRINTERS:
                    self._style = style
                case [word, *_] if word.startswith("."):
                    raise InputError(f"There is no command {statement.strip()!r:.60}.\n{_HELP}")
                case _:
                    self._query(statement)
        return True

    def _query(self, statement: str) -> None:
        if (table := self._loft.sql(statement)).columns:
            PRINTERS[self._style](table)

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


COMMANDS = [sql]
