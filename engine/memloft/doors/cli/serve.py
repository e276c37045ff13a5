"""`memloft serve`."""

import json
import signal
import sys

import click

from memloft.doors.cli.root import chosen_home, home_option, notes_option
from memloft.errors import InputError


@click.command()
@notes_option
@click.option("--settings", default="{}", metavar="JSON", help="Settings for this process, as one object.")
@home_option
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
    from memloft.text.words import load_dictionaries_meanwhile

    try:
        overrides = dict(json.loads(settings))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"--settings takes one JSON object: {error}.") from error
    if roots:
        given = overrides.get("roots") or []  # a list, or one folder
        overrides["roots"] = [*(given if isinstance(given, list) else [given]), *roots]
    home = chosen_home()

    def start() -> Memloft:
        loft = Memloft(home, settings=overrides)
        loft.watch()
        mention_dsh_memory(Home.locate(home))
        load_dictionaries_meanwhile()
        return loft

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    answers, sys.stdout = sys.stdout, sys.stderr  # a library's stray print must not reach the protocol
    Server(start, METHODS | PANEL_METHODS).serve(sys.stdin.buffer, answers.buffer)


COMMANDS = [serve]
