"""What is left of talk that comes back from a backup, an export or a log, without the sentences forgotten since.

Their words are gone, so each sentence and clause is held against the keyed hashes.
"""

from collections.abc import Sequence

from msgspec import structs

from memloft.memories.memory import StoredMemory
from memloft.store.marks import SOME_SENTENCE, IsBuried, Subject, Trait, wording
from memloft.text.excision import bare, without
from memloft.text.talk import is_only_question

_EVERYWHERE, _IN_NO_PROJECT = "*", ""


def _subjects(words: str, places: Sequence[str]) -> list[Subject]:
    said = wording(bare(words))
    return [(Trait.SENTENCE, f"{place}\0{said}") for place in places if said]


def to_bury(words: str, project: Sequence[str] | None) -> list[Subject]:
    """`project` has the identities of the one project that the words held for. Another's talk is its own."""
    return [
        SOME_SENTENCE,
        *_subjects(words, [_EVERYWHERE] if project is None else [_IN_NO_PROJECT, *project]),
    ]


def text_left(text: str, project: Sequence[str], is_buried: IsBuried) -> str:
    places = [_EVERYWHERE, *(project or [_IN_NO_PROJECT])]
    return without(text, lambda words: is_buried(_subjects(words, places)))[0]


def talk_left(talk: StoredMemory, project: Sequence[str], is_buried: IsBuried) -> StoredMemory:
    """The same object if it loses nothing, and one with no text if nothing is left."""
    halves = [talk.prompt or "", talk.reply or ""]
    if talk.kind != "captured" or talk.pinned:
        return talk
    if (left := [text_left(half, project, is_buried) for half in halves]) == halves:
        return talk
    trimmed = structs.replace(talk, category_reasons=[])  # they quote its words
    leave_only(trimmed, *left)
    return trimmed


def leave_only(talk: StoredMemory, prompt: str, reply: str) -> None:
    talk.prompt_states = talk.prompt_states and not is_only_question(prompt)
    talk.set_halves(prompt, reply)
    talk.text = "" if talk.only_asks else talk.text  # a question is worth nothing without its answer
