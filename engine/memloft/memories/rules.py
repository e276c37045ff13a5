"""The user's standing instructions. A rule gets its authority from the user alone."""

import re
import time
from typing import Literal

from msgspec import structs

from memloft.memories import rows
from memloft.memories.draft import draft, safe_text
from memloft.memories.memory import StoredMemory
from memloft.memories.revision.admission import similar_memories
from memloft.memories.turns import talk_around_the_save
from memloft.store.connection import Connection
from memloft.store.marks import wording
from memloft.text.fold import fold
from memloft.text.prompts import own_words
from memloft.text.sentences import sentences
from memloft.text.talk import is_only_question

Scope = Literal["project", "global"]

# Wording alone finds few rules and many false ones, so only a sentence that announces itself counts.
_ANNOUNCED = re.compile(
    r"\bfrom now on\b|(?:^|[,.;] |\b(?:and|so) )(?:from here on|going forward)\b"
    r"|从现在[起开]|从今[天往以]?[起开后]|(?:^|[,你。!.\s])(?:以后|今后)[^,]{0,12}?(?:都|一律|统一|别|不要|不准|不许|必须)"
)
# After a colon it is text to work on. A role or one conversation's manner does not last, and a sentence that
# asks something or turns to another matter would put more into the rule than was meant.
_NOT_LASTING = re.compile(
    r":.*(?:from|going|[以今]后|从[现今])"
    r"|\b(?:you are|you're|act as|pretend|role.?play|this (?:chat|conversation|session))\b"
    r"|\?|, (?:also|btw)\b|另外|顺便"
    r"|你就?是|扮演|假装|这[次个轮](?:对话|会话|聊天)"
)
_SHORTEST, _LONGEST = 8, 300


def unmistakable_rules(prompt: str) -> list[str]:
    """The sentences of the user's own that say, in so many words, that they hold from now on."""
    return [
        sentence
        for sentence in (sentences(own_words(prompt)) if _ANNOUNCED.search(fold(prompt)) else ())
        if _ANNOUNCED.search(folded := fold(sentence))
        and not _NOT_LASTING.search(folded)
        and not any(map(is_only_question, folded.split(",")))
        and _SHORTEST <= len(_ANNOUNCED.sub("", folded).strip(" ,.!。").encode()) <= 3 * _LONGEST
    ]


def make_standing(db: Connection, memory: StoredMemory) -> None:
    """The newest rule comes first, so that it prevails over an older one on its subject."""
    first = rows.select(db, "rule = 'standing' ORDER BY rule_rank DESC LIMIT 1")
    memory.rule, memory.rule_rank = "standing", (first[0].rule_rank or 0) + 1 if first else 1
    memory.blocked, memory.useless_in_a_row = False, 0


def rules_for(db: Connection, project_key: str | None) -> list[StoredMemory]:
    """The project's and the global ones, in the order of the briefing."""
    condition = """rule = 'standing' AND replaced_by IS NULL AND (project_key IS NULL OR project_key = ?)
                   ORDER BY rule_rank DESC, time DESC"""
    return rows.select(db, condition, project_key)


def pins_for(db: Connection, project_key: str | None) -> list[StoredMemory]:
    condition = (
        "pinned AND rule IS NOT 'standing' AND (pinned_everywhere OR project_key IS NULL OR project_key = ?)"
    )
    return rows.select(db, f"{condition} ORDER BY importance DESC, time DESC", project_key)


def every_rule(db: Connection) -> list[StoredMemory]:
    return rows.select(db, "rule = 'standing' AND replaced_by IS NULL ORDER BY rule_rank DESC, time DESC")


def briefed_projects(db: Connection) -> set[str | None]:
    """The keys of those with rules or pins of their own, and None for the briefing that all others get."""
    kept = [*every_rule(db), *rows.select(db, "pinned AND NOT pinned_everywhere")]
    return {None, *(memory.project_key for memory in kept)}


def withdraw(db: Connection, rule: StoredMemory) -> list[StoredMemory]:
    """Nothing is deleted. Returns the turns in which it was given, which would otherwise bring it back."""
    versions = {wording(version.text) for version in [rule, *rows.history_of(db, rule.uid)]}
    sessions = {origin.session for origin in rule.origins if origin.session}
    of_its_turn = {turn.uid for turn in talk_around_the_save(db, rule.uid)}
    candidates = [
        *(turn for session in sessions for turn in rows.said_in(db, session)),
        *similar_memories(db, rule.text, project_key=rule.project_key),
    ]
    sources = {
        turn.uid: turn
        for turn in candidates
        if turn.position is not None
        and not turn.replaced_by
        and rule.project_key in (None, turn.project_key)
        and (turn.first_said_at <= rule.time or turn.uid in of_its_turn)  # later talk may take it back
        and any(words in wording(turn.statement or "") for words in versions)
    }
    for memory in (rule, *sources.values()):
        memory.rule, memory.rule_rank, memory.blocked, memory.pinned = "dismissed", None, True, False
        memory.changed_at = time.time()
        rows.put(db, memory)
    return list(sources.values())


def rule_from_turn(db: Connection, turn: StoredMemory, words: str) -> StoredMemory:
    """A new memory, not yet stored, that was said where the turn was. The turn is suggested no more."""
    turn.rule, turn.changed_at = "dismissed", time.time()
    rows.put(db, turn)
    rule = draft("saved", safe_text(words))
    rule.uid, rule.project_key = rows.new_uid(db), turn.project_key
    rule.set_origins([structs.replace(turn.origins[0], position=None)])
    return rule
