"""What `memloft eval` prints for a story."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from memloft.doors.cli.output import one_line, say

if TYPE_CHECKING:
    from memloft.evaluation.stories import Share, StoryReport

_CHARS = "characters a conversation"


def _shares(report: "StoryReport") -> dict[str, "Share"]:
    return {
        "needs met": report.met,
        **{f"  {kind}": share for kind, share in sorted(report.kinds.items())},
        "stale value alone": report.stale,
        "wrong thing given": report.wrong,
        "quiet turns interrupted": report.noise,
        _CHARS: report.chars,
    }


def _print_row(label: str, cells: Iterable[str]) -> None:
    say(f"{label[:26]:<26}" + "".join(f"{cell:>10}" for cell in cells))


def _figure(label: str, value: float | None, sign: str = "") -> str:
    return "-" if value is None else format(value, sign + (",.0f" if label == _CHARS else ".3f"))


def print_story(reports: Sequence["StoryReport"], most_misses: int) -> None:
    """One report for each agent."""
    say(one_line(reports[0].name))
    _print_row("", ["n", *(report.agent for report in reports)])
    columns = [_shares(report) for report in reports]
    for label, share in columns[0].items():
        _print_row(label, [str(share.of), *(_figure(label, column[label].value) for column in columns)])
    for report in reports:
        if shown := report.misses[:most_misses]:
            say(f"\nMisses of the {report.agent} agent ({len(shown)} of {len(report.misses)}):")
        for miss in shown:
            wanted = f"{miss.kind} /{one_line(miss.pattern, 40)}/"
            say(one_line(f"{miss.session}: {one_line(miss.prompt, 60)} — {wanted} {miss.stage}"))
    say()


def print_story_change(before: Sequence["StoryReport"], after: Sequence["StoryReport"]) -> None:
    _print_row("change", ["", *(report.agent for report in before)])
    pairs = [(_shares(old), _shares(new)) for old, new in zip(before, after, strict=True)]
    for label in pairs[0][0]:
        values = [(old[label].value, new[label].value) for old, new in pairs]
        changes = [None if old is None or new is None else new - old for old, new in values]
        _print_row(label, ["", *(_figure(label, change, "+") for change in changes)])
