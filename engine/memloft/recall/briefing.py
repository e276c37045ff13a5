"""What opens a conversation, whatever its prompt: the user's rules, their pins, and where the work stopped."""

from typing import NamedTuple

from memloft.memories import timeline
from memloft.memories.memory import StoredMemory
from memloft.memories.rules import pins_for, rules_for
from memloft.messages import say
from memloft.recall.frame import Entry, Frame
from memloft.recall.sequels import with_amendments
from memloft.search.results import Part
from memloft.store.connection import Connection

LAST_TURNS = 2
LAST_TIME_CHARS = 640
AMENDMENT_CHARS = 200
# A conversation of one quick question is an aside, and the work stopped in the one before it.
ASIDE_CHARS = 120
SOURCE_CHARS = 30
# Rules may not crowd out the last turn altogether.
LAST_TIME_RESERVE = 0.15


class Fit(NamedTuple):
    left_out: list[StoredMemory]
    """The rules and pins that did not fit."""
    room: int
    """How many more characters of them would."""


def brief(db: Connection, frame: Frame) -> Fit:
    context = frame.context
    room, key = context.situation.settings.briefing.budget_chars, context.project_key
    last_turns = _last_turns(db, frame)
    reserve = int(room * LAST_TIME_RESERVE) if last_turns else 0
    left_out: list[StoredMemory] = []
    is_repeated = False
    for memory in filter(_is_wanted, [*rules_for(db, key), *pins_for(db, key)]):
        part = _part_of(memory)
        label = context.worded(say("recall.pinned")) if part == "pinned" else ""
        group = with_amendments(
            db,
            context,
            Entry.of(memory, say("reason.rule" if part == "rule" else "reason.pinned"), label),
            AMENDMENT_CHARS,
        )
        # Half a rule could say the opposite of the whole, but the start of a long pin is still of use.
        was_given = memory.text_hash in context.in_view
        used = frame.add(part, group, room - reserve, may_cut=part == "pinned" and not left_out)
        room -= used
        if was_given:  # it keeps its room, so that asking twice does not bring in what was left out
            room -= min(room - reserve, len(memory.text) + SOURCE_CHARS)
            is_repeated = True
        elif not used and not frame.holds(group[0].evidence):
            left_out.append(memory)
    if left_out and not is_repeated:
        frame.remark(_part_of(left_out[0]), context.worded(say("recall.left_out", count=len(left_out))))

    fit, room = Fit(left_out, room - reserve), min(room, LAST_TIME_CHARS)
    while len(last_turns) > 1 and sum(len(turn.text) + SOURCE_CHARS for turn in last_turns) > room:
        last_turns.pop(0)
    entries = [
        e
        for turn in last_turns
        for e in with_amendments(db, context, Entry.of(turn, say("reason.last_time")))
    ]
    distinct = {entry.evidence.candidate.text_hash: entry for entry in entries}
    frame.add("last-time", distinct.values(), room, may_cut=True)
    return fit


def _part_of(memory: StoredMemory) -> Part:
    return "rule" if memory.rule == "standing" else "pinned"


def _is_wanted(memory: StoredMemory) -> bool:
    return not (memory.blocked or memory.muted)


def _last_turns(db: Connection, frame: Frame) -> list[StoredMemory]:
    """Outside a project, the last conversation may have been about anything."""
    context = frame.context
    if context.project_key is None:
        return []
    last = timeline.latest_turn(db, context.project_key, context.situation.caller.session)
    turns = timeline.turns_around(db, last, LAST_TURNS - 1, 0) if last else []
    if last and len(turns) == 1 and not last.prompt_states and len(last.text) <= ASIDE_CHARS:
        sessions = context.situation.caller.session, last.session
        turns = [*filter(None, [timeline.latest_turn(db, context.project_key, *sessions)]), last]
    return [turn for turn in turns if _is_wanted(turn) and turn.project_key == context.project_key]
