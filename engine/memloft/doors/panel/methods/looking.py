"""The list, the graph, and whatever is opened from them."""

from typing import Annotated

from msgspec import Meta, structs

from memloft import Memloft
from memloft.doors.panel import listing, queries
from memloft.doors.panel.desk import desk_of
from memloft.doors.panel.methods.common import ById, panel_method
from memloft.doors.rpc.methods import Name, Params

TESTED_CANDIDATES = 12
MOST_ROWS_AT_ONCE = 1000


class InProject(Params, kw_only=True):
    project: Name = ""


class Finding(Params, kw_only=True):
    wanted: listing.Wanted = listing.Wanted()


class Listing(Finding, kw_only=True):
    after: listing.Cursor | None = None
    rows: Annotated[int, Meta(ge=1, le=MOST_ROWS_AT_ONCE)] = listing.PAGE_ROWS


@panel_method
def panel_list(loft: Memloft, params: Listing) -> object:
    return listing.page(loft, params.wanted, params.after, params.rows)


@panel_method
def panel_matches(loft: Memloft, params: Finding) -> object:
    return desk_of(loft).start(lambda: listing.matching_ids(loft, params.wanted))


@panel_method
def panel_graph(loft: Memloft, params: InProject) -> object:
    from memloft.doors.panel.graph import take_graph  # with numpy

    return desk_of(loft).start(lambda: take_graph(loft, project=params.project))


@panel_method
def panel_projects(loft: Memloft, params: Params) -> object:
    return queries.known_projects(loft)


@panel_method
def panel_conversations(loft: Memloft, params: InProject) -> object:
    return queries.latest_conversations(loft, params.project)


@panel_method
def panel_show(loft: Memloft, params: ById) -> object:
    passage = loft.conversation().read_memory(params.id)
    current = passage.memory
    while current.replaced_by:
        current = loft.memories.show(current.replaced_by)
    return structs.asdict(passage) | {"current": current}


@panel_method
def panel_turns(loft: Memloft, params: ById) -> object:
    return loft.conversation(params.id, role="owner").turns()


class NotePlace(Params, kw_only=True):
    path: Name
    line: int


@panel_method
def panel_note(loft: Memloft, params: NotePlace) -> object:
    from memloft.doors.panel.note_section import note_section  # with the Markdown parser

    return note_section(loft, params.path, params.line)


class Trial(InProject, kw_only=True):
    query: str


@panel_method
def panel_explain(loft: Memloft, params: Trial) -> object:
    explanation = loft.conversation(wait=0).explain(
        params.query, limit=TESTED_CANDIDATES, asked_in=params.project or None
    )
    return structs.replace(explanation, sql="")


@panel_method
def panel_recalls(loft: Memloft, params: Params) -> object:
    return queries.latest_recalls(loft)


@panel_method
def panel_quality(loft: Memloft, params: Params) -> object:
    return queries.quality(loft)
