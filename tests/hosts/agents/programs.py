"""The real Claude Code, Codex and Gemini CLI, each in a home of its own with nothing to reach but a scripted model.

They are only ever taken from the folder in $MEMLOFT_TEST_AGENTS, never from the user's own installation.
"""

import json
import os
import shutil
import subprocess
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from hosts.dsh.scripted_model import Call, anthropic_events
from support.outside import run, write


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        program = self.server.program
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        program.requests.append(json.dumps(body, ensure_ascii=False))
        step = program.steps.pop(0) if program.steps else "OK"
        streams = not self.path.endswith((":generateContent", ":countTokens"))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        for event in program.events(step):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(
                (f"{name}data: {json.dumps(event)}\n\n" if streams else json.dumps(event)).encode()
            )

    def log_message(self, *_):
        pass


class Program:
    def __init__(self, folder, store, cwd):
        if not os.environ.get("MEMLOFT_TEST_AGENTS"):
            pytest.skip("needs the agents: see .ci/run")
        self.executable = Path(os.environ["MEMLOFT_TEST_AGENTS"], "node_modules", ".bin", self.name)
        self.home, self.cwd = folder / self.name, cwd
        self.requests, self.steps = [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Model)
        self._server.program = self
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        (self.home / "tmp").mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "PATH": os.pathsep.join([str(Path(shutil.which("node")).parent), os.defpath]),
            "MEMLOFT_HOOK_DEADLINE": "25",
        }
        self.configure(f"http://127.0.0.1:{self._server.server_port}")
        run(store, "connect", self.name, env=self.env)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def turn(self, prompt, *steps, resume=False, tools=False):
        """Returns all that the model had been sent by the turn's last step. `tools` starts the MCP server."""
        self.requests, self.steps = [], list(steps)
        done = subprocess.run(
            [self.executable, *self.arguments(prompt, resume, tools)],
            cwd=self.cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert done.returncode == 0 and not self.steps, done.stdout + done.stderr
        return self.requests[-1]


class Claude(Program):
    name = "claude"

    def configure(self, url):
        self.env |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "unused",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def arguments(self, prompt, resume, tools):
        allowed = ["--allowedTools", "mcp__memloft"] if tools else ["--strict-mcp-config"]
        return ["-p", prompt, *["--continue"] * resume, *allowed]

    def events(self, step):
        return anthropic_events(
            Call(f"mcp__memloft__{step.name}", step.arguments) if isinstance(step, Call) else step
        )


class Codex(Program):
    name = "codex"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._trust_the_hooks()

    def configure(self, url):
        settings = f"""
            model = "scripted"
            model_provider = "scripted"
            model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", wire_api = "responses" }}
            model_auto_compact_token_limit = 100000
            check_for_update_on_startup = false
            web_search = "disabled"
            analytics.enabled = false
            feedback.enabled = false
            otel.metrics_exporter = "none"
            features = {{ plugins = false, apps = false }}
        """
        self._config = write(self.home, ".codex/config.toml", settings.rstrip() + "\n")
        self.tokens_used = 1

    def _trust_the_hooks(self):
        """As its user does in /hooks."""
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen([self.executable, "app-server"], cwd=self.cwd, env=self.env, **pipes) as server:
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            listed = next(line for line in map(json.loads, server.stdout) if line.get("id") == 2)
            server.communicate(timeout=60)
        with self._config.open("a") as config:
            for hook in listed["result"]["data"][0]["hooks"]:
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def arguments(self, prompt, resume, tools):
        server = ['default_tools_approval_mode="approve"', "required=true", "startup_timeout_sec=60"]
        options = [
            part
            for setting in (server if tools else ["enabled=false"])
            for part in ("-c", f"mcp_servers.memloft.{setting}")
        ]
        return ["exec", *options, *["resume", "--last"] * resume, prompt]

    def events(self, step):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
        if isinstance(step, Call):
            call = {"namespace": "mcp__memloft", "name": step.name, "arguments": json.dumps(step.arguments)}
            item = {"type": "function_call", "call_id": uuid.uuid4().hex, **call}
        usage = {"input_tokens": self.tokens_used, "output_tokens": 0, "total_tokens": self.tokens_used}
        self.tokens_used = 1
        return [
            {"type": "response.created", "response": {"id": "scripted"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "scripted", "usage": usage}},
        ]


class Gemini(Program):
    name = "gemini"

    def configure(self, url):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "unused"}
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"useRipgrep": False},  # which it would download
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        write(self.home, ".gemini/settings.json", json.dumps(settings))
        write(self.home, ".gemini/trustedFolders.json", json.dumps({self.cwd: "TRUST_FOLDER"}))
        self.tokens_used = 1

    def arguments(self, prompt, resume, tools):
        allowed = [
            "--allowed-mcp-server-names",
            "memloft" if tools else "none",
            "--allowed-tools",
            "mcp_memloft_memory",
        ]
        return ["-m", "gemini-2.5-flash", *allowed, *["--resume", "latest"] * resume, "-p", prompt]

    def events(self, step):
        part = {"text": step}
        if isinstance(step, Call):
            part = {"functionCall": {"name": f"mcp_memloft_{step.name}", "args": step.arguments}}
        usage, self.tokens_used = {"promptTokenCount": self.tokens_used}, 1
        return [
            {
                "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
                "usageMetadata": usage,
            }
        ]
