"""Read an evaluation set, or a user's questions about their own notes."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct, field

from memloft.errors import InputError
from memloft.messages import say
from memloft.notes.read import SkippedNote, read_text

SELF_CHECK = Path(__file__).with_name("selfcheck")
MAX_FILE_BYTES = 200 * 1024 * 1024

_Record = TypeVar("_Record")


class Document(Struct, kw_only=True):
    id: str | int = field(name="_id")
    text: str
    title: str | None = None
    scope: str | None = None
    session: str | int | None = None
    speaker: str | None = None
    time: str | None = None
    category: str | None = None
    tags: list[str] | None = None

    @property
    def is_turn(self) -> bool:
        return self.session is not None

    @property
    def is_memory(self) -> bool:
        return not self.is_turn and (self.category is not None or self.tags is not None)


class Question(Struct, kw_only=True):
    id: str | int | None = field(name="_id", default=None)
    text: str
    scope: str | None = None
    category: str | int | None = None
    notes: list[str] | str = []
    """In a user's own questions: the ends of the paths of the notes that answer it."""


@dataclass(frozen=True)
class LabelledSet:
    name: str
    documents: list[Document]
    """Empty when the questions are about the user's own notes."""
    questions: list[Question]
    relevant: dict[str, dict[str, float]]


def _lines(path: Path) -> list[str]:
    try:
        return read_text(path, MAX_FILE_BYTES).split("\n")
    except SkippedNote as error:
        raise InputError(say("evaluation.unusable", path=path, cause=error)) from error


def _records(path: Path, shape: type[_Record]) -> list[_Record]:
    records = []
    for number, line in enumerate(_lines(path), 1):
        try:
            records += [msgspec.json.decode(line, type=shape)] if line.strip() else []
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(say("evaluation.bad_line", path=path, number=number, cause=error)) from error
    if not records:
        raise InputError(say("input.empty", name=path))
    return records


def _questions(path: Path) -> list[Question]:
    questions = _records(path, Question)
    for number, question in enumerate(questions, 1):
        question.id = str(number if question.id is None else question.id)
    if len({question.id for question in questions}) < len(questions):
        raise InputError(say("evaluation.repeated_id", path=path))
    return questions


def _labels(path: Path, questions: set[object], documents: set[str]) -> dict[str, dict[str, float]]:
    relevant: dict[str, dict[str, float]] = defaultdict(dict)
    for number, row in enumerate(csv.reader(_lines(path), delimiter="\t"), 1):
        cells = [cell.strip() for cell in row if cell.strip()]
        if not cells or cells[0].casefold() == "query-id":
            continue
        try:
            question, document, score = cells[0], cells[1], float(cells[2])
        except (IndexError, ValueError) as error:
            raise InputError(say("evaluation.bad_qrel", path=path, number=number)) from error
        if question not in questions or document not in documents:
            raise InputError(
                say("evaluation.unknown_qrel", path=path, number=number, question=question, document=document)
            )
        if score > 0:
            relevant[question][document] = score
    return dict(relevant)


def read_set(path: Path) -> LabelledSet:
    if path.is_file():
        questions = _questions(path)
        notes = {str(q.id): [q.notes] if isinstance(q.notes, str) else q.notes for q in questions if q.notes}
        return LabelledSet(
            path.stem, [], questions, {key: dict.fromkeys(paths, 1.0) for key, paths in notes.items()}
        )
    if not (path / "corpus.jsonl").exists():
        raise InputError(say("evaluation.not_a_set", path=path))
    documents, questions = _records(path / "corpus.jsonl", Document), _questions(path / "queries.jsonl")
    labels = _labels(
        path / "qrels.tsv", {q.id for q in questions}, {str(document.id) for document in documents}
    )
    return LabelledSet(path.resolve().name, documents, questions, labels)
