"""The properties at the top of a note, as people write them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import yaml

from memloft.notes.stated_level import is_level_key, level_of_value, restriction_in
from memloft.notes.structure import Property
from memloft.settings.levels import Level

# Past any of these the YAML is refused, and its lines are read like broken front matter.
MAX_YAML_CHARS = 65_536
MAX_YAML_DEPTH = 20
MAX_YAML_VALUES = 10_000
# Names are indexed with every chunk of the note.
MAX_NAMES = 100
MAX_NAME_CHARS = 200

# The base loader keeps every value as written: `title: 1.10` and `tags: [no]` stay text.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = re.compile(r"[\s\ufeff]*+(?:-{3,}+|\+{3})[^\S\n]*+\n")
_CLOSING = re.compile(r"^(?:-{3,}+|\.{3}|\+{3})[^\S\n]*+$", re.MULTILINE)
_KEY_LINE = re.compile(r"[\"']?(\w[\w .-]{0,60}?)[\"']?[ \t]{0,8}[:：=](.*)")
_NAME_KEYS = {
    **dict.fromkeys(("title", "标题", "標題"), "title"),
    **dict.fromkeys(("aliases", "alias", "别名", "別名"), "aliases"),
    **dict.fromkeys(("tags", "tag", "标签", "標籤"), "tags"),
}
_SEPARATORS = {"aliases": re.compile("[,，、]"), "tags": re.compile(r"[,，、;；\s]")}
_LISTED_TAG_SEPARATOR = re.compile(r"[,，、]|\s#")
_INLINE_NAME = re.compile(r"#?\[\[[^\[\]]++\]\]|#[^\s,，]++|[^\s,，](?>(?:(?! #)[^,，])*)")
# How a note is shown, and what plugins and exports record about it.
_DISPLAY_KEY = re.compile(
    r"css ?class(?:es)?|layout|template|permalink|slug|u?u?id|banner.*|cover|icon|.*-plugin"
    r"|(?:sr|dg|excalidraw)-.*|sidebar_.*|redirect_.*|(?:lat|long|alt)itude"
)
_DATE_KEY = re.compile(r"(?:date[ _-]?)?(?:created|modified|updated)?|lastmod")
_NO_VALUE = frozenset(("", "~", "null"))
_WORD = re.compile(r"\b(?!(?:true|false|yes|no|null)\b)[^\W_]", re.IGNORECASE)


@dataclass(frozen=True)
class FrontMatter:
    body: str
    """The note with its front matter blanked, so that lines keep their numbers."""
    other_text: str = ""
    """The lines of properties worth searching, such as a summary, likewise in their places."""
    title: str = ""
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    level: Level | None = None
    properties: tuple[Property, ...] = ()
    """One for each value of a list."""


@dataclass(frozen=True)
class _Property:
    key: str
    values: list[str]
    is_list: bool
    lines: range


def read_front_matter(text: str) -> FrontMatter:
    opening = _OPENING.match(text)
    if not opening:
        # The opening line may be mistyped or missing, or a title may stand above it.
        return FrontMatter(text, level=restriction_in(_first_paragraph(text)))
    closing = _CLOSING.search(text, opening.end())
    source = text[opening.end() : closing.start() if closing else len(text)]
    # A template applied twice leaves a second block.
    second = _OPENING.match(text, closing.end()) if closing else None
    restriction = restriction_in(source + (_first_paragraph(text[second.end() :]) if second else ""))
    if not closing:
        # Nothing says where it ends, so all of it stays in the body.
        return _front_matter(text, "", _salvaged(_first_paragraph(source)), [restriction])

    lines = source.split("\n")
    body = "\n" * text.count("\n", 0, closing.end()) + text[closing.end() :]
    margin = "\n" * opening[0].count("\n")
    mapping = _mapping(source)
    if mapping is None:
        salvaged = _salvaged(source[:MAX_YAML_CHARS])
        if not salvaged:  # ordinary text between two rules
            return FrontMatter(text, level=restriction)
        return _front_matter(body, margin + source, salvaged, [restriction], len(margin))

    properties = [_property(key, value, lines) for key, value in mapping.value]
    for unsearched in (entry for entry in properties if not _is_worth_searching(entry)):
        for number in unsearched.lines:
            lines[number] = ""
    levels = [restriction, *_stated_levels(mapping)]
    return _front_matter(body, margin + "\n".join(lines), properties, levels, len(margin))


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    """In order, each in its first spelling, within the limits."""
    first: dict[str, str] = {}
    for name in names:
        if name := " ".join(name.split())[:MAX_NAME_CHARS]:
            first.setdefault(name.casefold(), name)
        if len(first) == MAX_NAMES:
            break
    return tuple(first.values())


def _first_paragraph(text: str) -> str:
    return text.lstrip()[:MAX_YAML_CHARS].partition("\n\n")[0]


def _front_matter(
    body: str, other_text: str, properties: list[_Property], levels: list[Level | None], lines_above: int = 1
) -> FrontMatter:
    def names(kind: str) -> tuple[str, ...]:
        chosen = (entry for entry in properties if _NAME_KEYS.get(entry.key) == kind)
        return distinct_names(name for entry in chosen for name in _names(entry, kind))

    level = max((level for level in levels if level is not None), default=None)
    rows = tuple(
        Property(lines_above + entry.lines.start + 1, entry.key, value)
        for entry in properties
        for value in entry.values
        if value
    )
    return FrontMatter(
        body, other_text, next(iter(names("title")), ""), names("aliases"), names("tags"), level, rows
    )


def names_among(properties: Iterable[Property], kind: str) -> Iterator[str]:
    """The title, aliases or tags among properties that stand in the text, as Logseq's and Notion's do."""
    for entry in properties:
        if _NAME_KEYS.get(entry.key) == kind:
            values = [entry.value] if kind == "title" else _INLINE_NAME.findall(entry.value)
            yield from (value.strip().lstrip("#").removeprefix("[[").removesuffix("]]") for value in values)


def _names(entry: _Property, kind: str) -> Iterator[str]:
    for value in entry.values:
        if kind == "title" or (kind == "aliases" and entry.is_list):
            yield value
        elif kind == "aliases":
            yield from _SEPARATORS[kind].split(value)
        else:
            # "machine learning, ai" is two tags; "work urgent" is two as well.
            has_phrases = entry.is_list or re.search("[,，、]", value)
            separator = _LISTED_TAG_SEPARATOR if has_phrases else _SEPARATORS[kind]
            yield from (tag.strip().lstrip("#") for tag in separator.split(value))


def _mapping(source: str) -> yaml.MappingNode | None:
    """None when the YAML is broken, is past a limit, or is not a set of properties."""
    # YAML also breaks lines at these three, which would put its line numbers out of step with ours.
    source = re.sub("[\x85\u2028\u2029]", " ", source).replace("\xa0", " ")
    try:
        node = yaml.compose(source, _LOADER) if _is_within_limits(source) else None
    except (yaml.YAMLError, UnicodeError):
        return None
    return node if isinstance(node, yaml.MappingNode) else None


def _is_within_limits(source: str) -> bool:
    """Measure the document as if its aliases were expanded, without building it."""
    if len(source) > MAX_YAML_CHARS:
        return False
    values = chars = 0
    anchored: dict[str | None, tuple[int, int]] = {}
    unclosed: list[tuple[str | None, int, int]] = []
    for event in yaml.parse(source, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, values, chars))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, chars_before = unclosed.pop()
            anchored[anchor] = (values - values_before, chars - chars_before)
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = (1, len(event.value))
            values, chars = values + 1, chars + len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:  # unknown, or inside itself
                return False
            values, chars = values + anchored[event.anchor][0], chars + anchored[event.anchor][1]
        if len(unclosed) > MAX_YAML_DEPTH or values > MAX_YAML_VALUES or chars > MAX_YAML_CHARS:
            return False
    return True


def _scalars(node: yaml.Node) -> list[str]:
    found: list[str] = []
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.ScalarNode):
            if node.style or node.value.casefold() not in _NO_VALUE:
                found.append(node.value)
        elif isinstance(node, yaml.MappingNode):
            waiting += [part for pair in reversed(node.value) for part in reversed(pair)]
        else:
            waiting += reversed(node.value)
    return found


def _key(node: yaml.Node) -> str:
    return " ".join(_scalars(node)).strip().casefold()


def _property(key: yaml.Node, value: yaml.Node, lines: list[str]) -> _Property:
    first = key.start_mark.line
    end = value.end_mark
    # A block ends where the next key begins.
    last = end.line if lines[end.line][: end.column].strip() else end.line - 1
    numbers = range(first, max(first, last) + 1)
    values = _scalars(value)
    if _NAME_KEYS.get(_key(key)) == "tags" and not values:
        # To YAML, `tags: #work` is a comment.
        values = re.findall(r"#(\w[\w/-]*)", "\n".join(lines[first : numbers.stop]))
    return _Property(_key(key), values, isinstance(value, yaml.SequenceNode), numbers)


def _stated_levels(mapping: yaml.MappingNode) -> Iterator[Level | None]:
    """A nested key can restrict a note, but only a key of the note's own can publish it."""
    waiting: list[tuple[yaml.Node, bool]] = [(mapping, True)]
    while waiting:
        node, is_top = waiting.pop()
        if isinstance(node, yaml.SequenceNode):
            waiting += ((item, False) for item in node.value)
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if is_level_key(_key(key)):
                    level = level_of_value(_key(key), " ".join(_scalars(value)))
                    yield level if is_top or level != Level.PUBLIC else None
                else:
                    waiting.append((value, False))


def _is_worth_searching(entry: _Property) -> bool:
    """Names are indexed as names. Time stamps, switches and display settings would only add noise."""
    if entry.key in _NAME_KEYS or _DISPLAY_KEY.fullmatch(entry.key) or _DATE_KEY.fullmatch(entry.key):
        return False
    value = " ".join(entry.values)
    if is_level_key(entry.key) and level_of_value(entry.key, value) is not None:
        return False
    return _WORD.search(value) is not None


def _salvaged(source: str) -> list[_Property]:
    """What can still be read of broken front matter, line by line."""
    properties: list[_Property] = []
    for number, line in enumerate(map(str.strip, source.split("\n"))):
        if line.startswith("- ") and properties and properties[-1].is_list:
            properties[-1].values.append(_unquoted(line[2:]))
        elif entry := _KEY_LINE.match(line):
            key, value = entry[1].casefold(), entry[2].strip()
            is_list = not value or (value.startswith("[") and _NAME_KEYS.get(key) != "title")
            values = re.split("[,，]", value.strip("[]")) if is_list else [value]
            properties.append(
                _Property(key, list(map(_unquoted, values)), is_list, range(number, number + 1))
            )
    return properties


def _unquoted(value: str) -> str:
    return value.strip().strip("\"'")
