"""The `memloft` command. Each subcommand opens the store, calls the library and prints."""

import click

from memloft.doors.cli import (
    agents,
    evaluate,
    health,
    memories,
    notes,
    plugin,
    read,
    rules,
    safety,
    search,
    servers,
    settings,
    sql,
    timeline,
    transfer,
)
from memloft.doors.cli.root import home_option, main

__all__ = ["main"]

# In the order that the help lists them.
_COMMANDS: tuple[click.Command, ...] = (
    search.search, read.read, read.links, notes.notes, notes.sync, notes.watch,
    memories.save, memories.list_memories, memories.show, memories.edit, memories.revert,
    rules.rules, timeline.timeline,
    memories.pin, memories.block, memories.feedback, memories.forget, memories.clear,
    servers.panel, settings.model, health.status, settings.config, sql.sql, evaluate.evaluate,
    safety.backup, safety.restore, health.doctor, health.compact, safety.key,
    transfer.export, transfer.import_, transfer.backfill, plugin.plugin,
    agents.connect, agents.hook, servers.mcp, servers.serve,
)  # fmt: skip


def _prepared(command: click.Command) -> click.Command:
    """A list of commands gives each one's whole first sentence, which click would cut at the line's end."""
    command.short_help = command.get_short_help_str(limit=200)
    return home_option(command)


for command in _COMMANDS:
    main.add_command(_prepared(command))
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _prepared(subcommand)
