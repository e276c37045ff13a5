"""Ask every question of a set, by search and by recall."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import Struct

from memloft.api.conversation import Conversation
from memloft.errors import InputError, ModelError
from memloft.evaluation.metrics import DEPTH, Answer, Figures, figures
from memloft.evaluation.scratch import scratch_store
from memloft.evaluation.sets import LabelledSet, Question
from memloft.messages import say
from memloft.notes.rows import file_paths
from memloft.progress import Progress, unreported
from memloft.recall.explanation import would_recall
from memloft.runtime.engine import Engine
from memloft.search.results import Hit
from memloft.settings.roles import Caller
from memloft.store.home import Home
from memloft.text.identity import accepted

# Several hits may be chunks of one document.
HITS = 3 * DEPTH


class Report(Struct, frozen=True):
    name: str
    overall: Figures
    categories: dict[str, Figures]
    misses: list[Answer]
    """Questions whose answer is not in the top two, or for which the gate was wrong."""


def report_of(name: str, answers: Sequence[Answer]) -> Report:
    by_category = defaultdict(list)
    for answer in answers:
        if answer.category is not None:
            by_category[answer.category].append(answer)
    misses = [a for a in answers if not a.gate_was_right or (a.relevant and a.rank not in (1, 2))]
    return Report(
        name, figures(answers), {key: figures(by_category[key]) for key in sorted(by_category)}, misses
    )


def ask(
    engine: Engine,
    question: Question,
    relevant: dict[str, float],
    documents_of: Callable[[Hit], Sequence[str]],
) -> Answer:
    def credited(hits: list[Hit]) -> list[str]:
        # One hit earns one document's credit, however many were merged into it.
        best = (max(documents_of(hit), key=lambda document: relevant.get(document, 0.0)) for hit in hits)
        return list(dict.fromkeys(best))

    found = credited(Conversation(engine, Caller()).search(question.text, limit=HITS).hits)[:DEPTH]
    situation = engine.situation(Caller(), engine.get_current())
    injected = credited(would_recall(engine.store, situation, accepted(question.text, say("input.prompt"))))
    category = None if question.category is None else str(question.category)
    return Answer(str(question.id), question.text, category, relevant, found, injected)


def answer_set(
    labelled: LabelledSet, user: Home, settings: Mapping[str, Any], progress: Progress = unreported
) -> list[Answer]:
    """In throwaway stores. A question with a scope sees only that scope's documents."""
    answers = []
    for scope in dict.fromkeys(question.scope for question in labelled.questions):
        documents = [document for document in labelled.documents if scope in (None, document.scope)]
        questions = [question for question in labelled.questions if question.scope == scope]
        with (
            tempfile.TemporaryDirectory(prefix="memloft-eval-") as folder,
            scratch_store(Path(folder), user, documents, settings, progress) as scratch,
        ):
            for done, question in enumerate(questions, 1):
                relevant = labelled.relevant.get(str(question.id), {})
                answers.append(ask(scratch.engine, question, relevant, scratch.documents_of))
                progress("Asking", done, len(questions))
    return answers


def answer_in_store(
    labelled: LabelledSet, home: Home, settings: Mapping[str, Any], progress: Progress
) -> list[Answer]:
    with closing(Engine(home, settings, progress)) as engine:
        return answer_own_questions(labelled, engine)


def answer_own_questions(labelled: LabelledSet, engine: Engine) -> list[Answer]:
    """Against the user's own store. No recall is recorded."""
    engine.sync(engine.folders(), engine.progress)
    if problem := engine.model.problem:
        raise ModelError(problem)
    with engine.store.read() as db:
        paths = [
            str(Path(folder.path, path)) for folder in engine.folders() for path in file_paths(db, folder.id)
        ]
    answers = []
    for done, question in enumerate(labelled.questions, 1):
        relevant = labelled.relevant.get(str(question.id), {})
        named = {path: name for name in relevant for path in _notes_named(name, paths, question)}

        def documents_of(hit: Hit, named: dict[str, str] = named) -> list[str]:
            return [named.get(hit.path, hit.path) if hit.path else f"#{hit.id}"]

        answers.append(ask(engine, question, relevant, documents_of))
        engine.progress("Asking", done, len(labelled.questions))
    return answers


def _notes_named(name: str, paths: list[str], question: Question) -> list[str]:
    ending = "/" + name.replace("\\", "/").removeprefix("./").lstrip("/").casefold()
    found = [
        path for path in paths if f"/{path}".replace("\\", "/").casefold().endswith((ending, f"{ending}.md"))
    ]
    if not found:
        raise InputError(say("evaluation.unknown_note", question=question.id, name=name))
    return found
