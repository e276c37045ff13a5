"""Change an agent's JSON or TOML file, and leave the rest of it as its owner wrote it."""

import difflib
import json
import re
import shutil
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from memloft.errors import InputError
from memloft.messages import say
from memloft.store.files import draft_at, move

Table = MutableMapping[str, Any]
_BYTE_ORDER_MARK = "\ufeff"


class ConfigFile:
    def __init__(self, path: Path) -> None:
        """A missing or empty file has no settings. One that cannot be parsed is refused."""
        self.path = path
        self._is_toml = path.suffix == ".toml"
        try:
            self._saved = path.read_bytes().decode() if path.exists() else ""
            self._before = self._saved.removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n")
            self.settings: Table = self._parsed()
        except (ValueError, RecursionError) as error:
            kind = "TOML" if self._is_toml else say("agents.plain_json")
            raise InputError(say("agents.cannot_parse", path=path, kind=kind, cause=error)) from error
        self.require(self.settings, MutableMapping, say("agents.whole_file"))

    def _parsed(self) -> Any:
        return (
            tomllib.loads(self._before)
            if self._is_toml
            else json.loads(self._before if self._before.strip() else "{}")
        )

    def require(self, value: Any, kind: type, name: str) -> Any:
        if not isinstance(value, kind):
            raise InputError(say("agents.unexpected_shape", path=self.path, name=name))
        return value

    def table(self, name: str) -> Table:
        """A missing one is not added."""
        table: Table = self.require(self.settings.get(name, {}), MutableMapping, name)
        return table

    @property
    def has_changed(self) -> bool:
        return bool(self.settings != self._parsed())

    def _after(self) -> str:
        if self._is_toml:
            text = self._as_toml()
        else:
            indent = re.search(r"^[ \t]+", self._before, re.MULTILINE)
            text = json.dumps(self.settings, ensure_ascii=False, indent=indent[0] if indent else 2)
        ending = self._before[len(self._before.rstrip("\n")) :] if self._before.strip() else "\n"
        # Half a surrogate pair, which JavaScript writes, goes back as the escape that it was.
        return (text.rstrip("\n") + ending).encode(errors="backslashreplace").decode()

    def _as_toml(self) -> str:
        """Among dotted keys, tomlkit's new [table] would take in the keys below it. An inline one does not."""
        import tomlkit

        def update(table: Table, wanted: Table, inline: bool) -> None:
            for key in table.keys() - wanted.keys():
                del table[key]
            for key, value in wanted.items():
                if isinstance(value, dict) and key not in table and inline:
                    table[key] = tomlkit.inline_table()
                if isinstance(value, dict) and key in table:
                    update(table[key], value, inline)
                elif table.get(key) != value:
                    table[key] = value

        for inline in (False, True):
            with suppress(ValueError):
                document = tomlkit.parse(self._before)
                update(document, self.settings, inline)
                text: str = tomlkit.dumps(document)
                if tomllib.loads(text) == self.settings:
                    return text
        raise InputError(say("agents.cannot_edit", path=self.path))

    def diff(self) -> str:
        """Without the neighbouring lines, which may hold credentials."""
        before, after, name = self._before.splitlines(), self._after().splitlines(), str(self.path)
        return "\n".join(difflib.unified_diff(before, after, name, name, n=0, lineterm=""))

    def save(self) -> None:
        text = self._after().replace("\n", "\r\n" if "\r\n" in self._saved else "\n")
        mark = _BYTE_ORDER_MARK if self._saved.startswith(_BYTE_ORDER_MARK) else ""
        real = self.path.resolve()  # a link into someone's dotfiles stays a link
        real.parent.mkdir(parents=True, exist_ok=True)
        with draft_at(real.with_name(f".{real.name}.memloft")) as draft:
            draft.write_bytes((mark + text).encode())
            if real.exists():
                shutil.copymode(real, draft)
            move(draft, real)
