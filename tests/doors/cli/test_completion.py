"""Completion in real shells, set up with the manual's lines."""

import os
import select
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.outside import write

pty = pytest.importorskip("pty", reason="needs a POSIX terminal")

SHELLS = {
    "bash": (["--norc", "-i"], 'eval "$(_MEMLOFT_COMPLETE=bash_source memloft)"'),
    "zsh": (
        ["-f", "-i"],
        'autoload -Uz compinit && compinit -u -D; eval "$(_MEMLOFT_COMPLETE=zsh_source memloft)"',
    ),
    "fish": (["--no-config", "-i"], "_MEMLOFT_COMPLETE=fish_source memloft | source"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_and_profiles(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    manifest = write(
        tmp_path, "dsh-home/profiles/headless/package.json", '{"dsh": {"profile": {"bundles": []}}}'
    )
    flags, setup = SHELLS[shell]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {"PATH": path, "HOME": str(tmp_path), "DSH_HOME": os.environ["DSH_HOME"], "TERM": "dumb"}
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen(
        [shell, *flags], env=env, cwd=tmp_path, preexec_fn=lambda: os.login_tty(terminal)
    )
    screen = b""

    def type_and_wait(keys, shown):
        nonlocal screen
        os.write(keyboard, keys.encode())
        while shown not in screen:
            assert select.select([keyboard], [], [], 30)[0], screen
            screen += os.read(keyboard, 4096)

    try:
        type_and_wait(f"{setup}; printf 'set%s\\n' up\n", b"setup")
        type_and_wait("memloft plu\tins\t--pro\thead\t\n", b"Installed the plugin")
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)
    assert "dsh-memloft" in manifest.read_text()
    assert not (tmp_path / "dsh-home" / "storages").exists()
