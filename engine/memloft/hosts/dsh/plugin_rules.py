"""The roles and exclusions in DSH's own configuration, which a terminal's settings know nothing of."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from memloft.errors import InputError

# dsh-memory-search's session map says who spoke before memloft was installed.
_ROWS = ("memloft", "memory-search")
_KEYS = ("sessionMap", "ownerIds", "memory.capture", "memory.excludeProjects")


class _Loader(yaml.SafeLoader):
    """DSH's own tags, such as `!!js`, are read as their text."""


_Loader.add_multi_constructor(
    "", lambda _loader, _tag, node: str(node.value) if node.id == "scalar" else None
)


def plugin_rules(dsh_homes: Iterable[Path]) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each file that states some, with its values under dotted keys."""
    for home in dsh_homes:
        for path in sorted([*home.glob("cordis.patch.yml"), *home.glob("profiles/*/cordis.patch.yml")]):
            for config in _configs(_loaded(path)):
                memory = config.get("memory")
                nested = (
                    {f"memory.{key}": value for key, value in memory.items()}
                    if isinstance(memory, dict)
                    else {}
                )
                if rules := {
                    key: value
                    for key, value in (config | nested).items()
                    if key in _KEYS and value is not None
                }:
                    yield path, rules


def _loaded(path: Path) -> object:
    try:
        return yaml.load(path.read_bytes(), _Loader)
    except (OSError, ValueError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"Cannot read {path}, which may say what is never captured: {error}") from error


def _configs(patch: object) -> Iterator[dict[str, Any]]:
    entries = [entry for entry in patch if isinstance(entry, dict)] if isinstance(patch, list) else []
    inserted = [row for entry in entries if isinstance(entry.get("insert"), list) for row in entry["insert"]]
    for row in entries + inserted:
        if isinstance(row, dict) and row.get("id") in _ROWS and isinstance(row.get("config"), dict):
            yield row["config"]
