"""From a prompt to the text that its model is given, in one view of the store."""

from collections.abc import Callable
from dataclasses import dataclass

from memloft.memories.memory import versions_of
from memloft.messages import say
from memloft.notes.review import read_reviewed
from memloft.recall.briefing import Fit, brief
from memloft.recall.context import Context
from memloft.recall.digest import add_digest, days_asked_about
from memloft.recall.eligibility import Bar, bars, in_order_of_nearness
from memloft.recall.frame import Frame
from memloft.recall.gate import Verdict, judge
from memloft.recall.log import RecallLog
from memloft.recall.portrait import add_portrait, asks_about_the_user
from memloft.recall.selection import add_matches
from memloft.recall.size import with_less_room
from memloft.search.evidence import Evidence
from memloft.search.results import Briefing, Recall
from memloft.search.searcher import Found, Situation, find
from memloft.settings.roles import Role
from memloft.store.database import Store
from memloft.text.prompts import prose_of

Fits = Callable[[str], bool] | None


@dataclass(frozen=True)
class Decision:
    found: Found
    barred: list[tuple[Evidence, Bar | None]]
    verdict: Verdict
    frame: Frame

    @property
    def why_silent(self) -> str | None:
        """None if the prompt was given anything."""
        if self.frame.hits:
            return None
        if self.verdict.admitted:
            is_known = all(map(self.frame.holds, self.verdict.admitted))
            return say("recall.in_view") if is_known else say("recall.no_room")
        gate = self.verdict.decision
        if gate.confidence:
            return say(
                "recall.too_weak",
                confidence=gate.confidence,
                threshold=gate.threshold,
                reasons=gate.reasons[:3],
            )
        bar = self.barred[0][1] if self.barred and all(bar for _, bar in self.barred) else None
        return bar.reason if bar else gate.reasons[0]


def decide(store: Store, situation: Situation, prompt: str, limit: int = 1) -> Decision:
    """Nothing is recorded."""
    with read_reviewed(store) as db:
        context = Context.read(db, situation, prompt)
        found = find(store, situation, prose_of(prompt), limit)
        barred = bars(context, found)
        eligible = in_order_of_nearness(context, found, [evidence for evidence, bar in barred if bar is None])
        verdict = judge(found, eligible, context)

        frame, is_owner = Frame(db, context), situation.role is Role.OWNER
        if is_owner and context.is_opening and situation.settings.briefing.enabled:
            brief(db, frame)
        add_matches(db, frame, found, verdict.admitted)
        if is_owner and asks_about_the_user(found.plan):
            add_portrait(db, frame)
        if is_owner and (days := days_asked_about(found)):
            add_digest(db, frame, found, days)
        return Decision(found, barred, verdict, frame)


def recall(store: Store, log: RecallLog, situation: Situation, prompt: str, fits: Fits = None) -> Recall:
    decision = decide(store, situation, prompt)
    frame, confidence = decision.frame, decision.verdict.decision.confidence
    if fits and frame.hits and not fits(frame.text):
        return recall(store, log, with_less_room(situation, len(frame.text)), prompt, fits)
    event = log.record(situation, decision.found, frame.evidence, prompt, confidence, decision.why_silent)
    if event is None:
        return recall(store, log, situation.without_secret_notes(), prompt, fits)
    return Recall(frame.text, frame.hits, event)


def briefing(store: Store, log: RecallLog, situation: Situation, fits: Fits = None) -> Briefing:
    """Ahead of the first prompt, whose recall then leaves it out. Without a session nothing is recorded."""
    with store.read() as db:
        frame, fit = Frame(db, Context.read(db, situation, "")), Fit([], 0)
        if situation.role is Role.OWNER and situation.settings.briefing.enabled:
            fit = brief(db, frame)
    if fits and frame.hits and not fits(frame.text):
        return briefing(store, log, with_less_room(situation, len(frame.text)), fits)
    event = (
        log.record_briefing(situation, frame.evidence) if situation.caller.session and frame.hits else None
    )
    return Briefing(frame.text, frame.hits, versions_of(fit.left_out), fit.room, event)
