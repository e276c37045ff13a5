"""What every command shares: the home folder, opening the store, and how failures end."""

import logging
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import click

from memloft.doors.cli.output import ProgressDisplay, set_encodings, warn
from memloft.doors.process import tune_process
from memloft.errors import InputError, MemloftError

if TYPE_CHECKING:
    from memloft import Memloft, Recovery

Command = TypeVar("Command", bound=Callable[..., Any])

EXIT_FAILED = 1
EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130

# Any other command only looks at or changes what exists, so a mistyped home must not give it an empty store.
_MAY_START_A_STORE = {
    "search", "save", "rules add", "notes add", "sync", "watch", "panel", "mcp", "eval", "import", "backfill",
    "config set", "model off", "model use", "connect",
}  # fmt: skip


class TypedPath(click.Path):
    """The shells of Windows leave ~ to the program."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from memloft.store.files import expanded

        return super().convert(expanded(value), param, ctx)


def _remember_home(context: click.Context, _: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta["home"] = value


def home_option(command: Command) -> Command:
    """It is taken before or after the subcommand."""
    return click.option(
        "--home",
        metavar="DIR",
        expose_value=False,
        callback=_remember_home,
        type=click.Path(file_okay=False),
        help="The store's folder. Default: $MEMLOFT_HOME, else $DSH_HOME/storages/memloft.",
    )(command)


def json_option(command: Command) -> Command:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(command)


def notes_option(command: Command) -> Command:
    return click.option(
        "--notes",
        "roots",
        multiple=True,
        metavar="DIR",
        type=click.Path(),
        help="A folder of notes for this command, besides the added ones. Repeatable.",
    )(command)


def _read_day(context: click.Context, option: click.Parameter, typed: str | None) -> str | None:
    if not typed or context.resilient_parsing:
        return typed
    from memloft.doors.cli.typed_days import iso_date

    return iso_date(typed, "first" if option.name == "since" else "last", datetime.now())


def filter_options(command: Command) -> Command:
    """Those that mean the same for notes and for memories."""
    options = (
        click.option("--tag", multiple=True, metavar="TAG", help="Only what has this tag. Repeatable."),
        click.option("--project", metavar="NAME", help="Only this project's, by its name or a folder in it."),
        click.option(
            "--since",
            metavar="DATE",
            callback=_read_day,
            help='From this day on, such as 2025-03-05, 2025-03, yesterday, "last week" or 三天前.',
        ),
        click.option("--until", metavar="DATE", callback=_read_day, help="Up to and including this day."),
        click.option("--without", multiple=True, metavar="WORD", help="Leave out what has it. Repeatable."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def chosen_home() -> str | None:
    return click.get_current_context().meta.get("home")


def _command_name(context: click.Context) -> str:
    return f"{_command_name(context.parent)} {context.command.name}".strip() if context.parent else ""


def open_loft(roots: Sequence[str] = (), settings: Mapping[str, Any] | None = None) -> "Memloft":
    """It is closed when the command ends."""
    from memloft import Memloft
    from memloft.store.home import Home
    from memloft.store.opening import require_store

    context = click.get_current_context()
    if _command_name(context) not in _MAY_START_A_STORE:
        require_store(Home.locate(chosen_home()))
    progress = context.with_resource(ProgressDisplay())
    overrides = {**(settings or {}), **({"roots": list(roots)} if roots else {})}
    loft = context.with_resource(Memloft(chosen_home(), settings=overrides, progress=progress))
    for root in roots:
        loft.notes.require(root)
    return loft


def open_recovery() -> "Recovery":
    from memloft import Recovery

    return Recovery(chosen_home())


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(f"memloft: {self.format(record)}")


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def main(self, args: Sequence[str] | None = None, *others: Any, **options: Any) -> Any:
        set_encodings()
        try:
            # On Windows, click would put a variable's value for %NAME%, and file names for a glob.
            return super().main(args, *others, **{**options, "windows_expand_args": False})
        except SystemExit:
            # An agent takes a hook's exit code 2 as an order to block the turn, so even a usage error gives 0.
            if self._command_in(sys.argv[1:] if args is None else args) == "hook":
                sys.exit(0)
            raise

    def _command_in(self, words: Sequence[str]) -> str | None:
        named = (word for before, word in pairwise(["", *words]) if before != "--home")
        return next((word for word in named if word in self.commands), None)

    def invoke(self, ctx: click.Context) -> Any:
        if os.environ.get("NO_COLOR"):
            ctx.color = False
        logging.getLogger("memloft").handlers = [_Notices()]
        tune_process()
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (MemloftError, OSError) as error:
            warn(f"Error: {error}")
            ctx.exit(EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FAILED)
        except KeyboardInterrupt:
            ctx.exit(EXIT_INTERRUPTED)


@click.group(
    cls=_Root,
    name="memloft",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="memloft")
@home_option
def main() -> None:
    """Local, encrypted long-term memory: your Markdown notes and what you told your agent.

    \b
    Example:
      memloft notes add ~/notes
      memloft search "staging database port"
    """
