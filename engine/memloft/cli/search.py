"""`memloft search`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from memloft.cli.output import one_line, print_json, printable, say, warn
from memloft.cli.root import home_option, json_option, notes_option, open_loft

if TYPE_CHECKING:
    from memloft.search.results import Explanation, Hit

EXCERPT_CHARS = 320
BEFORE_MATCH_CHARS = 60


@click.command()
@click.argument("query", nargs=-1, required=True)
@notes_option
@click.option("--all", "all_folders", is_flag=True, help="Also search the folders that other processes name.")
@click.option("-n", "--limit", default=10, show_default=True, help="Most hits.")
@click.option("--session", metavar="ID", help="Search with this conversation's role.")
@click.option(
    "--explain", is_flag=True, help="Show how each candidate scored, and whether it would be recalled."
)
@click.option("--sql", is_flag=True, help="Print the statement that picks the candidates, for `memloft sql`.")
@json_option
@home_option
def search(
    query: tuple[str, ...],
    roots: tuple[str, ...],
    all_folders: bool,
    limit: int,
    session: str | None,
    explain: bool,
    sql: bool,
    as_json: bool,
) -> None:
    """Search notes and memories.

    \b
    Example:
      memloft search "部署 端口" --notes ~/notes
    """
    loft, text, cwd = open_loft(roots), " ".join(query), str(Path.cwd())
    if sql:
        from memloft.api.asking import search_statement
        from memloft.api.loft import engine_of
        from memloft.store.roles import Caller

        statement = search_statement(engine_of(loft), Caller(session, cwd), text, limit, all_folders)
        return print_json({"sql": statement}) if as_json else say(statement)
    if explain:
        explanation = loft.explain(text, limit=limit, session=session, cwd=cwd, all_folders=all_folders)
        return print_json(explanation) if as_json else _print_explanation(explanation)
    result = loft.search(text, limit=limit, session=session, cwd=cwd, all_folders=all_folders)
    if as_json:
        return print_json(result)
    for hit in result.hits:
        _print_hit(hit)
        say()
    for note in result.notes:
        warn(note)
    return None


def _place(hit: "Hit") -> str:
    if hit.path is None:
        return f"#{hit.id}"
    path = Path(hit.path)
    return f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}:{hit.line}"


def _excerpt(hit: "Hit") -> str:
    """The part around the first match, with the matches in bold."""
    first = hit.highlights[0][0] if hit.highlights else 0
    start = max(0, min(first - BEFORE_MATCH_CHARS, len(hit.text) - EXCERPT_CHARS))
    end = min(len(hit.text), start + EXCERPT_CHARS)
    parts, shown = ["…" * (start > 0)], start
    for begin, finish in hit.highlights:
        if start <= begin and finish <= end:
            parts += [
                printable(hit.text[shown:begin]),
                click.style(printable(hit.text[begin:finish]), "yellow", bold=True),
            ]
            shown = finish
    return "".join([*parts, printable(hit.text[shown:end]), "…" * (end < len(hit.text))])


def _print_hit(hit: "Hit", number: str = "") -> None:
    about = hit.heading if hit.kind == "note" else f"{hit.category}, {(hit.time or '')[:10]}"
    click.echo(
        f"{number}{click.style(one_line(_place(hit)), 'cyan')}  {click.style(one_line(about or ''), dim=True)}".rstrip()
    )
    for line in _excerpt(hit).split("\n"):
        if line.strip():
            click.echo(f"    {line}")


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
            *(["would be recalled"] if candidate.injected else []),
        ]
        for line in lines:
            click.secho(f"    · {one_line(line)}", dim=True)
        say()
    gate = explanation.gate
    say(f"Mode: {explanation.mode}. Embedder: {explanation.model or 'none'}.")
    say(
        f"Gate: {'open' if gate.open else 'shut'}, with confidence {gate.confidence:.2f} against {gate.threshold:.2f}."
    )
    for reason in gate.reasons:
        say(f"    · {reason}")
    for note in explanation.notes:
        warn(note)


COMMANDS = [search]
