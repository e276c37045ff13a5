"""From a prompt to the text that its model is given, in one view of the store."""

from dataclasses import dataclass

from memloft.notes.review import read_reviewed
from memloft.recall.context import Context
from memloft.recall.frame import Frame
from memloft.recall.gate import Verdict, judge
from memloft.recall.log import RecallLog
from memloft.recall.selection import select
from memloft.search.results import Recall
from memloft.search.searcher import Found, Situation, find
from memloft.store.database import Store
from memloft.text.prompts import prose_of


@dataclass(frozen=True)
class Decision:
    found: Found
    verdict: Verdict
    frame: Frame


def decide(store: Store, situation: Situation, prompt: str, limit: int = 1) -> Decision:
    """Nothing is recorded."""
    with read_reviewed(store) as db:
        context = Context.read(db, situation, prompt)
        found = find(store, situation, prose_of(prompt), limit)
        eligible = [evidence for evidence in found.matches if context.may_recall(evidence)]
        verdict = judge(found, eligible, context)
        return Decision(found, verdict, select(db, context, found, verdict.admitted))


def recall(store: Store, log: RecallLog, situation: Situation, prompt: str) -> Recall:
    decision = decide(store, situation, prompt)
    frame, confidence = decision.frame, decision.verdict.decision.confidence
    event = log.record(situation, decision.found, frame.evidence, prompt, confidence)
    if event is None:
        return recall(store, log, situation.without_secret_notes(), prompt)
    return Recall(frame.text, frame.hits, event)
