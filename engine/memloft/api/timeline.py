"""Look back: the work of a period or a project, a memory among its turns, and a conversation turn by turn."""

import json
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from itertools import zip_longest
from operator import itemgetter

from msgspec import Struct

from memloft.api.briefings import memories_only
from memloft.errors import InputError
from memloft.memories import conversations, links, rows, turns
from memloft.memories.memory import Memory, StoredMemory, public_memory
from memloft.memories.projects import ALL_PROJECTS, project_key_at, project_named, project_names
from memloft.memories.repository import repository_around
from memloft.memories.timeline import latest_turns, turns_around, turns_of
from memloft.messages import from_data, from_stored, say
from memloft.notes.review import read_reviewed
from memloft.recall.digest import gist, turns_on
from memloft.recall.frame import Entry
from memloft.runtime.engine import Engine
from memloft.search.candidates import daily_notes
from memloft.search.evidence import Evidence, analysis_of
from memloft.search.narrowing import Scope
from memloft.search.periods import Period
from memloft.search.results import hit_of
from memloft.settings.roles import Caller
from memloft.store.connection import Connection
from memloft.text.dates import find_dates
from memloft.text.fold import fold
from memloft.text.identity import accepted
from memloft.text.times import to_iso

MAX_PERIOD_CHARS = 200
MOST_AROUND = 20
# The first day whose midnight every platform can give in seconds.
_EARLIEST = date(1971, 1, 1)


class Turn(Struct, frozen=True):
    id: str
    time: str
    session: str | None
    project: str | None
    text: str
    gist: str
    """The text, shortened to a line or two."""


class DailyNote(Struct, frozen=True):
    """One passage of a note that is dated in the period."""

    day: str
    path: str
    line: int
    text: str


class Timeline(Struct, frozen=True):
    first: str | None
    last: str | None
    """The period's first and last day, if one was asked for."""
    turns: list[Turn]
    """Oldest first."""
    notes: list[DailyNote]
    more: int
    """How many more turns the period has."""


class Passage(Struct, frozen=True):
    memory: Memory
    before: list[Turn]
    after: list[Turn]


class Given(Struct, frozen=True):
    """A note has a place, which is its path and line. A memory has an id and its present text."""

    place: str | None
    id: str | None
    text: str | None
    automatic: bool
    """False if the model searched for it, or the host asked for a briefing."""
    reasons: list[str]


class Exchange(Struct, frozen=True, rename="camel"):
    time: str
    kept: Turn | None
    recalled: list[Given]
    why_silent: str | None


def timeline(
    engine: Engine, caller: Caller, period: str | None, project: str | None, limit: int, for_model: bool
) -> Timeline:
    days = None if period is None else _days_of(period)
    with_notes = project in (None, ALL_PROJECTS)  # a note belongs to no project
    notes = _daily_notes(engine, caller, days, for_model) if days and with_notes else []
    with engine.store.read() as db:
        key = None if project in (None, ALL_PROJECTS) else project_named(db, project or "").key
        if days:
            found = [turn for turn in turns_on(db, [days]) if key in (None, turn.project_key)]
        elif project is None:
            key = project_key_at(db, caller.cwd)
            is_new = key is None and repository_around(caller.cwd) is not None
            found = [] if is_new else latest_turns(db, key, limit)
        else:
            found = latest_turns(db, key, limit)
        chosen, names = _spread(found, limit), project_names(db)
    if for_model:
        _log(engine, caller, (Entry.of(turn, say("reason.timeline"), excerpt=gist(turn)) for turn in chosen))
    first, last = map(str, days) if days else (None, None)
    return Timeline(first, last, [_turn(turn, names) for turn in chosen], notes, len(found) - len(chosen))


def _days_of(period: str) -> Period:
    """From the first day that it names to the last. Of a phrase with several meanings, the latest that has begun."""
    today = date.today()
    mentions = find_dates(fold(accepted(period, say("input.period"), MAX_PERIOD_CHARS)), datetime.now())
    meanings: dict[int, list[Period]] = defaultdict(list)
    for start, _, first, last, any_year in mentions:
        if any_year and first > today:
            first, last = _a_year_earlier(first), _a_year_earlier(last)
        meanings[start].append(Period(first, last))
    meant = [max(each, key=lambda days: (days.first <= today, days.first)) for each in meanings.values()]
    if not meant:
        raise InputError(say("api.bad_period", period=period))
    first, last = min(days.first for days in meant), max(days.last for days in meant)
    if first > today:
        raise InputError(say("api.future_period", period=period, first=first))
    return Period(max(first, _EARLIEST), max(min(last, today), _EARLIEST))


def _a_year_earlier(day: date) -> date:
    return day.replace(year=day.year - 1, day=28 if (day.month, day.day) == (2, 29) else day.day)


