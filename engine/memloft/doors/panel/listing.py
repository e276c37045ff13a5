"""The rows of the list: what passes its filters, newest first, or what the engine's search finds, best first."""

import json
import re
from collections import Counter
from dataclasses import replace
from typing import Any, Literal

from msgspec import Struct, structs

from memloft import Memloft
from memloft.forgetting.forget import MOST_IDS
from memloft.memories.categories import parse_category
from memloft.memories.memory import MUTED_AFTER
from memloft.memories.projects import ALL_PROJECTS, project_names
from memloft.messages import say
from memloft.search.filter import Filter, Filters
from memloft.search.highlight import matching_spans
from memloft.search.narrowing import memory_condition
from memloft.search.results import Hit
from memloft.store.connection import Connection, Row
from memloft.text.fold import fold
from memloft.text.identity import accepted
from memloft.text.terms import terms
from memloft.text.times import to_iso

PAGE_ROWS = 120
MAX_QUERY_CHARS = 200
NOTES = "notes"
_SUMMARY_CHARS = 220
_CHARS_BEFORE_A_MATCH = 24
_ID = re.compile("#?([0-9a-f]{4,})")
# The time and row id of the last memory shown. Unlike an offset, it holds while memories come and go.
Cursor = tuple[float, int]
Spans = list[tuple[int, int]]


class Wanted(Struct, frozen=True):
    """As the page's address has it, so what is not chosen is empty."""

    query: str = ""
    project: str = ""
    """A project's key, or "*" for what belongs to none."""
    category: str = ""
    conversation: str = ""
    kind: Literal["", "saved", "captured"] = ""
    pinned: bool = False
    blocked: bool = False
    since: str = ""
    until: str = ""

    @property
    def filters(self) -> Filters:
        project = "" if self.project == ALL_PROJECTS else self.project
        return Filters(project=project, kind=self.kind or None, since=self.since, until=self.until)

    @property
    def memory_filters(self) -> dict[str, Any]:
        """Those that no note can meet."""
        given = {"session": self.conversation, "pinned": self.pinned, "blocked": self.blocked}
        return {name: value for name, value in given.items() if value}


class ListedMemory(Struct, frozen=True):
    id: str
    category: str
    time: str
    summary: str
    highlights: Spans
    project: str | None
    pinned: bool
    blocked: bool
    muted: bool
    rule: bool


class Page(Struct, frozen=True):
    rows: list[ListedMemory | Hit]
    next: Cursor | None
    counts: dict[str, int] | None
    """How many each category has, whichever is chosen. Only the first page has them."""
    more: bool = False
    """Whether a search has further matches than were asked for."""


def condition_of(db: Connection, wanted: Wanted) -> tuple[str, list[object]]:
    """For rows of memory_items. The query and the category play no part."""
    condition, values = memory_condition(db, replace(Filter.of(**wanted.filters), **wanted.memory_filters))
    return condition + " AND project_key IS NULL" * (wanted.project == ALL_PROJECTS), values


def page(loft: Memloft, wanted: Wanted, after: Cursor | None = None, rows: int = PAGE_ROWS) -> Page:
    query = accepted(wanted.query, say("input.query"), MAX_QUERY_CHARS).strip()
    return _best(loft, wanted, query, rows) if query else _newest(loft, wanted, after, rows)


def matching_ids(loft: Memloft, wanted: Wanted) -> list[str]:
    """The first memories of the list, as many as can be forgotten at once."""
    return [row.id for row in page(loft, wanted, rows=MOST_IDS).rows if isinstance(row, ListedMemory)]


