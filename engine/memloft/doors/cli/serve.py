"""`memloft serve`."""

import json
import signal
import sys
from typing import TYPE_CHECKING

import click

from memloft.doors.cli.root import chosen_home, home_option, notes_option
from memloft.errors import InputError

if TYPE_CHECKING:
    from memloft.runtime.engine import Engine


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
    from memloft.api.loft import Memloft, engine_of
    from memloft.doors.rpc.server import Server
    from memloft.hosts.dsh.dsh_memory_store import mention_dsh_memory
    from memloft.text.words import load_dictionaries_meanwhile

    try:
        overrides = dict(json.loads(settings))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"--settings takes one JSON object: {error}.") from error
    if roots:
        given = overrides.get("roots") or []  # a list, or one folder
        overrides["roots"] = [*(given if isinstance(given, list) else [given]), *roots]
    home = chosen_home()

    def start() -> "Engine":
        loft = Memloft(home, settings=overrides)
        loft.watch()
        mention_dsh_memory(engine_of(loft).store.home)
        load_dictionaries_meanwhile()
        return engine_of(loft)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    answers, sys.stdout = sys.stdout, sys.stderr  # a library's stray print must not reach the protocol
    Server(start).serve(sys.stdin.buffer, answers.buffer)


COMMANDS = [serve]
