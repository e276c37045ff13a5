"""Settings in layers: defaults, then what is stored, then what this process was started with."""

import difflib
import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from memloft.errors import InputError
from memloft.notices import notice
from memloft.store.database import Store
from memloft.store.settings import Settings

# Processes share chunks, so they must agree on how notes are cut.
_STORED_ONLY = {"chunk.maxChars"}
_PATHS = {"roots", "modelPath", "sessionMap"}


class Setting(msgspec.Struct, frozen=True):
    key: str
    value: Any
    source: Literal["default", "stored", "process"]
    description: str


def _leaves(section: msgspec.Struct, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    for field in msgspec.structs.fields(section):
        value = getattr(section, field.name)
        if isinstance(value, msgspec.Struct):
            yield from _leaves(value, f"{prefix}{field.encode_name}.")
        else:
            yield prefix + field.encode_name, field.type, value


@cache
def _types() -> dict[str, Any]:
    return {key: annotation for key, annotation, _ in _leaves(Settings())}


def _known(key: str) -> str:
    if key in _types():
        return key
    spellings = {spelling.casefold(): name for name in _types() for spelling in (name, name.split(".")[-1])}
    nearest = difflib.get_close_matches(key.casefold(), spellings, n=1)
    hint = f"Did you mean {spellings[nearest[0]]}?" if nearest else "`memloft config list` shows them all."
    raise InputError(f"There is no setting {key!r}. {hint}")


def _checked(key: str, value: object) -> Any:
    try:
        value = msgspec.convert(value, _types()[_known(key)], strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{key} cannot be {value!r}: {error}.") from error
    if key in _PATHS:
        value = _absolute(value) if isinstance(value, str) else [_absolute(path) for path in value if path]
    return msgspec.to_builtins(value)


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute()) if path else ""


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and any(known.startswith(f"{key}.") for known in _types()):
            yield from _flattened(value, f"{key}.")
        elif value is not None and (key, value) != ("modelPath", ""):
            yield key, _checked(key, value)


def _settings_from(values: Mapping[str, Any]) -> Settings:
    nested: dict[str, Any] = {}
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    return msgspec.convert(nested, Settings)


def check_overrides(values: Mapping[str, Any]) -> dict[str, Any]:
    """Nested or dotted keys, as checked values under dotted keys."""
    overrides = dict(_flattened(values))
    for key in _STORED_ONLY & overrides.keys():
        raise InputError(f"{key} is shared by every process. Set it with `memloft config set {key} VALUE`.")
    return overrides


def parse_value(key: str, text: str) -> Any:
    """A value as typed in a terminal: JSON, or bare text for a string or a list of one."""
    default = next(value for name, _, value in _leaves(Settings()) if name == _known(key))
    if default is None or isinstance(default, str):
        return text
    if isinstance(default, bool):
        return {"on": True, "yes": True, "off": False, "no": False}.get(text.casefold(), text)
    if isinstance(default, tuple) and not text.lstrip().startswith("["):
        return [text] if text else []
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{key} takes JSON such as {json.dumps(default)}, not {text!r}.") from error


class Config:
    def __init__(self, store: Store, overrides: Mapping[str, Any]) -> None:
        self._store = store
        self._overrides = dict(overrides)
        self._latest: tuple[dict[str, str], Settings, Settings] | None = None

    def get(self, key: str) -> Any:
        """The value in force for this process."""
        return next(setting.value for setting in self.list() if setting.key == _known(key))

    def set(self, key: str, value: object) -> None:
        """Store a value for every process. Running ones take it up without a restart."""
        encoded = json.dumps(_checked(key, value))
        with self._store.write() as db:
            db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, encoded))

    def unset(self, key: str) -> None:
        """Go back to the default."""
        with self._store.write() as db:
            db.execute("DELETE FROM settings WHERE key = ?", (_known(key),))

    def list(self) -> list[Setting]:
        stored, _, settings = self._layers()
        return [
            Setting(
                key,
                json.loads(msgspec.json.encode(value)),
                "process" if key in self._overrides else "stored" if key in stored else "default",
                get_args(annotation)[-1].description,
            )
            for key, annotation, value in _leaves(settings)
        ]

    def _layers(self) -> tuple[dict[str, str], Settings, Settings]:
        with self._store.read() as db:
            stored = dict(db.execute("SELECT key, value FROM settings"))
        if self._latest is None or self._latest[0] != stored:
            values = {key: json.loads(value) for key, value in stored.items()}
            self._latest = stored, _settings_from(values), _settings_from(values | self._overrides)
            _mention_what_has_no_effect(self._latest[2])
        return self._latest


def current_settings(config: Config) -> Settings:
    return config._layers()[2]


def shared_settings(config: Config) -> Settings:
    """Without this process's own values: what every process agrees on."""
    return config._layers()[1]


def _mention_what_has_no_effect(settings: Settings) -> None:
    if settings.db_path:
        notice("dbPath is ignored: memloft keeps one store for everything. Set `home` to move it.")
    for owner in settings.owner_ids:
        if isinstance(owner, int):
            notice(f'ownerIds holds the number {owner}, which never matches. Write it as "{owner}".')