def _newest(loft: Memloft, wanted: Wanted, after: Cursor | None, rows: int) -> Page:
    with loft.read_tables() as db:
        condition, values = condition_of(db, wanted)
        counting = f"SELECT category, count(*) FROM memory_items WHERE {condition} GROUP BY category"
        counts = None if after else dict(db.execute(counting, values))
        if wanted.category:
            condition += " AND +category = ?"  # the plus keeps SQLite on the index that gives the order
            values.append(
                wanted.category if wanted.category == NOTES else str(parse_category(wanted.category))
            )
        if after:
            condition += " AND (time, id) < (?, ?)"
            values += after
        found = db.execute(
            f"SELECT * FROM memory_items WHERE {condition} ORDER BY time DESC, id DESC LIMIT ?",
            [*values, rows + 1],
        ).fetchall()
        names = project_names(db)
    cursor = (found[rows - 1]["time"], found[rows - 1]["id"]) if len(found) > rows else None
    return Page([_listed(row, [], names) for row in found[:rows]], cursor, counts)


def _best(loft: Memloft, wanted: Wanted, query: str, limit: int) -> Page:
    hits = _search(loft, wanted, query, limit)
    with loft.read_tables() as db:
        names, (condition, values) = project_names(db), condition_of(db, wanted)

        def passing(test: str, value: object) -> dict[str, Row]:
            statement = f"SELECT * FROM memory_items WHERE {condition} AND {test} ORDER BY time DESC LIMIT ?"
            return {row["uid"]: row for row in db.execute(statement, [*values, value, limit])}

        # An id and a project's name are not among a memory's words, but they are typed into the same box.
        typed_id = _ID.fullmatch(fold(query))
        by_id = passing("uid GLOB ?", f"{typed_id[1]}*") if typed_id else {}
        keys = json.dumps([key for key, name in names.items() if fold(name) == fold(query)])
        of_project = passing("project_key IN (SELECT value FROM json_each(?))", keys) if keys != "[]" else {}
        matched = passing("uid IN (SELECT value FROM json_each(?))", json.dumps(list(hits)))
    rows: list[ListedMemory | Hit] = []
    for id in dict.fromkeys([*by_id, *hits, *of_project]):
        hit, row = hits.get(id), matched.get(id) or by_id.get(id) or of_project.get(id)
        if row:
            rows.append(_listed(row, hit.highlights if hit else [], names))
        elif hit and hit.kind == "note":
            rows.append(structs.replace(hit, category=NOTES))
    more = limit in (len(hits), len(of_project))
    counts = Counter(row.category or "" for row in rows)
    return Page([row for row in rows if wanted.category in ("", row.category)], None, dict(counts), more)


def _search(loft: Memloft, wanted: Wanted, query: str, limit: int) -> dict[str, Hit]:
    if not wanted.memory_filters:
        found = loft.conversation(wait=0).search(query, limit=limit, all_folders=True, **wanted.filters)
        return {hit.id: hit for hit in found.hits}
    words = set(terms(query))
    return {
        memory.id: Hit(memory.id, "memory", memory.text, 0, highlights=matching_spans(memory.text, words))
        for memory in loft.memories.list(query, limit=limit, **wanted.memory_filters, **wanted.filters)
    }


def _listed(row: Row, spans: Spans, project_names: dict[str | None, str]) -> ListedMemory:
    text = row["text"]
    if spans and spans[0][0] > 3 * _CHARS_BEFORE_A_MATCH:
        cut = spans[0][0] - _CHARS_BEFORE_A_MATCH
        cut = max(cut, text.find(" ", cut, spans[0][0]) + 1)
        text, spans = f"…{text[cut:]}", [(start - cut + 1, end - cut + 1) for start, end in spans]
    return ListedMemory(
        id=row["uid"],
        category=row["category"],
        time=to_iso(row["time"]),
        summary=text[:_SUMMARY_CHARS],
        highlights=[span for span in spans if span[1] <= _SUMMARY_CHARS],
        project=project_names.get(row["project_key"]),
        pinned=bool(row["pinned"]),
        blocked=bool(row["blocked"]),
        muted=row["useless_in_a_row"] >= MUTED_AFTER,
        rule=row["rule"] == "standing",
    )
