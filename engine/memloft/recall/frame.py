"""Write chosen texts out for a model, each with its source, within an allowance of characters."""

from dataclasses import dataclass, field

from msgspec import structs

from memloft.messages import say, worded
from memloft.recall.context import Context
from memloft.search.evidence import Evidence
from memloft.search.results import Hit, hit_of
from memloft.text.fold import language_of
from memloft.text.guard.guard import clean_for_model, for_model
from memloft.text.talk import CLOSING, OPENING

# Less of a text than this is not worth showing.
SHORTEST_EXCERPT = 40


@dataclass
class Frame:
    """In the order shown. Each hit's text is exactly what its line holds."""

    context: Context
    evidence: list[Evidence] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    _lines: list[str] = field(default_factory=list)
    _was_guarded: bool = False

    def add(self, group: list[tuple[Evidence, str]], room: int, *, may_cut: bool) -> int:
        """Add texts that belong together, each with a label, or none of them. Returns the characters used."""
        in_view = self.context.in_view | {evidence.candidate.text_hash for evidence in self.evidence}
        group = [
            (evidence, label) for evidence, label in group if evidence.candidate.text_hash not in in_view
        ]
        hits = [self._hit(evidence) for evidence, _ in group]
        sources = [self._source(hit, label) for hit, (_, label) in zip(hits, group, strict=True)]
        cleaned = [for_model(e.candidate.text, e.candidate.heading) for e, _ in group]
        texts = [text.text.strip("\n").rstrip() for text in cleaned]
        room -= sum(len(_line(source, "")) + 1 for source in sources)
        if sum(map(len, texts)) > room and not (may_cut and room >= SHORTEST_EXCERPT * len(group)):
            return 0
        texts = _fitted(texts, room)
        lines = list(map(_line, sources, texts))
        self.evidence += [evidence for evidence, _ in group]
        self.hits += [structs.replace(hit, text=text) for hit, text in zip(hits, texts, strict=True)]
        self._lines += lines
        self._was_guarded |= any(text.was_guarded for text in cleaned)
        return sum(len(line) + 1 for line in lines)

    @property
    def text(self) -> str:
        prompt = self.context.prompt
        guarded = [worded(say("recall.guarded"), language_of(prompt))] if self._was_guarded else []
        return (
            "\n".join(
                [OPENING, worded(say("recall.lead_in"), language_of(prompt)), *self._lines, *guarded, CLOSING]
            )
            if self._lines
            else ""
        )

    def _hit(self, evidence: Evidence) -> Hit:
        memory = evidence.candidate.memory
        project = self.context.project_names.get(memory.project_key) if memory else None
        return structs.replace(hit_of(evidence, highlighted=False), heading=None, project=project)

    def _source(self, hit: Hit, label: str) -> str:
        if hit.kind == "note":
            return f"{_one_line(hit.path or '')}:{hit.line}"
        is_foreign = hit.project != self.context.project_names.get(self.context.project_key)
        about = [(hit.time or "")[:10], _one_line(hit.project or "") if is_foreign else "", label]
        return f"#{hit.id} ({', '.join(filter(None, about))})"


def _one_line(name: str) -> str:
    return " ".join(clean_for_model(name).splitlines())


def _line(source: str, text: str) -> str:
    """Text of several lines starts on its own, so that a fence or an indentation stays as it is."""
    return f"- {source} —\n{text}" if "\n" in text else f"- {source} — {text}"


def _fitted(texts: list[str], room: int) -> list[str]:
    """The short ones stay whole, and the long ones share what is left."""
    allowed = {}
    for done, place in enumerate(sorted(range(len(texts)), key=lambda place: len(texts[place]))):
        allowed[place] = min(len(texts[place]), room // (len(texts) - done))
        room -= allowed[place]
    return [
        text if len(text) <= allowed[at] else text[: allowed[at] - 1] + "…" for at, text in enumerate(texts)
    ]
