"""The process that the agent waits for. It only starts a worker, so nothing that the engine does can hold it up."""

import json
import os
import subprocess
import sys
import threading

from memloft.messages import say


class NoAnswerError(Exception):
    """The worker has died, or is still at work."""


def ask_worker(agent: str, home: str | None, key_file: str | None, seconds: float) -> tuple[str, str]:
    """Returns what to print for the agent, and any problem. The worker reads the event from our stdin."""
    worker = subprocess.Popen(
        # Without -P, Python would import modules from the folder that the agent is working in.
        [sys.executable, "-P", "-m", "memloft.doors.hooks.worker", agent, home or ""],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # an agent waits until nobody holds the hook's output open
        bufsize=0,
        env={**os.environ, **({"MEMLOFT_KEY_FILE": key_file} if key_file else {})},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    pipe, answers = worker.stdout, []
    assert pipe
    reader = threading.Thread(target=lambda: answers.append(pipe.read()), daemon=True)
    reader.start()
    reader.join(seconds)
    if not answers:
        raise NoAnswerError(say("agents.too_late"))
    if not answers[0].endswith(b"\n"):
        raise NoAnswerError(say("agents.worker_died"))
    output, problem = json.loads(answers[0])
    return output, problem
