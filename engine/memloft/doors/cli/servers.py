"""`memloft panel`, `mcp` and `serve`, which each open another door until they are stopped."""

import contextlib
import json
import signal
import sys
import threading
from pathlib import Path

import click

from memloft import messages
from memloft.doors.cli.output import say, warn
from memloft.doors.cli.root import chosen_home, notes_option, open_loft
from memloft.errors import InputError
from memloft.hosts.agents.names import AGENTS


@click.command()
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="Default: any free one.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
@notes_option
def panel(port: int, no_open: bool, roots: tuple[str, ...]) -> None:
    """See and correct memory in a browser: a list, a 3D graph and settings.

    \b
    Example:
      memloft panel
      memloft panel --port 8765 --no-open
    """
    import webbrowser

    from memloft.doors.panel.web import PanelServer

    loft = open_loft(roots)
    server = PanelServer(loft, port)
    loft.watch()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    say(server.url)
    warn("Anyone on this machine who has that address can read your memory. Ctrl-C stops the panel.")
    if not no_open:  # some browsers return only when they are closed
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run()


@click.command()
@click.option(
    "--role",
    type=click.Choice(["owner", "guest", "group", "unknown"], case_sensitive=False),
    default="owner",
    show_default=True,
    help="Any role but the owner sees only public notes, and cannot write.",
)
@click.option("--read-only", is_flag=True, help="Refuse to save, forget or take feedback.")
@click.option(
    "--agent",
    type=click.Choice(list(AGENTS), case_sensitive=False),
    help="Leave the briefing to this agent's hooks, if they work. `memloft connect` sets it.",
)
@notes_option
def mcp(role: str, read_only: bool, agent: str | None, roots: tuple[str, ...]) -> None:
    """Serve notes and memories to an MCP client, on stdin and stdout.

    \b
    Example:
      memloft mcp --read-only --notes ~/notes
    """
    from memloft.extras import require

    require("mcp", "This command")

    from memloft.doors.mcp.server import serve_stdio
    from memloft.doors.mcp.toolbox import Toolbox
    from memloft.hosts.agents.findings import has_working_hooks
    from memloft.store.home import Home

    loft = open_loft(roots)
    loft.watch()
    has_hooks = agent is not None and has_working_hooks(Home.locate(chosen_home()), AGENTS[agent])
    toolbox = Toolbox(loft, role, str(Path.cwd()), read_only=read_only, has_hooks=has_hooks)
    if sys.stdin.isatty():
        warn("Waiting for an MCP client, which normally starts this command itself. Ctrl-C ends it.")
    # The SDK's read of stdin cannot be interrupted. Every answered write is already on disk.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve_stdio(toolbox)


@click.command()
@notes_option
@click.option("--settings", default="{}", metavar="JSON", help="Settings for this process, as one object.")
def serve(roots: tuple[str, ...], settings: str) -> None:
    """Answer JSON-RPC on stdin and stdout until stdin closes. The DSH plugin runs this.

    \b
    Example:
      echo '{"jsonrpc": "2.0", "id": 1, "method": "status"}' | memloft serve
    """
    from memloft import Memloft
    from memloft.doors.panel.methods import PANEL_METHODS
    from memloft.doors.rpc.methods import METHODS
    from memloft.doors.rpc.server import Server
    from memloft.hosts.dsh.dsh_memory_store import mention_dsh_memory
    from memloft.store.home import Home

    try:
        overrides = dict(json.loads(settings))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(messages.say("doors.bad_settings_option", cause=error)) from error
    if roots:
        given = overrides.get("roots") or []  # a list, or one folder
        overrides["roots"] = [*(given if isinstance(given, list) else [given]), *roots]
    home = chosen_home()

    def start() -> Memloft:
        loft = Memloft(home, settings=overrides)
        loft.watch()
        mention_dsh_memory(Home.locate(home))
        return loft

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    answers, sys.stdout = sys.stdout, sys.stderr  # a library's stray print must not reach the protocol
    Server(start, METHODS | PANEL_METHODS).serve(sys.stdin.buffer, answers.buffer)
