"""Write chosen texts out for a model, each with its source, within an allowance of characters."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple, get_args

from msgspec import structs

from memloft.memories.memory import StoredMemory
from memloft.messages import say
from memloft.recall.context import Context
from memloft.search.candidates import Candidate, memory_candidate
from memloft.search.evidence import Evidence, analysis_of
from memloft.search.note_secrets import without_note_secrets
from memloft.search.results import Hit, Part, hit_of
from memloft.store.connection import Connection
from memloft.text.guard.guard import clean_for_model, for_model
from memloft.text.identity import text_hash
from memloft.text.prompts import without_quotations
from memloft.text.talk import CLOSING, OPENING

# Less of a text than this is not worth showing.
SHORTEST_EXCERPT = 40
# The score of what is given whether or not it matches the prompt.
UNRANKED = 0.0001


class Entry(NamedTuple):
    evidence: Evidence
    label: str = ""

    @classmethod
    def of(cls, memory: StoredMemory, reason: str, label: str = "", excerpt: str | None = None) -> "Entry":
        """For a memory that no search found. After an excerpt of it, the whole can still be recalled."""
        candidate = memory_candidate(memory)
        if excerpt is not None and excerpt != memory.text:
            candidate.text, candidate.text_hash = excerpt, text_hash(excerpt)
        return cls(
            Evidence(candidate, analysis_of(""), analysis_of(""), score=UNRANKED, boosts=[reason]), label
        )


class _Line(NamedTuple):
    evidence: Evidence
    hit: Hit
    text: str


@dataclass
class Frame:
    db: Connection
    context: Context
    _lines: list[_Line] = field(default_factory=list)
    _remarks: dict[Part, str] = field(default_factory=dict)
    _was_guarded: bool = False

    def holds(self, evidence: Evidence) -> bool:
        """Whether the model has this text already, or is about to."""
        return all(map(self.has_text, evidence.candidate.text_hashes))

    def has_text(self, wanted: int) -> bool:
        return wanted in self.context.in_view or any(
            wanted in line.evidence.candidate.text_hashes for line in self._lines
        )

    def room_besides(self, evidence: Evidence) -> int:
        """The most that a note's passage takes besides its text."""
        hit = structs.replace(self._hit(evidence, "match"), more=True)
        return len(self._line(Entry(evidence), hit, "\n", is_joined=True)) + 1

    def add(self, part: Part, group: Iterable[Entry], room: int, *, may_cut: bool = False) -> int:
        """Add texts that belong together, or none of them. Returns the characters used."""
        entries = [entry for entry in group if not self.holds(entry.evidence)]
        hits = [self._hit(entry.evidence, part) for entry in entries]
        cleaned = [for_model(self._text(e.candidate), e.candidate.heading) for e, _ in entries]
        texts = [text.text.strip("\n").rstrip() for text in cleaned]
        room -= sum(
            len(self._line(entry, hit, text)) - len(text) + 1
            for entry, hit, text in zip(entries, hits, texts, strict=True)
        )
        if sum(map(len, texts)) > room and not (may_cut and room >= SHORTEST_EXCERPT * len(entries)):
            return 0
        lines = [
            _Line(entry.evidence, structs.replace(hit, text=text), self._line(entry, hit, text))
            for entry, hit, text in zip(entries, hits, fitted(texts, room), strict=True)
        ]
        self._lines += lines
        self._was_guarded |= any(text.was_guarded for text in cleaned)
        return sum(len(line.text) + 1 for line in lines)

    def put_in_order(self, group: list[Entry]) -> None:
        """Move each of these texts ahead of those that follow it in the group but were added before it."""
        for earlier, later in combinations([entry.evidence.candidate.text_hash for entry in group], 2):
            held = [line.evidence.candidate.text_hash for line in self._lines]
            if earlier in held and later in held[: held.index(earlier)]:
                self._lines.insert(held.index(later), self._lines.pop(held.index(earlier)))

    def remark(self, part: Part, text: str) -> None:
        """A last line for the part."""
        self._remarks[part] = text

    @property
    def _in_order(self) -> list[_Line]:
        return sorted(self._lines, key=lambda line: get_args(Part).index(line.hit.part))

    @property
    def evidence(self) -> list[Evidence]:
        return [line.evidence for line in self._in_order]

    @property
    def hits(self) -> list[Hit]:
        """In the order shown. Each one's text is exactly what its line holds."""
        return [line.hit for line in self._in_order]

    @property
    def text(self) -> str:
        context, written, is_background = self.context, [], False
        for part in get_args(Part):
            lines = [line.text for line in self._lines if line.hit.part == part]
            lines += filter(None, [self._remarks.get(part)])
            if not lines:
                continue
            is_first_background, is_background = part != "rule" and not is_background, part != "rule"
            if is_first_background:
                written.append(context.worded(say("recall.lead_in")))
            if (heading := _headings().get(part)) and not (part == "match" and is_first_background):
                written.append(context.worded(heading))
            written += lines
        guarded = [context.worded(say("recall.guarded"))] if self._was_guarded else []
        return "\n".join([OPENING, *written, *guarded, CLOSING]) if written else ""

    def _text(self, candidate: Candidate) -> str:
        if candidate.memory and candidate.text == candidate.memory.text:
            return in_own_words(candidate.memory).text
        return without_note_secrets(self.db, candidate, self.context.situation.clearance)

    def _hit(self, evidence: Evidence, part: Part) -> Hit:
        memory = evidence.candidate.memory
        project = self.context.project_names.get(memory.project_key) if memory else None
        return structs.replace(hit_of(evidence, highlighted=False), heading=None, project=project, part=part)

    def _line(self, entry: Entry, hit: Hit, text: str, *, is_joined: bool = False) -> str:
        """Text of several lines starts on its own, so that a fence or an indentation stays as it is."""
        source, candidate = self._source(hit, entry.label), entry.evidence.candidate
        more = [self.context.worded(say("recall.more_follows"))] if hit.more else []
        if "\n" not in text:
            return " ".join([f"- {source} —", text, *more])
        heading = _one_line(candidate.heading) if is_joined or candidate.parts else ""
        return "\n".join([f"- {source} — {heading}".rstrip(), text, *more])

    def _source(self, hit: Hit, label: str) -> str:
        if hit.kind == "note":
            return f"{_one_line(hit.path or '')}:{hit.line}"
        is_foreign = hit.project != self.context.project_names.get(self.context.project_key)
        about = [(hit.time or "")[:10], _one_line(hit.project or "") if is_foreign else "", label]
        return f"#{hit.id} ({', '.join(filter(None, about))})"


