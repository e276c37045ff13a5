"""Use memloft from outside, as a terminal and a host do."""

import json
import os
import subprocess
import sys
import time

MEMLOFT = [sys.executable, "-m", "memloft"]


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def run(home, *arguments, code=0, **options):
    command = [*MEMLOFT, "--home", str(home), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def eventually(condition, seconds=60):
    """The limit only ends a test that would hang; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class Served:
    """A `memloft serve` process."""

    def __init__(self, home, settings=None, **options):
        command = [*MEMLOFT, "serve", "--home", str(home), "--settings", json.dumps(settings or {})]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def call(self, method, **params):
        answer = self.send(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        )
        if "error" in answer:
            raise RpcError(answer["error"])
        return answer["result"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()


def git(folder, *arguments):
    settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"]
    options = [part for setting in settings for part in ("-c", setting)]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", *options, *map(str, arguments)]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def repository(folder, *, committed=False):
    """Gives its path as a `cwd`."""
    (folder / "src").mkdir(parents=True)
    git(folder, "init")
    if committed:
        git(folder, "commit", "--allow-empty", "-m", f"Start {folder}")
    return str(folder)