def _daily_notes(engine: Engine, caller: Caller, days: Period, for_model: bool) -> list[DailyNote]:
    """A model gets no secret note here, because only a search or a recall keeps its reply out of the pool."""
    situation = engine.situation(caller, engine.get_current())
    situation = situation.without_secret_notes() if for_model else situation.for_person()
    scope = Scope(situation.clearance, tuple(folder.id for folder in situation.folders), False)
    with read_reviewed(engine.store) as db:
        chunks = daily_notes(db, [days], scope)
    unweighed = analysis_of("")
    hits = [(str(c.day), hit_of(Evidence(c, unweighed, unweighed), highlighted=False)) for c in chunks]
    notes = [DailyNote(day, hit.path or "", hit.line or 1, hit.text) for day, hit in hits]
    return sorted(notes, key=lambda note: note.day)


def _spread(found: list[StoredMemory], limit: int) -> list[StoredMemory]:
    """Every conversation keeps its first turn and its last before any keeps a third."""
    by_session: dict[str | None, list[StoredMemory]] = defaultdict(list)
    for turn in reversed(found):
        by_session[turn.session].append(turn)
    queues = [[said[-1], *said[:-1]] for said in by_session.values()]
    kept = set([turn.uid for round in zip_longest(*queues) for turn in round if turn][:limit])
    return [turn for turn in found if turn.uid in kept]


def read_memory(engine: Engine, caller: Caller, id: str, around: int, for_model: bool) -> Passage:
    around = max(0, min(around, MOST_AROUND))
    with engine.store.read() as db:
        memory, names = rows.find(db, id), project_names(db)
        before, after = _neighbours(db, memory, around)
        later = links.amendments_of(db, memory)
        shown = public_memory(memory, rows.history_of(db, memory.uid), later, names)
    if for_model:
        _log(engine, caller, (Entry.of(m, say("reason.read")) for m in [*before, memory, *after, *later]))
    return Passage(shown, [_turn(turn, names) for turn in before], [_turn(turn, names) for turn in after])


def _neighbours(
    db: Connection, memory: StoredMemory, around: int
) -> tuple[list[StoredMemory], list[StoredMemory]]:
    if memory.position is not None:
        nearby = turns_around(db, memory, around, around)
        return nearby[: nearby.index(memory)], nearby[nearby.index(memory) + 1 :]
    # A saved memory has no place among the turns of its conversation, but it has a time.
    said = turns_of(db, memory.session) if memory.session else []
    place = sum(turn.first_said_at <= memory.first_said_at for turn in said)
    return said[max(0, place - around) : place], said[place : place + around]


def _log(engine: Engine, caller: Caller, entries: Iterable[Entry]) -> None:
    """So that the model is not given them again, and its retelling of them is not kept as news."""
    if caller.session and (shown := [entry.evidence for entry in entries]):
        engine.recall_log.record_briefing(memories_only(engine.settings, caller), shown)


def exchanges(engine: Engine, session: str) -> list[Exchange]:
    with engine.store.read() as db:
        kept = {turn.uid: turn for turn in turns_of(db, session)}
        begun, shown = turns.of_conversation(db, session), conversations.showings_in(db, session)
        names = project_names(db)
    starts = sorted(turn.started_at for turn in begun)
    given, silences = defaultdict(list), {}
    for row in shown:
        # A briefing that a host asked for ahead of the first prompt goes with that prompt.
        start = starts[max(0, bisect(starts, row["time"]) - 1)] if starts else row["time"]
        if row["reasons"] is not None:
            reasons = from_data(json.loads(row["reasons"]))
            given[start].append(
                Given(row["place"], row["memory_uid"], row["text"], bool(row["automatic"]), reasons)
            )
        elif row["automatic"]:
            silences[start] = from_stored(row["why_silent"])
    captured = {turn.started_at: kept.pop(turn.captured_uid) for turn in begun if turn.captured_uid in kept}
    # The log is dropped after a while, and an imported turn never had one.
    timed = [(turn.first_said_at, _turn(turn, names), 0.0) for turn in kept.values()]
    timed += [(turn.first_said_at, _turn(turn, names), start) for start, turn in captured.items()]
    unkept = [(start, None, start) for start in {*given, *silences} if start not in captured]
    return [
        Exchange(to_iso(when), turn, given[start], silences.get(start))
        for when, turn, start in sorted([*timed, *unkept], key=itemgetter(0))
    ]


def _turn(turn: StoredMemory, names: Mapping[str | None, str]) -> Turn:
    project = names.get(turn.project_key)
    return Turn(turn.uid, to_iso(turn.first_said_at), turn.session, project, turn.text, gist(turn))
