"""`memloft panel`."""

import contextlib
import signal
import sys
import threading

import click

from memloft.doors.cli.output import say, warn
from memloft.doors.cli.root import home_option, notes_option, open_loft


@click.command()
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="Default: any free one.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
@notes_option
@home_option
def panel(port: int, no_open: bool, roots: tuple[str, ...]) -> None:
    """See and correct memory in a browser: a list, a 3D graph and settings.

    \b
    Example:
      memloft panel
      memloft panel --port 8765 --no-open
    """
    import webbrowser

    from memloft.doors.panel.web import PanelServer
    from memloft.text.words import load_dictionaries_meanwhile

    loft = open_loft(roots)
    server = PanelServer(loft, port)
    loft.watch()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    load_dictionaries_meanwhile()
    say(server.url)
    warn("Anyone on this machine who has that address can read your memory. Ctrl-C stops the panel.")
    if not no_open:  # some browsers return only when they are closed
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run()


COMMANDS = [panel]
