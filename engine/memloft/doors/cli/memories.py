"""The commands that read, correct and forget memories."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memloft.doors.cli.output import counted, one_line, print_json, say, warn
from memloft.doors.cli.root import filter_options, json_option, open_loft
from memloft.doors.cli.rules import project_options, warn_of_left_out

if TYPE_CHECKING:
    from memloft.results import Memory, Removed

SUMMARY_CHARS = 90
_tags_option = click.option(
    "--tags", "--tag", "tags", multiple=True, metavar="A,B", help="Comma-separated tags."
)


def _done(memory: "Memory", as_json: bool, message: str) -> None:
    return print_json(memory) if as_json else say(message.format(id=f"#{memory.id}"))


@click.command()
@click.argument("text", nargs=-1, required=True)
@_tags_option
@click.option("--replaces", metavar="ID", help="The memory that this one corrects.")
@click.option("--rule", is_flag=True, help="It is a standing rule, which opens each conversation.")
@project_options
@json_option
def save(
    text: tuple[str, ...],
    tags: tuple[str, ...],
    replaces: str | None,
    rule: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Remember something. Secrets in it are masked.

    \b
    Example:
      memloft save "The staging database listens on 5433" --tags staging,postgres
    """
    saved = open_loft().save(
        " ".join(text),
        tags=tags,
        replaces=replaces,
        project=project,
        rule="project" if rule else None,
        cwd=str(Path.cwd()),
    )
    if as_json:
        return print_json(saved)
    verb = "Merged into" if saved.outcome == "merged" else "Saved"
    sort = "rule" if saved.rule == "standing" else saved.category
    say(f"{verb} #{saved.id} ({sort}, {one_line(saved.project or 'all projects')}): {one_line(saved.text)}")
    for old in saved.replaced:
        say(f"It replaces: {one_line(old.text)}\n`memloft revert {old.id}` brings that back.")
    for old in saved.may_conflict:
        warn(
            f"It may conflict with #{old.id}: {one_line(old.text)}\nIf that is now wrong, add `--replaces {old.id}`."
        )
    return warn_of_left_out(saved.left_out)


@click.command("list")
@click.argument("query", nargs=-1)
@click.option("--category", help="In either language, such as preference or 偏好.")
@click.option("--kind", type=click.Choice(["memory", "saved", "captured"], case_sensitive=False))
@filter_options
@click.option("--conversation", "session", metavar="ID")
@click.option("--pinned", is_flag=True, default=None, help="Only pinned memories.")
@click.option("--blocked", is_flag=True, default=None, help="Only blocked memories.")
@click.option("-n", "--limit", default=50, show_default=True)
@click.option("--offset", default=0, help="Skip this many.")
@json_option
def list_memories(query: tuple[str, ...], as_json: bool, **filters: Any) -> None:
    """List memories, newest first, or those that match QUERY, best first.

    Each line has the id, the date, the category, the project in brackets, and the text. A rule is marked §,
    a pinned memory ★, and one that is kept out of recall ⊘.

    \b
    Example:
      memloft list --category preference
    """
    memories = open_loft().memories.list(" ".join(query), **filters)
    if as_json:
        return print_json(memories)
    for memory in memories:
        marks = (
            "§ " * (memory.rule == "standing")
            + "★ " * memory.pinned
            + "⊘ " * (memory.blocked or memory.muted)
        )
        project = f"({one_line(memory.project)})  " if memory.project else ""
        text = one_line(memory.text, SUMMARY_CHARS)
        say(f"#{memory.id}  {memory.time[:10]}  {memory.category:<13}  {project}{marks}{text}")
    if not memories:
        is_narrowed = any(value for name, value in filters.items() if name != "limit")
        warn(
            "No memory passes the filters."
            if is_narrowed and not query
            else "No memory matches."
            if query
            else "No memories."
        )
    elif len(memories) == filters["limit"]:
        warn(f"There may be more: add --offset {filters['offset'] + len(memories)}.")
    return None


