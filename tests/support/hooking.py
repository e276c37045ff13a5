"""Send `memloft hook` the events that each agent sends."""

import json
from datetime import UTC, datetime

from support.outside import run

PROMPT_EVENTS = {"claude": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}


class Hooked:
    """One conversation. Its deadline is long, so that a busy machine fails no test."""

    def __init__(self, home, agent, session="talk", cwd=None, deadline=120):
        self.home, self.agent, self.deadline = home, agent, deadline
        self._fields = {"session_id": session, "cwd": cwd}
        self._turns, self._prompt = 0, ""

    def send(self, name, **fields):
        """Returns the context that the hook added."""
        event = json.dumps({"hook_event_name": name, **self._fields, **fields})
        self.last = run(self.home, "hook", self.agent, "--deadline", self.deadline, input=event)
        if not self.last.stdout:
            return ""
        output = json.loads(self.last.stdout)["hookSpecificOutput"]
        assert output["hookEventName"] == name
        return output["additionalContext"]

    @property
    def _turn(self):
        if self.agent == "gemini":
            return {"timestamp": datetime.now(UTC).isoformat()}
        return {"prompt_id" if self.agent == "claude" else "turn_id": f"turn-{self._turns}"}

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text, **fields):
        self._turns, self._prompt = self._turns + 1, text
        return self.send(PROMPT_EVENTS[self.agent], prompt=text, **self._turn, **fields)

    def tool(self, arguments, **fields):
        name = "BeforeTool" if self.agent == "gemini" else "PreToolUse"
        return self.send(name, tool_input=arguments, **self._turn, **fields)

    def stop(self, reply):
        if self.agent == "gemini":
            return self.send("AfterAgent", prompt=self._prompt, prompt_response=reply, **self._turn)
        return self.send("Stop", last_assistant_message=reply, **self._turn)

    def turn(self, prompt, reply):
        recalled = self.prompt(prompt)
        assert self.stop(reply) == ""
        return recalled
