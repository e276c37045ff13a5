"""What a search or a list is narrowed to, and how a query's `tag:` and `path:` add to it."""

import calendar
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from typing import Literal, Self, TypedDict, Unpack, get_args

from memloft.errors import InputError
from memloft.messages import say
from memloft.text.identity import accepted

Kind = Literal["note", "memory", "saved", "captured"]

MOST_VALUES = 50
MAX_VALUE_CHARS = 4096
# Outside these years some systems cannot convert to local time.
_EARLIEST, _LATEST = datetime(1971, 1, 1), datetime(2999, 12, 31)
_YEAR_OR_MONTH = re.compile(r"([0-9]{4})(?:-([0-9]{2}))?")
# A phrase in quotes is matched as well, so that an operator inside it stays text.
_OPERATOR = re.compile(r'(?<!\S)(tag|path)[:：](?:["“]([^"“”]++)["”]|([^\s"“”]++))|["“][^"“”]*+["”]')


class Filters(TypedDict, total=False):
    """The keyword arguments that narrow a search. Each one that is given must hold."""

    folder: str | None
    tag: str | Iterable[str] | None
    project: str | None
    kind: Kind | None
    since: str | date | None
    until: str | date | None
    without: str | Iterable[str] | None


@dataclass(frozen=True)
class Filter:
    tags: tuple[str, ...] = ()
    project: str | None = None
    kind: Kind | None = None
    since: datetime | None = None
    until: datetime | None = None
    """Both are in local time, and inside the span."""
    without: tuple[str, ...] = ()
    # Only a note can meet these.
    folder: str | None = None
    paths: tuple[str, ...] = ()
    # Only a memory can meet these.
    category: str | None = None
    session: str | None = None
    pinned: bool | None = None
    blocked: bool | None = None

    @classmethod
    def of(cls, **given: Unpack[Filters]) -> Self:
        """An empty value is as none, since that is how forms and models leave a field out."""
        if unknown := sorted(given.keys() - Filters.__optional_keys__):
            raise InputError(say("filter.unknown", name=unknown[0], names=list(Filters.__annotations__)))
        if (kind := given.get("kind") or None) not in (None, *get_args(Kind)):
            raise InputError(say("filter.bad_kind", kind=kind))
        since, until = _moment(given.get("since"), time.min), _moment(given.get("until"), time.max)
        if since and until and since > until:
            raise InputError(say("filter.backwards", since=str(given["since"]), until=str(given["until"])))
        return cls(
            tags=_tags(_values(given.get("tag"))),
            project=_text(given.get("project")) or None,
            kind=kind,
            since=since,
            until=until,
            without=_values(given.get("without")),
            folder=_text(given.get("folder")) or None,
        )

    @property
    def admits_notes(self) -> bool:
        of_memories = (self.category, self.session, self.pinned, self.blocked)
        return self.kind in (None, "note") and all(value is None for value in of_memories)

    @property
    def admits_memories(self) -> bool:
        return self.kind != "note" and not (self.folder or self.paths)

    @property
    def selects(self) -> bool:
        """Whether it names something that can be listed without any words to search for."""
        return replace(self, kind=None, without=()) != EVERYTHING


EVERYTHING = Filter()


def with_operators(query: str, narrowed: Filter) -> tuple[str, Filter]:
    """The query less its `tag:` and `path:`, and the filter with them. It is never used on a prompt."""
    found: dict[str, list[str]] = {"tag": [], "path": []}

    def take(match: re.Match[str]) -> str:
        if not match[1] or len(found[match[1]]) == MOST_VALUES:
            return match[0]
        found[match[1]].append((match[2] or match[3])[:MAX_VALUE_CHARS])
        return ""

    rest = _OPERATOR.sub(take, query)
    if rest == query:
        return query, narrowed
    tags, paths = (*narrowed.tags, *_tags(found["tag"])), (*narrowed.paths, *found["path"])
    return rest.strip(), replace(narrowed, tags=tags, paths=paths)


def seconds_at(moment: datetime) -> float:
    return min(max(moment, _EARLIEST), _LATEST).timestamp()


def _text(value: object) -> str:
    return accepted("" if value is None else str(value), say("filter.value"), MAX_VALUE_CHARS).strip()


def _values(given: str | Iterable[str] | None) -> tuple[str, ...]:
    texts = map(_text, [given] if isinstance(given, str) else given or ())
    values = dict.fromkeys(
        filter(None, (part.strip() for text in texts for part in re.split("[,，、]", text)))
    )
    if len(values) > MOST_VALUES:
        raise InputError(say("filter.too_many", most=MOST_VALUES))
    return tuple(values)


def _tags(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name.lstrip("#").rstrip("/,，") or name for name in names)


def _moment(given: str | date | None, edge: time) -> datetime | None:
    """A year, a month or a day stands for its first or its last moment."""
    if not (text := _text(given).upper()):
        return None
    with suppress(ValueError):
        return datetime.combine(_day(text, is_last=edge == time.max), edge)
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(say("filter.bad_date", date=str(given))) from error


def _day(text: str, *, is_last: bool) -> date:
    if not (span := _YEAR_OR_MONTH.fullmatch(text)):
        return date.fromisoformat(text)
    year, month = int(span[1]), int(span[2] or (12 if is_last else 1))
    return date(year, month, calendar.monthrange(year, month)[1] if is_last else 1)
