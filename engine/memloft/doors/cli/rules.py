"""`memloft rules`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memloft.doors.cli.output import counted, one_line, print_json, say, warn
from memloft.doors.cli.root import json_option, open_loft

if TYPE_CHECKING:
    from memloft.results import Placed, Saved, Version

LINE_CHARS = 110
SUGGESTIONS_SHOWN = 10
OLDER_RULES_SHOWN = 5
_STATES = {"briefed": "", "no-room": "[does not fit] ", "blocked": "[blocked] "}


def project_options(command: Any) -> Any:
    everywhere = click.option("--global", "project", flag_value="*", help="For all projects.")
    named = click.option("--project", metavar="NAME", help="For this project, by name or folder.")
    return named(everywhere(command))


def _listing_options(command: Any) -> Any:
    every = click.option("--all", "every", is_flag=True, help="Every project's, and every suggestion.")
    return project_options(every(json_option(command)))


def warn_of_left_out(left_out: Sequence["Version"]) -> None:
    if left_out:
        warn(f"The briefing has no room for {counted(len(left_out), 'rule or pin', 'rules and pins')}:")
        for left in left_out:
            warn(f"  #{left.id} {one_line(left.text, LINE_CHARS)}")
        warn("Drop or shorten some, or raise the setting briefing.budgetChars.")


def _print_placed(placed: "Placed | Saved", as_json: bool, what: str = "is a rule for") -> None:
    if as_json:
        return print_json(placed)
    say(f"#{placed.id} {what} {one_line(placed.project or 'all projects')}: {one_line(placed.text)}")
    return warn_of_left_out(placed.left_out)


@click.group(invoke_without_command=True)
@_listing_options
@click.pass_context
def rules(context: click.Context, /, **options: Any) -> None:
    """Keep the standing instructions that open each conversation. Alone, it lists them.

    \b
    Example:
      memloft rules
    """
    if context.invoked_subcommand is None:
        context.invoke(list_rules, **options)
    elif any(options.values()):
        raise click.UsageError(f"Give the options after `{context.invoked_subcommand}`.")


@rules.command("list")
@_listing_options
def list_rules(project: str | None, every: bool, as_json: bool) -> None:
    """List the rules that hold in this folder, in the order of its briefing, and then the suggestions.

    \b
    Example:
      memloft rules list --all
    """
    if every and project:
        raise click.UsageError("Give only one of --all, --project and --global.")
    loft = open_loft()
    place = {} if every else {"project": project, "cwd": str(Path.cwd())}
    standing, suggested = loft.rules.list(**place), loft.rules.suggestions(**place)
    briefing = None if every else loft.rules.briefing(**place)
    if as_json:
        return print_json({"rules": standing, "suggestions": suggested, "briefing": briefing})
    for rule in standing:
        scope = one_line(rule.project or "all projects")
        say(f"#{rule.id}  {rule.time[:10]}  ({scope})  {_STATES[rule.state]}{one_line(rule.text)}")
    if not standing:
        warn('No rules. Add one with `memloft rules add "TEXT"`.')
    if briefing and briefing.left_out:
        warn_of_left_out(briefing.left_out)
    elif briefing and standing:
        warn(f"The briefing has room for {counted(briefing.room, 'more character')}.")
    for key in ("briefing.enabled", "recall.enabled"):
        if standing and not loft.config.get(key):
            warn(f"No conversation is given them, because {key} is false.")
    if suggested:
        say("\nSuggestions, which are not briefed (`memloft rules accept ID`, or `dismiss ID`):")
    shown = suggested if every else suggested[:SUGGESTIONS_SHOWN]
    for each in shown:
        say(
            f"#{each.id}  {each.time[:10]}  ({one_line(each.project or 'all projects')})  {one_line(each.text)}"
        )
    if len(shown) < len(suggested):
        warn(f"--all shows {len(suggested) - len(shown):,} more.")
    return None


@rules.command()
@project_options
@json_option
def briefing(project: str | None, as_json: bool) -> None:
    """Print what would open a conversation in this folder, even while briefings are off.

    \b
    Example:
      memloft rules briefing --project shop
    """
    found = open_loft().rules.briefing(project=project, cwd=str(Path.cwd()))
    if as_json:
        return print_json(found)
    return say(found.text) if found.text else warn("The briefing is empty.")


@rules.command()
@click.argument("text", nargs=-1, required=True)
@project_options
@json_option
def add(text: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Add a rule for this folder's project. Outside a repository it holds for all.

    \b
    Example:
      memloft rules add "Run the linter before each commit"
    """
    loft, here = open_loft(), str(Path.cwd())
    added = loft.rules.add(" ".join(text), project=project, cwd=here)
    _print_placed(added, as_json)
    others = [rule for rule in loft.rules.list(project=project, cwd=here) if rule.id != added.id]
    if others and not as_json:
        warn("It replaces no older rule. If one of these no longer holds, run `memloft rules drop ID`:")
        for rule in others[:OLDER_RULES_SHOWN]:
            warn(f"  #{rule.id} {one_line(rule.text, LINE_CHARS)}")
        if (more := len(others) - OLDER_RULES_SHOWN) > 0:
            warn(f"  and {more:,} more, which `memloft rules` lists")


@rules.command()
@click.argument("id")
@json_option
def drop(id: str, as_json: bool) -> None:
    """Withdraw a rule. Its text stays as a blocked memory, which only a search finds.

    \b
    Example:
      memloft rules drop 3fa9
    """
    dropped = open_loft().rules.drop(id)
    if as_json:
        return print_json(dropped)
    say(f"Dropped #{dropped.id}: {one_line(dropped.text)}")
    for turn in dropped.turns:
        say(f"Blocked the turn that gave it, #{turn.id}: {one_line(turn.text, LINE_CHARS)}")
    say("Its text stays as a blocked memory, which is never recalled or suggested.")
    return say(
        f"`memloft rules accept {dropped.id}` brings it back, and `memloft forget {dropped.id}` erases it."
    )


@rules.command()
@click.argument("id")
@project_options
@json_option
def move(id: str, project: str | None, as_json: bool) -> None:
    """Make a rule hold for another project, or for all.

    \b
    Example:
      memloft rules move 3fa9 --global
    """
    if project is None:
        raise click.UsageError("Give --global or --project NAME; `--project .` is this folder's.")
    _print_placed(open_loft().rules.move(id, project), as_json)


@rules.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@json_option
def reorder(ids: tuple[str, ...], as_json: bool) -> None:
    """Put these rules first in the briefing, in this order.

    \b
    Example:
      memloft rules reorder 3fa9 81c0
    """
    _print_placed(open_loft().rules.reorder(ids), as_json, "now comes first for")


@rules.command()
@click.argument("id")
@click.argument("text", required=False)
@project_options
@json_option
def accept(id: str, text: str | None, project: str | None, as_json: bool) -> None:
    """Make a rule of a suggestion or another memory, as it is or worded as TEXT.

    \b
    Example:
      memloft rules accept 3fa9 --global
    """
    _print_placed(open_loft().rules.accept(id, text=text, project=project), as_json)


@rules.command()
@click.argument("id")
@json_option
def dismiss(id: str, as_json: bool) -> None:
    """Stop suggesting a memory as a rule. It stays an ordinary memory.

    \b
    Example:
      memloft rules dismiss 3fa9
    """
    dismissed = open_loft().rules.dismiss(id)
    return (
        print_json(dismissed)
        if as_json
        else say(f"#{dismissed.id} is suggested no more, and stays a memory.")
    )
