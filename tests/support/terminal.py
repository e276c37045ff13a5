"""Run commands without the cost of a process, or in a process with a real terminal."""

import os
import re
import select
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from memloft.doors.cli import main
from support.outside import MEMLOFT, eventually

EXAMPLES = (Path(__file__).parents[2] / "examples" / "notes").resolve()
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")


def invoke(home, *arguments, code=0, **options):
    done = CliRunner().invoke(
        main, ["--home", str(home), *map(str, arguments)], catch_exceptions=False, **options
    )
    assert done.exit_code == code, done.output
    return done


class Terminal:
    def __init__(self, home, *arguments, columns=80):
        pty = pytest.importorskip("pty", reason="Windows has no pty")
        termios = pytest.importorskip("termios", reason="Windows has no pty")
        self._keyboard, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, columns))
        environment = {**os.environ, "TERM": "xterm", "COLUMNS": str(columns), "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.process = subprocess.Popen(
            [*MEMLOFT, "--home", str(home), *arguments],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=environment,
        )
        self._theirs = theirs  # kept open, so that output can be read after the process ends
        self._unread = b""

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def until(self, text):
        """What was shown up to the next `text`, without colours and cursor movements."""

        def shown():
            while select.select([self._keyboard], [], [], 0)[0]:
                self._unread += os.read(self._keyboard, 65536)
            plain = _ESCAPE.sub("", self._unread.decode(errors="replace")).replace("\r", "")
            return plain if text in plain else None

        before, _, after = eventually(shown).partition(text)
        self._unread = after.encode()
        return before + text

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._keyboard)
        os.close(self._theirs)
