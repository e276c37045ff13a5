"""Stage 4: make whole answers of matching chunks, by joining them with their neighbours in a section."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from memloft.notes.spec import is_of_older_rules
from memloft.search.evidence import Evidence, analysis_of
from memloft.search.searcher import Found
from memloft.settings.levels import Level
from memloft.store.connection import Connection, Row
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import is_unspaced

SHORT_SECTION_CHARS = 600
MAX_PASSAGE_CHARS = 1600
# A neighbour that scores this share of a hit is a hit too, even if it would not make the list by itself.
NEIGHBOUR_SHARE = 0.5
# A model finds one chunk this much closer than the section's first only if it says something of its own.
CLOSER_IN_MEANING = 0.1

_Place = tuple[str, int, int]


@dataclass
class Passages:
    """Gives no chunk twice."""

    db: Connection
    found: Found
    hits: Iterable[Evidence]
    """What would be shown anyway, however low its score."""
    is_withheld: Callable[[int], bool] = lambda text_hash: False
    _given: set[_Place] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._matches = {_place_of(e): e for e in self.found.matches if e.candidate.note}
        self._hits = {_place_of(e) for e in self.hits if e.candidate.note}

    def has_given(self, evidence: Evidence) -> bool:
        return evidence.candidate.note is not None and _place_of(evidence) in self._given

    def around(self, evidence: Evidence, room: int = MAX_PASSAGE_CHARS) -> Evidence:
        """A memory and a comment stand alone."""
        note = evidence.candidate.note
        if note is None or note["level"] == Level.COMMENT:
            return evidence
        rows, own = self._section(note, room)
        if own is None:
            return evidence
        first, last = self._span(evidence, rows, own, room)
        chosen = rows[first : last + 1]
        self._given.update((note["real_path"], row["line"], row["text_hash"]) for row in chosen)
        joined = chosen if (first, last) != (own, own) else []
        candidate = replace(
            evidence.candidate, text="".join(_pieces(chosen)), parts=joined, more=last + 1 < len(rows)
        )
        matches = filter(
            None, (self._matches.get((note["real_path"], r["line"], r["text_hash"])) for r in joined)
        )
        matched = {term: worth for match in matches for term, worth in match.matched.items()}
        return replace(evidence, candidate=candidate, matched=matched | evidence.matched)

    def _section(self, note: Row, room: int) -> tuple[list[Row], int | None]:
        """More of it than can be shown on either side of the chunk, and the chunk's index in that."""
        # Chunks that older rules cut have no section but their heading.
        query = """SELECT id, line, text_hash, heading, text FROM note_chunks
                   WHERE file_id = :file AND section = :section AND line {0} :line AND link_words IS NULL
                     AND level < 3 AND heading = coalesce(:heading, heading)
                   ORDER BY line {1}, position {1}, id {1}"""
        heading = note["heading"] if is_of_older_rules(note["spec"]) else None
        values = {
            "file": note["file_id"],
            "section": note["section"],
            "line": note["line"],
            "heading": heading,
        }
        reach = max(room, MAX_PASSAGE_CHARS)
        rows = list(_within(self.db.execute(query.format("<", "DESC"), values), reach))[::-1]
        following = self.db.execute(query.format(">=", "ASC"), values)
        for row in following:
            rows.append(row)
            if row["text_hash"] == note["text_hash"]:
                return [*rows, *_within(following, reach)], len(rows) - 1
        return rows, None

    def _span(self, evidence: Evidence, rows: list[Row], own: int, room: int) -> tuple[int, int]:
        real_path, admitted = _place_of(evidence)[0], self.found.narrowing.notes
        places = [(real_path, row["line"], row["text_hash"]) for row in rows]

        def is_free(at: int) -> bool:
            return at == own or (
                0 <= at < len(rows)
                and places[at] not in self._given
                and not self.is_withheld(rows[at]["text_hash"])
                and (admitted is None or rows[at]["id"] in admitted)
            )

        ends = list(accumulate(map(len, _pieces(rows))))

        def fits(first: int, last: int, most: int = room) -> bool:
            return ends[last] - ends[first] + len(rows[first]["text"]) <= most

        by_heading = self._share_in_heading(evidence)
        is_wanted_whole = by_heading >= 0.5 or fits(0, len(rows) - 1, SHORT_SECTION_CHARS)

        def is_hit(at: int) -> bool:
            match = self._matches.get(places[at]) if is_free(at) else None
            return match is not None and (
                places[at] in self._hits or match.score >= NEIGHBOUR_SHARE * evidence.score
            )

        def end_of_run(step: int) -> int:
            """One chunk between two hits is kept, since a gap would mislead more than it saves."""
            at = own
            while is_free(at + step) and (is_wanted_whole or is_hit(at + step) or is_hit(at + 2 * step)):
                at += step
            return at

        first, end = end_of_run(-1), end_of_run(1)
        opening = self._matches.get(places[first])
        closer = evidence.similarity - (opening.similarity if opening else 0)
        # If only its heading was asked for, a long section is read from the top.
        is_arbitrary = by_heading == 1 and not evidence.exact
        if not is_arbitrary or (self.found.has_model and closer > CLOSER_IN_MEANING):
            while first < own and not fits(first, own):
                first += 1
        last = first
        while last < end and fits(first, last + 1):
            last += 1
        return first, last

    def _share_in_heading(self, evidence: Evidence) -> float:
        """Of what matched, how much is in the note's name and the headings, if the nearest of those has any of it."""
        candidate = evidence.candidate
        names = "\n".join(name for name in candidate.labels.split("\n") if not name.startswith(("#", "/")))
        heading = analysis_of(f"{names}\n{candidate.heading}")
        weights = {
            term: weight
            for term, weight in self.found.plan.weights.items()
            if term in evidence.matched and not is_stop_term(term)
        }
        own = analysis_of(candidate.heading.rpartition(" > ")[2]) if candidate.heading else heading
        if evidence.substituted or not any(term in own and not _is_character(term) for term in weights):
            return 0.0
        return sum(weight for term, weight in weights.items() if term in heading) / sum(weights.values())


def whole_answers(db: Connection, found: Found, matches: list[Evidence], limit: int) -> list[Evidence]:
    passages, answers = Passages(db, found, matches[:limit]), list[Evidence]()
    for evidence in matches:
        if len(answers) < limit and not passages.has_given(evidence):
            answers.append(passages.around(evidence))
    return answers


def _is_character(term: str) -> bool:
    return len(term) == 1 and is_unspaced(term)


def _place_of(evidence: Evidence) -> _Place:
    note = evidence.candidate.note
    assert note is not None
    return note["real_path"], note["line"], note["text_hash"]


def _within(rows: Iterable[Row], chars: int) -> Iterator[Row]:
    for row in rows:
        yield row
        if (chars := chars - len(row["text"])) < 0:
            return


def _pieces(rows: list[Row]) -> Iterator[str]:
    """Each text after what parts it from the one before. Every line keeps its place, so a comment leaves blank ones."""
    yield rows[0]["text"]
    for before, row in pairwise(rows):
        line_ends = row["line"] - before["line"] - before["text"].count("\n")
        is_unbroken = not before["text"][-1:].isascii() and not row["text"][:1].isascii()
        yield ("\n" * line_ends or " " * (not is_unbroken and not row["text"][:1].isspace())) + row["text"]