def _headings() -> dict[Part, str]:
    return {
        "rule": say("recall.rules"),
        "last-time": say("recall.last_time"),
        "timeline": say("recall.timeline"),
        "match": say("recall.matches"),
    }


def in_own_words(turn: StoredMemory) -> StoredMemory:
    """Less what its prompt quoted. Recalled unasked, another person's habits or facts would pass for the user's."""
    if (
        turn.rule
        or turn.speaker
        or not turn.prompt
        or (own := without_quotations(turn.prompt)) == turn.prompt
    ):
        return turn
    told = structs.replace(turn)
    told.set_halves(own, turn.reply)
    return told


def _one_line(name: str) -> str:
    return " ".join(clean_for_model(name).splitlines())


def fitted(texts: list[str], room: int) -> list[str]:
    """The short ones stay whole, and the long ones share what is left."""
    allowed = {}
    for done, place in enumerate(sorted(range(len(texts)), key=lambda place: len(texts[place]))):
        allowed[place] = min(len(texts[place]), room // (len(texts) - done))
        room -= allowed[place]
    return [text if len(text) <= allowed[at] else _cut(text, allowed[at]) for at, text in enumerate(texts)]


def _cut(text: str, length: int) -> str:
    """Never inside a line of code, since half a command is worse than none."""
    head = text[: length - 1]
    if head.count("```") % 2:
        head = head[: head.rindex("```")].rstrip()
    return f"{head}…"
