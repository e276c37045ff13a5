"""`memloft search`."""

from pathlib import Path
from textwrap import dedent
from typing import TYPE_CHECKING, Any

import click

from memloft.doors.cli.output import counted, near_path, one_line, print_json, say, show, warn
from memloft.doors.cli.root import filter_options, json_option, notes_option, open_loft
from memloft.text.printable import printable

if TYPE_CHECKING:
    from memloft.results import Explanation, Hit

EXCERPT_CHARS = 320
EXCERPT_LINES = 6
WHOLE_LINES = 24
BEFORE_MATCH_CHARS = 60
GIVEN_CHARS = 60
_PARTS = {"last-time": "last time in this project", "timeline": "from the time asked about"}


@click.command()
@click.argument("query", nargs=-1)
@click.option(
    "--folder", metavar="PATH", help="Only notes below it. It may be relative to a folder of notes."
)
@click.option("--kind", type=click.Choice(["note", "memory", "saved", "captured"], case_sensitive=False))
@filter_options
@notes_option
@click.option(
    "--all", "all_folders", is_flag=True, help="Also search folders that were only named, as by --notes."
)
@click.option("-n", "--limit", default=10, show_default=True, help="Most hits.")
@click.option("--session", metavar="ID", help="Search with this conversation's role.")
@click.option(
    "--explain", is_flag=True, help="Show how each candidate scored, and whether it would be recalled."
)
@click.option("--sql", is_flag=True, help="Print the statement that picks the candidates, for `memloft sql`.")
@json_option
def search(
    query: tuple[str, ...],
    roots: tuple[str, ...],
    all_folders: bool,
    limit: int,
    session: str | None,
    explain: bool,
    sql: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Search notes and memories.

    The query may hold tag:NAME, path:TEXT and a "phrase in quotes". Put -- before one that starts with a dash.

    \b
    Example:
      memloft search "部署 端口" --notes ~/notes
    """
    if not query and not any(filters.values()):
        raise click.UsageError("Missing argument 'QUERY...'.")
    if explain and sql:
        raise click.UsageError("Give --explain or --sql, not both.")
    loft, text = open_loft(roots), " ".join(map(_requoted, query) if len(query) > 1 else query)
    conversation = loft.conversation(session, cwd=str(Path.cwd()))
    if sql:
        statement = conversation.search_sql(text, limit=limit, all_folders=all_folders, **filters)
        return print_json({"sql": statement}) if as_json else say(statement)
    if explain:
        explanation = conversation.explain(text, limit=limit, all_folders=all_folders, **filters)
        if as_json:
            return print_json(explanation)
        _print_explanation(explanation)
        return _warn_of(explanation.notes)
    result = conversation.search(text, limit=limit, all_folders=all_folders, **filters)
    if as_json:
        return print_json(result)
    for place, hit in enumerate(result.hits):
        if place:
            say()
        _print_hit(hit, is_whole=place == 0 and _reads_well_whole(hit))
    _warn_of(result.notes)
    if result.state in ("no-match", "empty-index") and (
        skipped := sum(len(folder.skipped) for folder in loft.notes.list())
    ):
        warn(f"{counted(skipped, 'file')} could not be indexed; `memloft notes list` says why.")
    return None


def _requoted(argument: str) -> str:
    """The shell has taken the quotes off path:"Daily notes"."""
    is_bare = argument.startswith("path:") and '"' not in argument and " " in argument
    return f'path:"{argument.removeprefix("path:")}"' if is_bare else argument


def _warn_of(notes: list[str]) -> None:
    for note in notes:
        if getattr(note, "code", None) != "search.model_broken":  # A notice has given its cause already.
            warn(note)


def _place(hit: "Hit", start: int) -> str:
    """The line is that of the text which is shown."""
    if hit.path is None or hit.line is None:
        return f"#{hit.id}"
    line = hit.line + hit.text.count("\n", 0, start)
    return f"{near_path(hit.path)}:{line}"


def _reads_well_whole(hit: "Hit") -> bool:
    lines = hit.text.split("\n")
    return hit.kind == "note" and len(lines) <= WHOLE_LINES and max(map(len, lines)) <= EXCERPT_CHARS


def _window(hit: "Hit") -> tuple[int, int]:
    """The part of the text, a few lines at most, that shows the most different matches."""

    def around(position: int) -> tuple[int, int]:
        start = max(0, min(position - BEFORE_MATCH_CHARS, len(hit.text) - EXCERPT_CHARS))
        breaks = [at for at in range(start, position) if hit.text[at] == "\n"]
        if start and breaks:
            start = breaks.pop(0) + 1
        if len(breaks) >= EXCERPT_LINES - 1:
            start = breaks[-2] + 1
        lines = hit.text[start : start + EXCERPT_CHARS].split("\n")[:EXCERPT_LINES]
        return start, start + len("\n".join(lines))

    def matches_in(window: tuple[int, int]) -> int:
        inside = (span for span in hit.highlights if window[0] <= span[0] and span[1] <= window[1])
        return len({hit.text[begin:finish].casefold() for begin, finish in inside})

    return max((around(begin) for begin, _ in hit.highlights or [(0, 0)]), key=matches_in)


def _excerpt(hit: "Hit", start: int, end: int) -> list[str]:
    parts, shown = [], start
    for begin, finish in hit.highlights:
        if start <= begin and finish <= end:
            match = click.style(printable(hit.text[begin:finish]), "yellow", bold=True)
            parts += [printable(hit.text[shown:begin]), match]
            shown = finish
    text = dedent("".join([*parts, printable(hit.text[shown:end])]).expandtabs(4)).strip("\n").rstrip()
    text = f"{'…' * (start > 0)}{text}{'…' * (end < len(hit.text) or hit.more)}"
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def _print_hit(hit: "Hit", number: str = "", *, is_whole: bool = False) -> None:
    start, end = (0, len(hit.text)) if is_whole else _window(hit)
    about = (
        ", ".join(filter(None, [hit.heading, hit.copy and f"{hit.copy} copy"]))
        if hit.kind == "note"
        else ", ".join(filter(None, [hit.category, (hit.time or "")[:10], hit.project]))
    )
    place = click.style(_place(hit, start), "cyan")
    show(f"{number}{place}  {click.style(one_line(about), dim=True)}" if about else f"{number}{place}")
    for line in _excerpt(hit, start, end):
        show(f"    {line}")
    for later in hit.amended_by:
        show(
            f"    Later, and may amend it: #{later.id} ({later.time[:10]}) {one_line(later.text, EXCERPT_CHARS)}"
        )


def _print_explanation(explanation: "Explanation") -> None:
    for candidate in explanation.candidates:
        _print_hit(candidate.hit, f"{candidate.rank or '-'}. ")
        cosine = "none" if candidate.cosine is None else f"{candidate.cosine:.2f}"
        arms = ", ".join(f"{arm} #{place}" for arm, place in candidate.arms.items())
        fused = (
            f"RRF #{candidate.rrf_rank} ({candidate.rrf:.3f}) from {arms}"
            if arms
            else "joined as a neighbour"
        )
        lines = [
            f"score {candidate.hit.score:.3f}, BM25 {candidate.bm25:.2f}, cosine {cosine}, "
            f"coverage {candidate.coverage:.0%}",
            fused,
            *candidate.reasons,
            candidate.why,
            *(["would be recalled"] if candidate.injected else []),
        ]
        for line in lines:
            show(click.style(f"    · {one_line(line)}", dim=True))
        say()
    gate = explanation.gate
    say(f"Mode: {explanation.mode}. Embedder: {explanation.model or 'none'}.")
    say(
        f"Gate: {'open' if gate.open else 'shut'}, with confidence {gate.confidence:.2f} against {gate.threshold:.2f}."
    )
    for reason in gate.reasons:
        say(f"    · {reason}")
    # The gate may have opened for a text that ranks too low to be listed above.
    say(f"As a prompt here, this would be given{':' if explanation.given else ' nothing.'}")
    for hit in explanation.given:
        part = _PARTS.get(hit.part or "match", hit.part)
        say(f"    · {_place(hit, 0)} ({part}) {one_line(hit.text, GIVEN_CHARS)}")
