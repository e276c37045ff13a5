"""The `memloft` command. Each subcommand opens the store, calls the library and prints."""

from memloft.cli import config, forgetting, memories, model, notes, search, serve, sql, status
from memloft.cli.root import main

__all__ = ["main"]

for module in (search, notes, memories, forgetting, model, status, config, sql, serve):
    for command in module.COMMANDS:
        main.add_command(command)
