"""The turns in a session's log, as the plugin would have reported them (plugin/capture.js)."""

import json
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from memloft.hosts.dsh.session_logs import (
    BadLog,
    Header,
    Milliseconds,
    Name,
    find_logs,
    read_events,
    read_header,
    shaped,
)
from memloft.messages import message_of, say
from memloft.text.fold import fold
from memloft.text.identity import MAX_INPUT_CHARS, accepted
from memloft.transfer.reports import LogProblem

_GAP = "\n…\n"
_TURNS_MEMORY_OFF = {"on": False, "off": True, "开": False, "开启": False, "关": True, "关闭": True}
_READING_TOOLS = ("memory_search", "memory_read")
# How recall and those tools cite a note, in memloft and in dsh-memory-search.
_CITATION = re.compile(r"^(?:- )?([^\n]{1,1000}?\.\w{1,10})(?::\d+(?: — | —$|$)|, lines \d)", re.MULTILINE)


class Utterance(NamedTuple):
    id: str
    text: str
    time: float


@dataclass
class LoggedTurn:
    started_at: float
    cwd: str | None
    memory_was_off: bool
    name: str | None = None
    """The id of the typed prompt that it answers."""
    prompts: list[Utterance] = field(default_factory=list)
    reply: Utterance | None = None
    ended: bool = False
    reporter: str | None = None
    """The subagent whose report it answers."""
    forgot: bool = False
    saved: list[str] = field(default_factory=list)
    cited_notes: set[str] = field(default_factory=set)


class _Event(Struct):
    time: Milliseconds
    data: dict[str, Any] = {}
    seq: int = 0


class _Block(Struct):
    type: str = ""
    text: str | None = None
    content: Any = None


class _Source(Struct, rename="camel"):
    kind: str = ""
    call_id: str | None = None
    sender_session_id: str | None = None


class _Message(Struct):
    id: Name
    content: list[_Block] = []
    source: _Source | None = None


def read_turns(path: Path, header: Header) -> list[LoggedTurn]:
    """Without those that a fork copied from its parent, whose role and settings decide about them."""
    reader = _Reader(header)
    handlers = {
        "turn/start": reader.start,
        "turn/end": reader.end,
        "user/message": reader.user_message,
        "assistant/message": reader.assistant_message,
        "tool/call": reader.tool_call,
        "tool/result": reader.tool_result,
        "tool/code-dispatch": reader.call_from_code,
        "tool/ptc-dispatch": reader.call_from_code,
        "command/run": reader.command,
        "working-directory/change": reader.move,
        "session/end-seed": reader.end_of_seed,
    }
    for reader.line, event in read_events(path):
        if handler := handlers.get(str(event.get("type"))):
            handler(shaped(event, _Event, reader.line))
    if header.is_seeded and not reader.found_end_of_seed:
        raise BadLog(say("hosts.unmarked_fork"))
    return reader.turns


