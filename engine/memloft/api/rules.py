"""`Memloft.rules`: the standing instructions that open each conversation, and the suggestions for more."""

import builtins
import time
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from memloft.api.briefings import left_out_beside, preview
from memloft.api.conversation import Conversation
from memloft.errors import InputError
from memloft.memories import curation, rows, rules
from memloft.memories.memory import StoredMemory, Version, versions_of
from memloft.memories.projects import ALL_PROJECTS, project_key_at, project_named, project_names
from memloft.memories.save import Saved
from memloft.memories.suggestions import suggested_words, suggestions
from memloft.messages import say
from memloft.runtime.engine import Engine
from memloft.search.results import Briefing
from memloft.settings.roles import Caller
from memloft.store.connection import Connection
from memloft.text.times import to_iso


class Rule(Struct, frozen=True):
    id: str
    text: str
    time: str
    project: str | None
    """None if it holds for all projects."""
    state: Literal["briefed", "no-room", "blocked"]
    """A rule that was marked useless three times in a row counts as blocked."""


class Suggestion(Struct, frozen=True):
    id: str
    text: str
    """What the rule would say."""
    time: str
    project: str | None
    source: Literal["agent", "saved", "talk"]


class Placed(Struct, frozen=True, rename="camel"):
    id: str
    text: str
    project: str | None
    left_out: list[Version]
    """The rules and pins that do not fit a briefing that has this one."""


class Dropped(Struct, frozen=True):
    id: str
    text: str
    turns: list[Version]
    """Those in which the user gave the rule. Like its own text, they stay as blocked memories."""


class Rules:
    """A `project` is a name, a folder, or "*" for all projects. `cwd` stands for the project around it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def list(self, *, project: str | None = None, cwd: str | None = None) -> builtins.list[Rule]:
        """Those that hold there, in the order of its briefing. With neither argument, every rule."""
        settings = self._engine.settings
        with self._engine.store.read() as db:
            names = project_names(db)
            if project is None and cwd is None:
                placed = [(rule, rule.project_key) for rule in rules.every_rule(db)]
            else:
                key = _key(db, project, cwd)
                placed = [(rule, key) for rule in rules.rules_for(db, key)]
            no_room = {
                key: {left.id for left in preview(db, settings, key).left_out}
                for key in {key for _, key in placed}
            }
        return [
            Rule(
                rule.uid,
                rule.text,
                to_iso(rule.time),
                names.get(rule.project_key),
                "blocked"
                if rule.blocked or rule.muted
                else "no-room"
                if rule.uid in no_room[key]
                else "briefed",
            )
            for rule, key in placed
        ]

    def suggestions(self, *, project: str | None = None, cwd: str | None = None) -> builtins.list[Suggestion]:
        """What might be a rule there, the likeliest first. With neither argument, in every project."""
        with self._engine.store.read() as db:
            keys = () if project is None and cwd is None else (None, _key(db, project, cwd))
            names = project_names(db)
            return [
                Suggestion(
                    memory.uid,
                    words,
                    to_iso(memory.time),
                    names.get(memory.project_key),
                    "agent" if memory.rule else "saved" if memory.kind == "saved" else "talk",
                )
                for memory, words in suggestions(db, *keys)
            ]

    def briefing(self, *, project: str | None = None, cwd: str | None = None) -> Briefing:
        """What would open a conversation there, even while briefings are off. Nothing is recorded."""
        settings = self._engine.settings
        with self._engine.store.read() as db:
            return preview(db, settings, _key(db, project, cwd))

    def add(self, text: str, *, project: str | None = None, cwd: str | None = None) -> Saved:
        """It comes first in the briefing. Outside any project it holds for all."""
        return Conversation(self._engine, Caller(cwd=cwd)).save(text, project=project, rule="project")

    def drop(self, id: str) -> Dropped:
        """Its text stays as a blocked memory: a search finds it, and `accept` makes it a rule again."""
        with self._engine.store.write() as db:
            rule = _rule(db, id)
            return Dropped(rule.uid, rule.text, versions_of(rules.withdraw(db, rule)))

    def move(self, id: str, project: str) -> Placed:
        with self._engine.store.write() as db:
            rule = _rule(db, id)
            curation.edit(db, rule, None, None, None, project)
            rows.put(db, rule)
        return self._placed(rule)

    def reorder(self, ids: str | Iterable[str]) -> Placed:
        """Put these first, in this order. The answer is about the first of them."""
        with self._engine.store.write() as db:
            chosen = [_rule(db, id) for id in ([ids] if isinstance(ids, str) else ids)]
            if not chosen:
                raise InputError(say("rules.none_given"))
            for rule in reversed(chosen):
                rules.make_standing(db, rule)
                rows.put(db, rule)
        return self._placed(chosen[0])

    def accept(self, id: str, *, text: str | None = None, project: str | None = None) -> Placed:
        """Make a rule of a suggestion, or of any memory. A turn stays as it is, and the rule is a new memory."""
        with self._engine.store.write() as db:
            memory = rows.current_version(db, rows.find(db, id))
            if memory.position is not None:
                memory = rules.rule_from_turn(db, memory, _words_of(memory) if text is None else text)
                text = None
            curation.edit(db, memory, text, None, None, project)
            rules.make_standing(db, memory)
            rows.put(db, memory)
        return self._placed(memory)

    def dismiss(self, id: str) -> Version:
        """It is suggested no more, and stays an ordinary memory."""
        with self._engine.store.write() as db:
            memory = rows.current_version(db, rows.find(db, id))
            if memory.rule == "standing":
                raise InputError(say("rules.is_standing", id=memory.uid))
            memory.rule, memory.changed_at = "dismissed", time.time()
            rows.put(db, memory)
        return versions_of([memory])[0]

    def _placed(self, rule: StoredMemory) -> Placed:
        with self._engine.store.read() as db:
            project = project_names(db).get(rule.project_key)
        return Placed(rule.uid, rule.text, project, left_out_beside(self._engine, rule.uid))


def _key(db: Connection, project: str | None, cwd: str | None) -> str | None:
    if project is None:
        return project_key_at(db, cwd)
    return None if project == ALL_PROJECTS else project_named(db, project).key


def _rule(db: Connection, id: str) -> StoredMemory:
    memory = rows.current_version(db, rows.find(db, id))
    if memory.rule != "standing":
        raise InputError(say("rules.not_a_rule", id=memory.uid))
    return memory


def _words_of(turn: StoredMemory) -> str:
    if words := suggested_words(turn):
        return words
    raise InputError(say("rules.nothing_stated", id=turn.uid))
