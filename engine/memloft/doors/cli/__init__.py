"""The `memloft` command. Each subcommand opens the store, calls the library and prints."""

from importlib import import_module

from memloft.doors.cli.root import main

__all__ = ["main"]

# In the order that the help lists them.
_MODULES = (
    "search", "notes", "memories", "forgetting", "panel", "model", "status", "config", "sql", "evaluate",
    "backups", "doctor", "keys", "transfer", "plugin", "mcp", "serve",
)  # fmt: skip

for name in _MODULES:
    for command in import_module(f"memloft.doors.cli.{name}").COMMANDS:
        main.add_command(command)