@click.command()
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show one memory with its history. The start of an id is enough.

    \b
    Example:
      memloft show 3fa9
    """
    memory = open_loft().memories.show(id)
    if as_json:
        return print_json(memory)
    others = "".join(f", then {name} {share:.0%}" for name, share in memory.runners_up.items())
    states = {
        "a standing rule": memory.rule == "standing",
        "suggested as a rule": memory.rule == "suggested",
        "pinned": memory.pinned,
        "blocked": memory.blocked,
        "not recalled after three useless": memory.muted,
    }
    facts = {
        "id": f"#{memory.id}, {memory.kind}",
        "replaced by": memory.replaced_by and f"#{memory.replaced_by}",
        "time": memory.time,
        "first said": memory.first_said != memory.time and memory.first_said,
        "changed": memory.changed != memory.time and memory.changed,
        "category": f"{memory.category} {memory.confidence:.0%}{others}",
        "because": "; ".join(memory.category_reasons),
        "tags": ", ".join(memory.tags),
        "project": memory.project or "all",
        "agent": memory.agent,
        "conversation": memory.session,
        "speaker": memory.speaker,
        "state": ", ".join(name for name, holds in states.items() if holds),
        "use": f"{counted(memory.recalls, 'recall')}, {counted(memory.merges, 'merge')}, {memory.useful} useful, "
        f"{memory.useless} useless; importance {memory.importance:.2f}",
    }
    say(f"{memory.text}\n")
    for name, value in facts.items():
        if value:
            say(f"{name:<13} {one_line(value)}")
    for origin in memory.origins[1:]:
        say(f"{'also said':<13} {origin.time[:10]} {one_line(origin.describe())}")
    for later in memory.amended_by:
        say(f"{'may amend it':<13} #{later.id} ({later.time[:10]}) {one_line(later.text)}")
    for old in memory.history:
        say(f"{'was':<13} #{old.id} ({old.time[:10]}) {one_line(old.text)}")
    return None


@click.command()
@click.argument("id")
@click.argument("text", required=False)
@_tags_option
@click.option("--category", help="One of the eight, in either language, or auto.")
@project_options
@json_option
def edit(
    id: str, text: str | None, tags: tuple[str, ...], category: str | None, project: str | None, as_json: bool
) -> None:
    """Change a memory's text, tags, category or project. The old text stays as history.

    \b
    Example:
      memloft edit 3fa9 "The staging database listens on 5434"
    """
    if text is None and not tags and category is None and project is None:
        raise click.UsageError("Give the new text, --tags, --category, --project or --global.")
    _done(
        open_loft().memories.edit(id, text=text, tags=tags or None, category=category, project=project),
        as_json,
        "Changed {id}.",
    )


@click.command()
@click.argument("id")
@json_option
def revert(id: str, as_json: bool) -> None:
    """Bring back a version from a memory's history, as listed by `show`.

    \b
    Example:
      memloft revert 81c0
    """
    _done(open_loft().memories.revert(id), as_json, "{id} is the current version again.")


@click.command()
@click.argument("id")
@click.option("--off", is_flag=True, help="Unpin it.")
@json_option
def pin(id: str, off: bool, as_json: bool) -> None:
    """Have a memory open every conversation in its project, and never be evicted.

    \b
    Example:
      memloft pin 3fa9
    """
    pinned = open_loft().memories.pin(id, not off)
    _done(pinned, as_json, "Unpinned {id}." if off else "Pinned {id}.")
    warn_of_left_out([] if as_json else pinned.left_out)


@click.command()
@click.argument("id")
@click.option("--off", is_flag=True, help="Unblock it.")
@json_option
def block(id: str, off: bool, as_json: bool) -> None:
    """Keep a memory out of automatic recall.

    \b
    Example:
      memloft block 3fa9
    """
    _done(open_loft().memories.block(id, not off), as_json, "Unblocked {id}." if off else "Blocked {id}.")


@click.command()
@click.argument("id")
@click.argument("verdict", type=click.Choice(["useful", "useless"], case_sensitive=False))
@json_option
def feedback(id: str, verdict: Any, as_json: bool) -> None:
    """Say whether a memory helped. Three useless in a row stop its recall.

    \b
    Example:
      memloft feedback 3fa9 useful
    """
    memory = open_loft().memories.feedback(id, verdict)
    _done(memory, as_json, f"Marked {{id}} {verdict}." + " It is no longer recalled." * memory.muted)


def _print_removed(verb: str, removed: "Removed", as_json: bool) -> None:
    if as_json:
        return print_json(removed)
    say(f"{verb} {counted(removed.count, 'memory', 'memories')}.")
    for gone in removed.removed:
        say(f"  #{gone.id} {one_line(gone.text, SUMMARY_CHARS)}")
    for kept in removed.kept:
        say(kept.describe())
    if removed.backup:
        say(f"A backup of them was kept. To undo this: memloft restore {removed.backup.name}")
        say("To delete the backups too: memloft clear --everywhere")
    for copy in removed.not_reached:
        say(copy.describe())
    return None


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--conversation", metavar="ID", help="Forget everything from this conversation.")
@click.option("--project", metavar="NAME", help="Forget everything from this project, by name or folder.")
@click.option("--dry-run", is_flag=True, help="Show what would go, and change nothing.")
@json_option
def forget(
    ids: tuple[str, ...], conversation: str | None, project: str | None, dry_run: bool, as_json: bool
) -> None:
    """Remove memories with their history, from the store and its backups.

    It cannot be undone. Other turns lose only the sentence that says the same. What was also said in
    another conversation or project stays, and is named.

    \b
    Example:
      memloft forget 3fa9 81c0 --dry-run
    """
    if [ids or None, conversation, project].count(None) != 2:
        raise click.UsageError("Give one of: ids, --conversation and --project.")
    loft = open_loft()
    if ids:
        forgotten = loft.forget(ids, dry_run=dry_run)
        return print_json(forgotten) if as_json else say(forgotten.describe())
    if conversation is not None:
        removed = loft.memories.forget_conversation(conversation, dry_run=dry_run)
    else:
        removed = loft.memories.forget_project(project or "", dry_run=dry_run)
    return _print_removed("Would forget" if dry_run else "Forgot", removed, as_json)


@click.command()
@click.option("--everywhere", is_flag=True, help="Also delete every backup. This cannot be undone.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_option
def clear(everywhere: bool, yes: bool, as_json: bool) -> None:
    """Remove every memory, after taking a backup. Notes stay indexed.

    \b
    Example:
      memloft clear --yes
    """
    if not yes:
        question = "Remove every memory and every backup, for good?" if everywhere else "Remove every memory?"
        click.confirm(question, abort=True, err=True)
    _print_removed(
        "Deleted the backups and removed" if everywhere else "Removed",
        open_loft().memories.clear(everywhere=everywhere),
        as_json,
    )
