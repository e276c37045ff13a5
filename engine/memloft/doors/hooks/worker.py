"""The process that does a hook's work. It answers with one line, and then finishes what need not be waited for."""

import json
import os
import sys
import traceback
from pathlib import Path

from memloft import Memloft, MemloftError
from memloft.doors.hooks.event import MAX_EVENT_BYTES, read_event
from memloft.doors.hooks.steps import Steps, is_served_by_the_plugin
from memloft.doors.process import tune_process
from memloft.hosts.agents import failures
from memloft.hosts.agents.names import AGENTS, Agent
from memloft.messages import message_of, say
from memloft.store.home import Home


class Worker:
    def __init__(self, agent: Agent, home: Home) -> None:
        self._agent, self._home = agent, home
        self._step = failures.RUN
        self._was_in_time: bool | None = None
        # Nothing that a library prints, and no process that a model starts, may get hold of the pipe.
        self._pipe = os.dup(1)
        os.dup2(2, 1)

    def run(self) -> None:
        try:
            self._work()
        except Exception as error:
            problem = _without_user_text(error)
            failures.record(self._home, self._agent.name, self._step, problem)
            self._answer("", problem)
        self._answer("")

    def _work(self) -> None:
        agent, home = self._agent, self._home
        event = read_event(agent, sys.stdin.buffer.read(MAX_EVENT_BYTES + 1))
        if event is None or is_served_by_the_plugin(event):
            return
        self._step = event.step
        with Memloft(home.folder) as loft:
            steps = Steps(loft, home, agent, event, self._answer)
            if event.step in ("tool", "compaction"):
                steps.run()
                self._finish_step()
                return
            with loft.upkeep():
                steps.run()
                self._finish_step()
                self._step = "upkeep"
        failures.clear(home, agent.name, self._step)

    def _finish_step(self) -> None:
        home, name, step = self._home, self._agent.name, self._step
        for worked in (step, failures.RUN):
            failures.clear(home, name, worked)
        if not self._answer("") and step != "stop":  # a late capture has lost nothing
            failures.record(home, name, step, say("agents.too_late"))
        failures.clear(home, name, failures.RUN)  # which the hook leaves as it gives up waiting

    def _answer(self, output: str, problem: str = "") -> bool:
        """Only the first answer is sent."""
        if self._was_in_time is None:
            try:
                with open(self._pipe, "w") as pipe:  # noqa: PTH123
                    print(json.dumps([output, problem]), file=pipe)
                self._was_in_time = True
            except OSError:
                self._was_in_time = False
        return self._was_in_time


def _without_user_text(error: Exception) -> str:
    """An unforeseen error could quote anything, so only its kind and its place are told."""
    if isinstance(error, MemloftError | OSError):
        return message_of(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return say(
        "agents.crashed", kind=type(error).__name__, place=f"{Path(frame.filename).name}:{frame.lineno}"
    )


if __name__ == "__main__":
    tune_process()
    Worker(AGENTS[sys.argv[1]], Home.locate(sys.argv[2])).run()
