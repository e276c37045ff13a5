"""`memloft eval`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memloft.doors.cli.output import ProgressDisplay, one_line, print_json, say
from memloft.doors.cli.root import TypedPath, chosen_home, json_option, notes_option, open_loft
from memloft.doors.cli.story_report import print_story, print_story_change

if TYPE_CHECKING:
    from memloft import Memloft
    from memloft.evaluation.metrics import Answer, Figures
    from memloft.evaluation.run import Report
    from memloft.evaluation.stories import StoryReport

_HEADINGS = ("n", "Hit@1", "Hit@2", "MRR", "nDCG@10", "R@10", "hit rate", "false rec")


@click.command("eval")
@click.argument("path", required=False, type=TypedPath(exists=True, path_type=Path))
@notes_option
@click.option(
    "--set", "changes", multiple=True, metavar="KEY=VALUE", help="A setting for this run. Repeatable."
)
@click.option(
    "--compare", multiple=True, metavar="KEY=VALUE", help="Run again with this setting too. Repeatable."
)
@click.option("--misses", default=10, show_default=True, type=click.IntRange(0), help="Most misses listed.")
@json_option
def evaluate(
    path: Path | None,
    roots: tuple[str, ...],
    changes: tuple[str, ...],
    compare: tuple[str, ...],
    misses: int,
    as_json: bool,
) -> None:
    """Score search and recall on labelled questions, or on a story of many conversations.

    PATH is a set's folder or a story, which are scored in a throwaway store, or a file of questions about your
    own notes, one a line: {"text": "...", "notes": ["path/of/the/answer.md"]}. Without PATH it runs a self-check
    of a small set and a story.

    \b
    Example:
      memloft eval --compare recall.mode=classic
    """
    from msgspec import to_builtins

    from memloft.evaluation.sets import SELF_CHECK
    from memloft.evaluation.stories import SELF_CHECK_STORY, is_a_story

    runs = [changes, *([changes + compare] if compare else [])]
    story = SELF_CHECK_STORY if path is None else path if is_a_story(path) else None
    if story and roots:
        raise click.UsageError(
            "--notes goes with a file of questions; a set or a story brings its own texts."
        )
    reports = [] if path and story else _score(path or SELF_CHECK, roots, runs)
    replays = [_replay(story, run) for run in runs] if story else []
    if as_json and reports and replays:
        return print_json([to_builtins(r) | {"story": s} for r, s in zip(reports, replays, strict=True)])
    if as_json:
        return print_json(reports or [report for replay in replays for report in replay])
    for report in reports:
        _print_report(report, misses)
    if compare and reports:
        _print_row("change", _HEADINGS)
        _print_row("", _differences(reports[0].overall, reports[1].overall))
        say()
    for replay in replays:
        print_story(replay, misses)
    if compare and replays:
        print_story_change(*replays)
    return None


def _score(path: Path, roots: tuple[str, ...], runs: list[tuple[str, ...]]) -> list["Report"]:
    from msgspec import structs

    from memloft.evaluation.run import answer_in_store, answer_set, report_of
    from memloft.evaluation.sets import read_set
    from memloft.store.home import Home

    labelled = read_set(path)
    if labelled.documents and roots:
        raise click.UsageError("--notes goes with a file of questions; a set brings its own documents.")
    reports, home = [], Home.locate(chosen_home())
    for assignments, settings in [(run, _settings(run)) for run in runs]:
        loft = open_loft(roots, {} if labelled.documents else settings)
        with ProgressDisplay() as progress:
            if labelled.documents:
                answers = answer_set(labelled, home, _ranking_settings(loft) | settings, progress)
            else:
                folders = {"roots": list(roots)} if roots else {}
                answers = answer_in_store(labelled, home, settings | folders, progress)
        report = report_of(labelled.name, answers)
        reports.append(structs.replace(report, name=" ".join([report.name, *assignments])))
    return reports


def _replay(story: Path, assignments: tuple[str, ...]) -> list["StoryReport"]:
    from memloft.evaluation.stories import replay_story
    from memloft.store.home import Home

    settings = _ranking_settings(open_loft()) | _settings(assignments)
    with ProgressDisplay() as progress:
        reports = replay_story(story, Home.locate(chosen_home()), settings, progress)
    for report in reports:
        report.name = " ".join([report.name, *assignments])
    return reports


def _ranking_settings(loft: "Memloft") -> dict[str, Any]:
    return {s.key: s.value for s in loft.config.list() if s.key.startswith(_RANKING_SETTINGS)}


# The user's own folders, roles and pauses have no bearing on a set.
_RANKING_SETTINGS = (
    "search.",
    "recall.",
    "briefing.",
    "model",
    "embedding.",
    "chunk.",
    "memory.recallLimit",
    "memory.budgetChars",
)


def _settings(assignments: tuple[str, ...]) -> dict[str, Any]:
    from memloft.settings.layers import parse_value

    if malformed := [assignment for assignment in assignments if "=" not in assignment]:
        raise click.UsageError(f"{malformed[0]!r} is not KEY=VALUE.")
    return {key: parse_value(key, value) for key, _, value in (a.partition("=") for a in assignments)}


def _values(figures: "Figures") -> list[float | None]:
    return [getattr(figures, name) for name in figures.__struct_fields__[1:]]


def _differences(first: "Figures", second: "Figures") -> list[str]:
    pairs = zip(_values(first), _values(second), strict=True)
    return ["", *("-" if a is None or b is None else f"{b - a:+.3f}" for a, b in pairs)]


def _print_row(label: str, cells: Sequence[str]) -> None:
    say(
        f"{one_line(label, 20):<20}"
        + "".join(f"{cell:>{max(len(name), 5) + 2}}" for cell, name in zip(cells, _HEADINGS, strict=True))
    )


def _print_report(report: "Report", most_misses: int) -> None:
    say(one_line(report.name))
    _print_row("", _HEADINGS)
    for label, figures in {**report.categories, "all": report.overall}.items():
        _print_row(
            label, [str(figures.questions), *("-" if v is None else f"{v:.3f}" for v in _values(figures))]
        )
    if report.misses and most_misses:
        say(f"\nMisses ({min(most_misses, len(report.misses))} of {len(report.misses)}):")
        for answer in report.misses[:most_misses]:
            say(one_line(f"{answer.id}: {one_line(answer.text, 70)} — {_what_went_wrong(answer)}"))
    say()


def _what_went_wrong(answer: "Answer") -> str:
    if not answer.relevant:
        return f"needs nothing, but recalled {', '.join(answer.injected)}"
    place = f"ranked {answer.rank}" if answer.rank else "not in the top ten"
    return (
        f"{', '.join(list(answer.relevant)[:2])} {place}, {'' if answer.gate_was_right else 'not '}recalled"
    )
