"""What the user has said about themselves, for a prompt that asks for just that and so has no word to match."""

import re

from memloft.memories import rows
from memloft.memories.categories import OF_A_PERSON, classify
from memloft.memories.memory import StoredMemory
from memloft.messages import say
from memloft.recall.briefing import AMENDMENT_CHARS
from memloft.recall.frame import Entry, Frame
from memloft.recall.sequels import with_amendments
from memloft.search.plan import Plan
from memloft.store.connection import Connection
from memloft.text.fold import fold
from memloft.text.prompts import own_words
from memloft.text.sentences import sentences
from memloft.text.talk import is_only_question

MOST_READ = 200
LONGEST_QUESTION = 200
_ABOUT_ME = re.compile(
    r"\babout (?:me|myself)\b|\bmy (?:bio|background)\b|\bwho (?:am i|i am)\b"
    r"|关于我(?!们)|对我.{0,4}了解|了解我(?!们)|自我介绍|我是谁|(?:个人|我的)简介"
)
_FIRST_PERSON = re.compile(r"\b(?:i|im|my|the user)\b|(?<![帮给教诉替为])我(?!们)|^用户")


def asks_about_the_user(plan: Plan) -> bool:
    return len(plan.text) <= LONGEST_QUESTION and bool(_ABOUT_ME.search(plan.folded))


def add_portrait(db: Connection, frame: Frame) -> None:
    """Saved facts first, and then the newest. Of talk, only the user's own sentences about themselves."""
    room = frame.context.situation.settings.memory.budget_chars
    room -= sum(len(hit.text) for hit in frame.hits if hit.part == "match" and hit.kind == "memory")
    for memory in rows.outside_projects(db, MOST_READ):
        if frame.context.may_give(memory) and (told := _told_about_themselves(memory)):
            entry = Entry.of(memory, say("reason.about_the_user"), excerpt=told)
            if not frame.holds(Entry.of(memory, "").evidence):
                room -= frame.add("match", with_amendments(db, frame.context, entry, AMENDMENT_CHARS), room)


def _told_about_themselves(memory: StoredMemory) -> str:
    if memory.kind == "saved":
        return memory.text if memory.category in OF_A_PERSON and not memory.rule else ""
    told = [s for s in sentences(own_words(memory.statement or "")) if _FIRST_PERSON.search(fold(s))]
    return " ".join(
        sentence
        for sentence in told
        if not is_only_question(sentence)
        and classify(sentence, [], captured=False, stated=True).category in OF_A_PERSON
    )