class _Reader:
    def __init__(self, header: Header) -> None:
        self.turns: list[LoggedTurn] = []
        self.line = 0
        self.found_end_of_seed = False
        self._seed_length = header.seed_length
        self._cwd = header.cwd
        self._memory_is_off = False
        self._searches: set[str] = set()
        self._leave_turn()

    def _leave_turn(self) -> None:
        """What happens between turns goes to one that nobody keeps."""
        self._turn = LoggedTurn(0, None, False)

    def start(self, event: _Event) -> None:
        self._turn = LoggedTurn(event.time / 1000, self._cwd, self._memory_is_off)
        if event.seq >= self._seed_length:
            self.turns.append(self._turn)

    def end(self, event: _Event) -> None:
        reason = event.data.get("reason")
        if not isinstance(reason, dict) or reason.get("kind") != "completed":
            self._turn.reply = None
        self._turn.ended, self._turn.cwd = True, self._cwd
        self._leave_turn()

    def user_message(self, event: _Event) -> None:
        message, turn = shaped(event.data, _Message, self.line), self._turn
        source = message.source or _Source()
        if source.kind == "user":
            turn.name = turn.name or message.id
            turn.prompts += filter(None, [_utterance(message, event)])
        else:
            turn.reporter = turn.reporter or source.sender_session_id
            self._note_citations(message.content)

    def assistant_message(self, event: _Event) -> None:
        message = shaped(event.data.get("message"), _Message, self.line)
        is_step = any(block.type == "tool-call" for block in message.content)
        self._turn.reply = None if is_step else _utterance(message, event)

    def tool_call(self, event: _Event) -> None:
        if _tool(event) in _READING_TOOLS:
            self._searches.add(str(event.data.get("callId")))
        elif _tool(event) == "memory":
            action = _argument(event, "action").lower()
            self._turn.forgot |= action == "forget"
            self._turn.saved += filter(None, [_argument(event, "text")] if action == "save" else [])

    def tool_result(self, event: _Event) -> None:
        if not self._searches:
            return
        message = shaped(event.data.get("message"), _Message, self.line)
        if message.source and message.source.call_id in self._searches:
            self._note_citations(message.content)
            for block in message.content:  # before format 4 the text lies one level down
                self._note_citations(shaped(block.content or [], list[_Block], self.line))

    def call_from_code(self, event: _Event) -> None:
        self.tool_call(event)
        if _tool(event) in _READING_TOOLS:
            self._note_citations(shaped(event.data.get("content") or [], list[_Block], self.line))

    def command(self, event: _Event) -> None:
        if event.data.get("name") == "memory":
            word = fold(str(event.data.get("args"))[:100]).strip()
            self._memory_is_off = _TURNS_MEMORY_OFF.get(word, self._memory_is_off)
            self._turn.memory_was_off |= self._memory_is_off

    def move(self, event: _Event) -> None:
        self._cwd = shaped(event.data, _Place, self.line).cwd

    def end_of_seed(self, event: _Event) -> None:
        if event.data.get("inherited"):  # a resumed session has the same event without this
            self.turns.clear()
            self.found_end_of_seed = True

    def _note_citations(self, blocks: list[_Block]) -> None:
        self._turn.cited_notes.update(_CITATION.findall(_text_of(blocks)))


class _Place(Struct):
    cwd: Name


def _tool(event: _Event) -> str:
    """Through MCP a tool is named mcp__SERVER__NAME."""
    return str(event.data.get("name")).rpartition("__")[2]


def _argument(event: _Event, name: str) -> str:
    arguments: Any = event.data.get("arguments")
    try:
        return str((json.loads(arguments) if isinstance(arguments, str) else arguments)[name]).strip()
    except (ValueError, RecursionError, KeyError, TypeError):
        return ""  # the model's mistake, so the call did nothing


def _text_of(blocks: list[_Block]) -> str:
    return "\n".join(block.text for block in blocks if block.type == "text" and block.text).strip()


def _utterance(message: _Message, event: _Event) -> Utterance | None:
    text = _text_of(message.content)
    if len(text) > MAX_INPUT_CHARS:
        half = (MAX_INPUT_CHARS - len(_GAP)) // 2
        text = text[:half] + _GAP + text[-half:]
    return (
        Utterance(message.id, accepted(text, say("input.text")), event.time / 1000)
        if text.replace("\0", "").strip()
        else None
    )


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
                problems.append(LogProblem(str(path), message_of(error)))
                continue
            header = log.header
            (self._subagents[header.parent_session] if header.is_subagent else self.conversations).append(log)
        self.conversations.sort(key=lambda log: log.header.created_at)

    def _unlisted(self, error: OSError) -> None:
        self._problems.append(
            LogProblem(str(error.filename), say("hosts.log_unreadable", cause=error.strerror))
        )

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
            self._problems.append(LogProblem(str(log.path), message_of(error)))
            return []


def _share_what_was_done(related: list[LoggedTurn]) -> None:
    forgot = any(turn.forgot for turn in related)
    saved = [text for turn in related for text in turn.saved]
    off = any(turn.memory_was_off for turn in related)
    cited = {note for turn in related for note in turn.cited_notes}
    for turn in related:
        turn.forgot, turn.saved, turn.memory_was_off, turn.cited_notes = forgot, saved, off, cited
