"""Settings in layers: defaults, then what is stored, then what this process was started with."""

import builtins
import difflib
import json
import os
import reprlib
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, get_args, get_origin

import msgspec

from memloft.errors import InputError
from memloft.messages import notice, say
from memloft.settings.settings import Settings
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.files import expanded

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
    if members := [name for name in _types() if name.startswith(f"{key}.")]:
        raise InputError(say("settings.group", key=key, members=members))
    spellings = {spelling.casefold(): name for name in _types() for spelling in (name, name.split(".")[-1])}
    nearest = difflib.get_close_matches(key[:100].casefold(), spellings, n=1)
    hint = say("settings.did_you_mean", key=spellings[nearest[0]]) if nearest else say("settings.list_them")
    raise InputError(say("settings.unknown", key=key, hint=hint))


def _checked(key: str, value: object) -> Any:
    annotation = _types()[_known(key)]
    kind = get_args(annotation)[0]
    if isinstance(value, os.PathLike | str) and get_origin(kind) is tuple:
        value = [value] if value else []
    try:
        plain = msgspec.to_builtins(value, enc_hook=os.fspath)
        value = msgspec.to_builtins(msgspec.convert(plain, annotation, strict=False))
        storable(json.dumps(value, ensure_ascii=False, allow_nan=False))
    except (msgspec.ValidationError, ValueError, TypeError, RecursionError) as error:
        raise InputError(
            say("settings.bad_value", key=key, value=reprlib.repr(value), expected=_expected(annotation))
        ) from error
    if key in _PATHS:
        return full_path(value) if isinstance(value, str) else [full_path(path) for path in value if path]
    return value


def _expected(annotation: Any) -> str:
    kind, limits = get_args(annotation)[0], get_args(annotation)[-1]
    if get_origin(kind) is Literal:
        return say("settings.takes_choice", choices=get_args(kind))
    if kind in (int, float):
        start = "" if limits.ge is None else say("settings.at_least", least=limits.ge)
        end = "" if limits.le is None else say("settings.at_most", most=limits.le)
        return say("settings.takes_integer" if kind is int else "settings.takes_number", start=start, end=end)
    if get_origin(kind) is dict:
        return say("settings.takes_weights")
    if get_origin(kind) is tuple:
        is_nested = get_origin(get_args(kind)[0]) is tuple
        return say("settings.takes_lists") if is_nested else say("settings.takes_list")
    return say("settings.takes_boolean") if kind in (bool, bool | None) else say("settings.takes_text")


def storable(text: str) -> str:
    """Bytes that are not UTF-8 reach Python as surrogates, which SQLite cannot hold."""
    if "\0" in text or text.encode("utf-8", "replace").decode() != text:
        raise InputError(say("settings.invalid_text", text=text))
    return text


def full_path(path: str) -> str:
    return str(expanded(storable(path)).absolute()) if path else ""


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and any(known.startswith(f"{key}.") for known in _types()):
            yield from _flattened(value, f"{key}.")
        elif value is not None and (key, value) != ("modelPath", ""):
            yield key, value


def _settings_from(values: Mapping[str, Any]) -> Settings:
    nested: dict[str, Any] = {}
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    return msgspec.convert(nested, Settings)


def check_names(values: Mapping[str, Any]) -> None:
    for key, _ in _flattened(values):
        _known(key)


def check_overrides(values: Mapping[str, Any]) -> dict[str, Any]:
    """Nested or dotted keys, as checked values under dotted keys."""
    overrides = {key: _checked(key, value) for key, value in _flattened(values)}
    for key in _STORED_ONLY & overrides.keys():
        raise InputError(say("settings.shared", key=key))
    return overrides


def parse_value(key: str, text: str) -> Any:
    """A value as typed in a terminal: JSON, or bare text for a string or a list of one."""
    default = next(value for name, _, value in _leaves(Settings()) if name == _known(key))
    if get_args(_types()[key])[0] in (bool, bool | None):
        return {"on": True, "yes": True, "off": False, "no": False}.get(text.casefold(), text)
    if default is None or isinstance(default, str):
        return text
    try:
        return json.loads(text) if text.lstrip().startswith(("[", "{")) else text.strip()
    except (ValueError, RecursionError) as error:
        raise InputError(
            say("settings.not_json", text=text, key=key, expected=_expected(_types()[key]))
        ) from error


def _usable(stored: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    """Another version of memloft may have stored what this one does not take."""
    for key in stored.keys() & _types().keys():
        try:
            yield key, _checked(key, json.loads(stored[key]))
        except InputError as error:
            notice(say("settings.stored_ignored", cause=error))


def require_cap_holds_the_saved(db: Connection, cap: int) -> None:
    (saved,) = db.execute(
        "SELECT count(*) FROM memory_items WHERE kind = 'saved' AND replaced_by IS NULL"
    ).fetchone()
    if saved > cap:
        raise InputError(say("settings.cap_too_low", saved=saved, cap=cap))


class Layers(NamedTuple):
    stored: dict[str, str]
    shared: Settings
    """Without this process's own values: what every process agrees on."""
    own: Settings


class Config:
    """`Memloft.config`."""

    def __init__(
        self, store: Store, overrides: Mapping[str, Any], on_exclusion: Callable[[Connection, Any], None]
    ) -> None:
        self._store = store
        self._on_exclusion = on_exclusion
        self._overrides = dict(overrides)
        self._latest: Layers | None = None

    def get(self, key: str) -> Any:
        """The value in force for this process."""
        return next(setting.value for setting in self.list() if setting.key == _known(key))

    def set(self, key: str, value: object) -> None:
        """Store a value for every process. Running ones take it up without a restart."""
        encoded = json.dumps(_checked(key, value))
        with self._store.write() as db:
            if key == "memory.maxCount":
                require_cap_holds_the_saved(db, json.loads(encoded))
            elif key == "memory.excludeProjects":
                self._on_exclusion(db, json.loads(encoded))
            db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, encoded))

    def unset(self, key: str) -> None:
        """Go back to the default."""
        with self._store.write() as db:
            if key == "memory.maxCount":
                require_cap_holds_the_saved(db, Settings().memory.max_count)
            db.execute("DELETE FROM settings WHERE key = ?", (_known(key),))

    def list(self) -> builtins.list[Setting]:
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

    def _layers(self) -> Layers:
        with self._store.read() as db:
            stored = dict(db.execute("SELECT key, value FROM settings"))
        if self._latest is None or self._latest.stored != stored:
            values = dict(_usable(stored))
            self._latest = Layers(stored, _settings_from(values), _settings_from(values | self._overrides))
            _mention_what_has_no_effect(self._latest.own)
        return self._latest


def layers_of(config: Config) -> Layers:
    """A function, so that it is not among the public methods of `Memloft.config`."""
    return config._layers()


def _mention_what_has_no_effect(settings: Settings) -> None:
    if settings.db_path:
        notice(say("settings.db_path_ignored"))
    for owner in settings.owner_ids:
        if isinstance(owner, int):
            notice(say("settings.numeric_owner", owner=owner))
