"""Reasons, notices and errors. Each has a code and arguments, and is worded in en.toml and zh.toml."""

import json
import logging
import tomllib
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, Literal

Language = Literal["en", "zh"]
_LONGEST_ARGUMENT = 1000  # An error may quote input of any size.

log = logging.getLogger("memloft")
_noticed: set[str] = set()


class Message(StrEnum):
    """A string that can be worded again in another language. `say` makes one.

    Users encode results with msgspec, which takes no subclass of `str` but an enum. So this is an enum without
    fixed members, whose instances are made as they are needed, like the combinations of an `enum.Flag`.
    """

    code: str
    arguments: dict[str, Any]

    __repr__ = str.__repr__

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return from_data, (to_data(self),)

    def given(self, **arguments: object) -> str:
        """The same message with some of its arguments replaced."""
        return say(self.code, **self.arguments | arguments)


class _Listed(list[object]):
    """A list in a wording is joined by its format, as in `{steps: }`, or else by commas."""

    def __format__(self, separator: str) -> str:
        return (separator or ", ").join(map(str, self))


@cache
def _section(language: Language, name: str) -> dict[str, str]:
    # Parsing a whole table would slow the start of every command.
    table = Path(__file__).with_name(f"{language}.toml").read_text("utf-8")
    return tomllib.loads(table.partition(f"\n[{name}]\n")[2].partition("\n[")[0])


def _message(code: str, arguments: dict[str, Any], language: Language) -> Message:
    section, _, name = code.partition(".")
    values = {key: worded(value, language) for key, value in arguments.items()}
    text = _section(language, section)[name].format_map(values)
    message = str.__new__(Message, text)
    vars(message).update(_value_=text, code=code, arguments=arguments)
    return message


@cache
def _plain(code: str) -> Message:
    return _message(code, {}, "en")


def _argument(value: object) -> object:
    if isinstance(value, BaseException):
        return message_of(value)
    if isinstance(value, list | tuple):
        return [_argument(each) for each in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def say(code: str, /, **arguments: object) -> str:
    """An argument may be a message, an error or a list. Anything but those and numbers is kept as text."""
    if not arguments:
        return _plain(code)
    return _message(code, {name: _argument(value) for name, value in arguments.items()}, "en")


def worded(value: Any, language: Language) -> Any:
    """A message, or a list of them, in the language. Other text, such as the user's own, stays as it is."""
    if isinstance(value, list):
        return _Listed(worded(each, language) for each in value)
    return _message(value.code, value.arguments, language) if isinstance(value, Message) else value


def message_of(error: BaseException) -> str:
    """Like `str(error)`, but a message keeps its code."""
    return error.args[0] if error.args and isinstance(error.args[0], Message) else str(error)


def to_data(value: Any) -> Any:
    """For JSON. The English goes along, for SQL and for a version of memloft that lacks the code."""
    if isinstance(value, Message):
        arguments = {name: to_data(each) for name, each in value.arguments.items()}
        return {"code": value.code, "arguments": arguments, "text": str(value)}
    if isinstance(value, str):
        return value[:_LONGEST_ARGUMENT]
    return [to_data(each) for each in value] if isinstance(value, list | tuple) else value


def from_data(value: Any) -> Any:
    """Reverses `to_data`. Plain text, which is what format 1 stored, stays as it is."""
    if isinstance(value, dict):
        try:
            return say(value["code"], **{name: from_data(each) for name, each in value["arguments"].items()})
        except KeyError:
            return value["text"]
    return [from_data(each) for each in value] if isinstance(value, list) else value


def to_stored(reason: str | None) -> str | None:
    """For a column that holds one reason, or none."""
    return json.dumps(to_data(reason)) if isinstance(reason, Message) else reason


def from_stored(stored: str | None) -> Any:
    return from_data(json.loads(stored)) if stored and stored.startswith("{") else stored


def notice(message: str) -> None:
    """Tell the `memloft` logger, once in this process, of something that is not a failure."""
    if message not in _noticed:
        _noticed.add(message)
        log.warning("%s", message)
