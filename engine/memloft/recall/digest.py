"""A digest of the days that a question names: each conversation's turns in brief, and the daily notes."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import groupby, zip_longest

from memloft.memories import timeline
from memloft.memories.memory import StoredMemory
from memloft.messages import say
from memloft.recall.context import Context
from memloft.recall.frame import Entry, Frame, fitted, in_own_words
from memloft.recall.sequels import with_amendments
from memloft.search.candidates import daily_notes
from memloft.search.evidence import weigh
from memloft.search.periods import Period
from memloft.search.searcher import Found
from memloft.store.connection import Connection
from memloft.text.summary import labelled

GIST_CHARS = 220
LINE_CHARS = 32
NOTES_SHARE = 0.4
LONGEST_QUESTION = 200
MOST_DAYS = 62
LATELY_DAYS = 7
_LATELY = re.compile(r"\b(?:i|we)\b.{0,30}\b(?:recently|lately)\b|最近.{0,8}[做干改忙][了过]")
_AND_THE_DAY_BEFORE = re.compile(r"\band (?:the )?day before\b(?! yesterday)")
_ASKS = re.compile(
    r"\?|\b(?:what|which|where|how|summar\w+|recap|list|remind)|啥|什么|哪|多少|怎[么样]|吗|[总小]结|回顾|汇总|[日周月]报"
)


def days_asked_about(found: Found) -> list[Period]:
    """The past days that the prompt asks about. A date in an order or in a long text is only mentioned."""
    plan, today = found.plan, date.today()
    if len(plan.text) > LONGEST_QUESTION or not _ASKS.search(plan.folded):
        return []
    if not plan.periods and _LATELY.search(plan.folded):
        return [Period(today - timedelta(LATELY_DAYS), today)]
    before = timedelta(bool(_AND_THE_DAY_BEFORE.search(plan.folded)))
    past = [Period(first - before, min(last, today)) for first, last in plan.periods if first <= today]
    return [period for period in past if (period.last - period.first).days <= MOST_DAYS]


def turns_on(db: Connection, periods: Sequence[Period]) -> list[StoredMemory]:
    spans = [(datetime.combine(first, time.min), datetime.combine(last, time.max)) for first, last in periods]
    turns = [
        turn for span in sorted(spans) for turn in timeline.turns_between(db, *(t.timestamp() for t in span))
    ]
    return list({turn.uid: turn for turn in turns}.values())


def gist(turn: StoredMemory, length: int = GIST_CHARS) -> str:
    if len(turn.text) <= length:
        return turn.text
    halves = [" ".join(half.split()) for half in turn.halves or [turn.text]]
    if len(halves) == 1:
        return fitted(halves, length)[0]
    prompt = fitted(halves[:1], max(length // 3, length - len(halves[1])))[0]
    return labelled(prompt, fitted(halves[1:], length - len(prompt))[0])


def add_digest(db: Connection, frame: Frame, found: Found, periods: Sequence[Period]) -> None:
    context = frame.context
    room = context.situation.settings.recall.timeline_chars
    notes_room = int(room * NOTES_SHARE)
    for note in daily_notes(db, periods, found.scope):
        used = frame.add("timeline", [Entry(weigh(found.plan, note))], notes_room)
        room, notes_room = room - used, notes_room - used
    turns = [turn for turn in turns_on(db, periods) if context.may_give(turn)]
    # Some of them are there already as matches, best first, where a change could precede what it changed.
    frame.put_in_order([entry for turn in turns if frame.holds((entry := Entry.of(turn, "")).evidence)])
    chosen = {}
    for turn in _by_worth(context, turns, found):
        if (needed := len(text := gist(in_own_words(turn))) + LINE_CHARS) <= room:
            chosen[turn.uid], room = text, room - needed
    room = context.situation.settings.recall.timeline_chars
    for turn in (turn for turn in turns if turn.uid in chosen):
        if not frame.holds(Entry.of(turn, "").evidence):
            entry = Entry.of(turn, say("reason.timeline"), excerpt=chosen[turn.uid])
            room -= frame.add("timeline", with_amendments(db, context, entry), room, may_cut=True)
    if len(chosen) < len(turns):
        frame.remark("timeline", context.worded(say("recall.more_turns", count=len(turns) - len(chosen))))


def _by_worth(context: Context, turns: list[StoredMemory], found: Found) -> Iterator[StoredMemory]:
    """Every conversation gets a turn before any gets a second. In a project, its own conversations come first."""
    scores = {e.candidate.memory.uid: e.coverage for e in found.matches if e.candidate.memory}
    own = [turn for turn in turns if not context.is_foreign(turn)]
    for pool in (own, [turn for turn in turns if context.is_foreign(turn)]):
        by_session = groupby(sorted(pool, key=lambda turn: turn.session or ""), key=lambda turn: turn.session)
        conversations = sorted((list(said) for _, said in by_session), key=lambda said: -said[-1].time)
        # How it began and how it ended say most, and then whatever shares words with the question.
        queues = [
            [
                said[0],
                *said[1:][-1:],
                *sorted(said[1:-1], key=lambda turn: (-scores.get(turn.uid, 0), -len(turn.text))),
            ]
            for said in conversations
        ]
        yield from (turn for round in zip_longest(*queues) for turn in round if turn)
