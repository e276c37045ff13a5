"""`memloft mcp`."""

import signal
import sys
from pathlib import Path

import click

from memloft.doors.cli.output import warn
from memloft.doors.cli.root import home_option, notes_option, open_loft


@click.command()
@click.option(
    "--role",
    type=click.Choice(["owner", "guest", "group", "unknown"], case_sensitive=False),
    default="owner",
    show_default=True,
    help="Any role but the owner sees only public notes, and cannot write.",
)
@click.option("--read-only", is_flag=True, help="Refuse to save, forget or take feedback.")
@notes_option
@home_option
def mcp(role: str, read_only: bool, roots: tuple[str, ...]) -> None:
    """Serve notes and memories to an MCP client, on stdin and stdout.

    \b
    Example:
      memloft mcp --read-only --notes ~/notes
    """
    from memloft.extras import require

    require("mcp", "This command")

    from memloft.doors.mcp.server import serve_stdio
    from memloft.doors.mcp.toolbox import Toolbox
    from memloft.text.words import load_dictionaries_meanwhile

    loft = open_loft(roots)
    loft.watch()
    toolbox = Toolbox(loft, role, str(Path.cwd()), read_only=read_only)
    if toolbox.may_write:
        load_dictionaries_meanwhile()
    if sys.stdin.isatty():
        warn("Waiting for an MCP client, which normally starts this command itself. Ctrl-C ends it.")
    # The SDK's read of stdin cannot be interrupted. Every answered write is already on disk.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve_stdio(toolbox)


COMMANDS = [mcp]
