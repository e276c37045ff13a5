"""The real DSH host, in folders of its own, with nothing to reach but the scripted model."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import pytest

from hosts.dsh.scripted_model import Request, ScriptedModel

REPOSITORY = Path(__file__).parents[3]
SCRIPTS = Path(sys.executable).parent
OUTBOUND_ROWS = [
    "session-telemetry-otel",
    "session-log-deepseek",
    "plugin-package-inventory-deepseek",
    "web-search-deepseek",
    "web-deepseek-api",
    "web-fetch-http",
    "session-title-llm",
]


def wait_for(condition, seconds=30):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "the wait timed out"
        time.sleep(0.05)
    return value


def processes(command_part):
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,args="], text=True, errors="replace")
    return [int(line.split()[0]) for line in listing.splitlines() if command_part in line]


class Installation:
    """One DSH_HOME with the plugin added to a profile. With no `spec`, the profile is only made."""

    def __init__(self, folder, profile, spec=f"file:{REPOSITORY}", path=None):
        pytest.importorskip("deepseek_harness", reason="needs the extra 'test'")
        pnpm_folder = REPOSITORY / "node_modules" / ".bin"
        if spec and not shutil.which("pnpm", path=pnpm_folder):
            pytest.skip("needs pnpm: run npm install")
        self.folder = folder
        self.profile = profile
        self.dsh_home = folder / "dsh"
        self.store = self.dsh_home / "storages" / "memloft"
        self.model = ScriptedModel()
        self.env = {
            "HOME": str(self.workspace("user")),
            "PATH": path or os.pathsep.join([str(SCRIPTS), os.environ["PATH"]]),
            "DSH_HOME": str(self.dsh_home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": self.model.url,
            "DEEPSEEK_API_KEY": "unused",
            "MEMLOFT_HOME": "",
            "MEMLOFT_KEY_FILE": "",
        }
        self.dsh_home.mkdir()
        self.configure()
        if spec is None:
            self._dsh("--profile", profile, "--dump-config", cwd=folder)
            return
        with_pnpm = os.pathsep.join([str(pnpm_folder), os.environ["PATH"]])
        self._dsh("plugin", "--profile", profile, "add", spec, cwd=folder, PATH=with_pnpm)

    def close(self):
        self.model.shutdown()
        self.model.server_close()

    def workspace(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def configure(self, **config):
        rows = [{"id": row, "disabled": True} for row in OUTBOUND_ROWS]
        # The longest deadline, so that a busy machine fails no test.
        rows.append({"id": "memloft", "config": {"deadlineMs": 30_000, **config}})
        (self.dsh_home / "cordis.patch.yml").write_text(json.dumps(rows))

    def engines(self):
        """The ids of the engine processes that serve this installation's store."""
        return processes(f"serve --home {self.store} ")

    def headless(self, workspace, prompt, *steps):
        """One turn in a host that exits straight after it."""
        requests = self.model.expect(prompt, *steps)
        run = self._dsh("--profile", self.profile, prompt, cwd=self.workspace(workspace))
        return Turn(requests, run.stdout, run.stderr)

    @contextmanager
    def running(self, workspace):
        from deepseek_harness import DeepSeekHarness

        port_file = self.folder / f"{workspace}.port"
        port_file.unlink(missing_ok=True)
        relay = {"id": "relay", "name": str(Path(__file__).with_name("command-relay.js"))}
        patch = self.folder / f"{workspace}.yml"
        patch.write_text(json.dumps([{"insert": [{**relay, "config": {"portFile": str(port_file)}}]}]))
        with DeepSeekHarness(
            dsh_home=str(self.dsh_home),
            cwd=str(self.workspace(workspace)),
            env=self.env,
            patches=(str(patch),),
            initialize_timeout_seconds=120,
            shutdown_timeout_seconds=15,
        ) as harness:
            port = wait_for(lambda: port_file.exists() and port_file.read_text())
            yield Host(harness, self.model, int(port))

    def _dsh(self, *arguments, cwd, **env):
        run = subprocess.run(
            [SCRIPTS / "dsh", *arguments],
            cwd=cwd,
            env={**os.environ, **self.env, **env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert run.returncode == 0, run.stdout + run.stderr
        return run


@dataclass
class Turn:
    requests: list[Request]
    answer: str
    stderr: str = ""

    @property
    def sent(self):
        """All that the model had been sent by the turn's last step."""
        return self.requests[-1].everything

    @property
    def tool_result(self):
        return self.requests[-1].tool_results[-1]


class Host:
    def __init__(self, harness, model, relay_port):
        self.harness = harness
        self.model = model
        self._relay_port = relay_port

    def turn(self, session, prompt, *steps):
        requests = self.model.expect(prompt, *steps)
        result = self.harness.run(prompt, session_id=session)
        assert result.finish_reason == "completed", result.events[-1]
        return Turn(requests, result.final_response)

    def command(self, session, line):
        with closing(HTTPConnection("127.0.0.1", self._relay_port, timeout=60)) as relay:
            relay.request("POST", "/", json.dumps({"session": session, "line": line}))
            return json.load(relay.getresponse())
