"""Replay weeks of one person's conversations, and score what each was handed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from memloft.api.conversation import Conversation
from memloft.errors import InputError
from memloft.evaluation.scratch import scratch_store
from memloft.memories import rows
from memloft.messages import say
from memloft.progress import Progress
from memloft.runtime.engine import Engine
from memloft.settings.roles import Caller
from memloft.settings.settings import MemorySettings
from memloft.store.home import Home
from memloft.transfer.reading import decoded, numbered_lines, read_file

SELF_CHECK_STORY = Path(__file__).with_name("selfcheck") / "story.jsonl"
RULE_CHARS = 300
Stage = Literal["not stored", "not found", "not let through"]


class Turn(Struct, frozen=True):
    day: Annotated[int, Meta(ge=-10_000, le=0)]
    session: str
    user: str
    assistant: str | None = None
    project: str | None = None
    need: list[str] = []
    kind: str = "fact"
    stale: str | list[str] | None = None
    wrong: str | list[str] | None = None
    quiet: bool = False
    rule: str | None = None
    scope: Literal["project", "global"] = "project"


class Miss(Struct, frozen=True):
    session: str
    prompt: str
    kind: str
    pattern: str
    stage: Stage


class Share(Struct):
    count: int = 0
    of: int = 0

    def add(self, holds: bool) -> None:
        self.count, self.of = self.count + holds, self.of + 1

    @property
    def value(self) -> float | None:
        return self.count / self.of if self.of else None


class StoryReport(Struct):
    name: str
    agent: Literal["passive", "diligent"]
    met: Share = msgspec.field(default_factory=Share)
    stale: Share = msgspec.field(default_factory=Share)
    wrong: Share = msgspec.field(default_factory=Share)
    noise: Share = msgspec.field(default_factory=Share)
    chars: Share = msgspec.field(default_factory=Share)
    """Characters handed over, and the conversations that they went to."""
    kinds: dict[str, Share] = {}
    misses: list[Miss] = []


def is_a_story(path: Path) -> bool:
    """As opposed to a set's folder or a file of questions."""
    if not path.is_file():
        return False
    _, first = next(iter(numbered_lines(decoded(read_file(path), str(path)), str(path))), (0, ""))
    return '"user"' in first and '"session"' in first


def read_story(path: Path) -> list[Turn]:
    turns = []
    for number, line in numbered_lines(decoded(read_file(path), str(path)), str(path)):
        try:
            turn = msgspec.json.decode(line, type=Turn)
            for pattern in (*turn.need, *listed(turn.stale), *listed(turn.wrong)):
                re.compile(pattern)
        except (msgspec.DecodeError, re.error) as error:
            raise InputError(say("evaluation.bad_turn", path=path, number=number, cause=error)) from error
        turns.append(turn)
    return turns


def listed(patterns: str | list[str] | None) -> list[str]:
    return [patterns] if isinstance(patterns, str) else patterns or []


def _matches(pattern: str, texts: Iterable[str]) -> bool:
    return any(re.search(pattern, text, re.IGNORECASE) for text in texts)


def replayed(
    engine: Engine, story: Sequence[Turn], folder: Path, *, diligent: bool
) -> Iterator[tuple[Turn, Conversation]]:
    """Each turn with its conversation, at the moment when it is to be recalled for."""
    repositories: dict[str, str] = {}
    for number, turn in enumerate(story):
        if turn.project and turn.project not in repositories:
            name = re.sub(r"[^\w.-]|^\.", "_", turn.project)[:100]
            repositories[turn.project] = _empty_repository(folder / str(len(repositories)) / name)
        conversation = Conversation(
            engine, Caller(turn.session, repositories.get(turn.project or ""), str(number))
        )
        yield turn, conversation
        if diligent and turn.rule:
            conversation.save(turn.user[:RULE_CHARS], rule=turn.scope)
        said_at = datetime.combine(date.today() + timedelta(turn.day), time(9)) + timedelta(seconds=number)
        sides: dict[Literal["user", "assistant"], str | None] = {
            "user": turn.user,
            "assistant": turn.assistant,
        }
        for role, text in sides.items():
            if turn.day and text and text.strip():
                conversation.capture(text, role=role, time=said_at)


def _empty_repository(folder: Path) -> str:
    """Written by hand, so that a story can be replayed without git."""
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    (folder / ".git" / "config").write_text("[core]\n")
    return str(folder)


def score_story(
    engine: Engine, name: str, story: Sequence[Turn], folder: Path, *, diligent: bool
) -> StoryReport:
    """`engine` has an empty store, and `folder` takes the story's repositories."""
    report = StoryReport(name, "diligent" if diligent else "passive")
    handed: dict[str, str] = defaultdict(str)
    for turn, conversation in replayed(engine, story, folder, diligent=diligent):
        text = conversation.recall(turn.user).text
        handed[turn.session] += text
        so_far = [handed[turn.session]]
        unmet = [pattern for pattern in turn.need if not _matches(pattern, so_far)]
        if turn.need:
            report.met.add(not unmet)
            report.kinds.setdefault(turn.kind, Share()).add(not unmet)
        if turn.stale:
            report.stale.add(bool(unmet) and any(_matches(old, so_far) for old in listed(turn.stale)))
        if turn.wrong:
            report.wrong.add(any(_matches(pattern, so_far) for pattern in listed(turn.wrong)))
        if turn.quiet:
            report.noise.add(bool(text))
        report.misses += [
            Miss(turn.session, turn.user, turn.kind, pattern, _stage(engine, turn, pattern))
            for pattern in unmet
        ]
    report.chars = Share(sum(map(len, handed.values())), len(handed))
    return report


def _stage(engine: Engine, turn: Turn, pattern: str) -> Stage:
    if _matches(pattern, (hit.text for hit in Conversation(engine, Caller()).search(turn.user).hits)):
        return "not let through"
    with engine.store.read() as db:
        stored = [memory.text for memory in rows.every(db) if not memory.replaced_by]
    return "not found" if _matches(pattern, stored) else "not stored"


def replay_story(
    path: Path, user: Home, settings: Mapping[str, Any], progress: Progress
) -> list[StoryReport]:
    """With a passive agent, which never uses a tool, and with a diligent one, which saves each rule."""
    story, reports = read_story(path), []
    for diligent in (False, True):
        progress(say("evaluation.replaying"), diligent, 2)
        with story_store(user, settings) as (engine, folder):
            reports.append(score_story(engine, path.stem, story, folder, diligent=diligent))
    progress(say("evaluation.replaying"), 2, 2)
    return reports


@contextmanager
def story_store(user: Home, settings: Mapping[str, Any]) -> Iterator[tuple[Engine, Path]]:
    """An empty throwaway store, and a folder for the story's repositories."""
    roomy = {"memory.maxCount": MemorySettings().max_count, **settings}
    with TemporaryDirectory() as folder, scratch_store(Path(folder), user, [], roomy) as scratch:
        yield scratch.engine, Path(folder, "repositories")
