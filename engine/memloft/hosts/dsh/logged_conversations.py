"""Join each conversation's log with those of the subagents that worked for it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memloft.hosts.dsh.logged_turns import LoggedTurn, read_turns
from memloft.hosts.dsh.session_logs import BadLog, Header, find_logs, read_header
from memloft.transfer.reports import LogProblem


class Log(NamedTuple):
    path: Path
    header: Header


class Logs:
    """A log that cannot be read is added to `problems`."""

    def __init__(self, folder: Path, problems: list[LogProblem]) -> None:
        self._problems = problems
        self.conversations: list[Log] = []
        self._subagents: dict[str | None, list[Log]] = defaultdict(list)
        for path in sorted(find_logs(folder, self._unlisted)):
            try:
                log = Log(path, read_header(path))
            except BadLog as error:
                problems.append(LogProblem(str(path), str(error)))
                continue
            header = log.header
            (self._subagents[header.parent_session] if header.is_subagent else self.conversations).append(log)
        self.conversations.sort(key=lambda log: log.header.created_at)

    def _unlisted(self, error: OSError) -> None:
        self._problems.append(LogProblem(str(error.filename), f"it is unreadable: {error.strerror}"))

    def turns_of(self, conversation: Log) -> list[LoggedTurn]:
        """Those that answer a typed prompt, each knowing all that was done for that prompt."""
        turns = self._read(conversation)
        delegated = {log.header.id: self._read(log) for log in self._descendants(conversation.header.id)}
        starts = [turn.started_at for turn in turns]

        def name_when(work: LoggedTurn) -> str | None:
            position = bisect_right(starts, work.started_at)
            return turns[position - 1].name if position else None

        for turn in turns:
            if not turn.name and turn.reporter:
                earlier = [w for w in delegated.get(turn.reporter, ()) if w.started_at <= turn.started_at]
                turn.name = name_when(earlier[-1]) if earlier else None
        by_name: dict[str | None, list[LoggedTurn]] = defaultdict(list)
        for turn in turns:
            by_name[turn.name].append(turn)
        for work in (work for works in delegated.values() for work in works):
            by_name[name_when(work)].append(work)
        for related in by_name.values():
            _share_what_was_done(related)
        return [turn for turn in turns if turn.name and (turn.prompts or turn.reply)]

    def _descendants(self, session: str) -> Iterator[Log]:
        waiting = [session]
        while waiting:
            for log in self._subagents.pop(waiting.pop(), ()):
                waiting.append(log.header.id)
                yield log

    def _read(self, log: Log) -> list[LoggedTurn]:
        try:
            return read_turns(log.path, log.header)
        except BadLog as error:
            self._problems.append(LogProblem(str(log.path), str(error)))
            return []


def _share_what_was_done(related: list[LoggedTurn]) -> None:
    changed = any(turn.changed_memory for turn in related)
    off = any(turn.memory_was_off for turn in related)
    cited = {note for turn in related for note in turn.cited_notes}
    for turn in related:
        turn.changed_memory, turn.memory_was_off, turn.cited_notes = changed, off, cited
