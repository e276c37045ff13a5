"""What each event does to its conversation."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress

from filelock import Timeout

from memloft import Conversation, Memloft
from memloft.doors.hooks.event import Event, with_context
from memloft.hosts.agents.names import Agent
from memloft.store.home import Home

# The longest that a prompt waits for changed notes to be read and for a model to load.
WAIT_SECONDS = 1.0
# Conversations share this many lock files, so that none is left behind for each.
_LOCKS = 32

Answer = Callable[[str], bool]
"""Lets the agent go on, with this output. False if it has already gone on without."""


def is_served_by_the_plugin(event: Event) -> bool:
    """DSH can run the same hook files. Its plugin names its own sessions, before the store has heard of them."""
    return event.session in os.environ.get("MEMLOFT_PLUGIN_SESSIONS", "").split()


class Steps:
    def __init__(self, loft: Memloft, home: Home, agent: Agent, event: Event, answer: Answer) -> None:
        self._loft, self._agent, self._event, self._answer = loft, agent, event, answer
        # A prompt is captured after its hook has answered, and its reply must not overtake it.
        self._in_order = home.lock(f"hook-{zlib.crc32(event.session.encode()) % _LOCKS}")

    def run(self) -> None:
        event = self._event
        if self._is_anothers():
            return
        if event.step == "tool":
            self._conversation(self._turn()).announce_call(event.tool_arguments)
        elif not event.subagent:  # as in DSH, a subagent has the tools and nothing else
            if event.follows_compaction:
                self._conversation().compacted()
            if step := {"start": self._start, "prompt": self._prompt, "stop": self._stop}.get(event.step):
                step()

    def _start(self) -> None:
        briefing = self._conversation().briefing(fits=self._agent.fits)
        self._show(briefing.text, briefing.id)

    def _prompt(self) -> None:
        """The prompt is captured now, as most agents do not send it again and no copy of it may be kept."""
        event = self._event
        if not event.prompt:
            return
        last_compacted = self._agent.last_compacted
        if last_compacted and event.transcript and (time := last_compacted(event.transcript)):
            self._conversation().compacted(time)
        with suppress(Timeout):  # the recall must not wait for an earlier capture
            self._in_order.acquire(timeout=0)
        try:
            recall = self._conversation(event.turn, WAIT_SECONDS).recall(event.prompt, fits=self._agent.fits)
            self._show(recall.text, recall.id)
            with self._in_order:
                if not self._is_anothers():
                    self._conversation(event.turn).capture(event.prompt, role="user")
        finally:
            self._in_order.release(force=True)

    def _stop(self) -> None:
        event = self._event
        with self._in_order:
            turn = self._turn()
            conversation = self._conversation(turn)
            # Its own hook may have failed. If it did not, a named turn takes this for a retry.
            if event.prompt and (turn or not conversation.latest_turn()):
                conversation.capture(event.prompt, role="user")
            if event.reply:
                conversation.capture(event.reply, role="assistant")

    def _show(self, text: str, recall_id: int | None) -> None:
        if not self._answer(text and with_context(self._event, text)) and recall_id is not None:
            self._conversation().retract(recall_id)

    def _is_anothers(self) -> bool:
        """Whether another door serves this conversation, and will capture its turns."""
        latest = self._conversation().latest_turn()
        return latest is not None and latest.has_prompt and latest.agent != self._agent.name

    def _turn(self) -> str | None:
        """A subagent works within its parent's turn, whatever it calls its own."""
        if self._event.turn and not self._event.subagent:
            return self._event.turn
        latest = self._conversation().latest_turn()
        return latest.name if latest else None

    def _conversation(self, turn: str | None = None, wait: float | None = None) -> Conversation:
        event = self._event
        return self._loft.conversation(
            event.subagent or event.session,
            cwd=event.cwd,
            turn=turn,
            parent=event.session if event.subagent else None,
            role="owner",
            wait=wait,
            agent=self._agent.name,
        )
