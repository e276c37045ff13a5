"""What a reader sees of one paragraph, from the Markdown parser's inline tokens."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from memloft.notes.names import without_export_id

# Text in which no rule can begin. The parser's own rule stops more often, and then tries every other.
PLAIN = (
    r"(?>(?:[^\\`*\[\]<&#^!~=%_({]++|!(?!\[)|~(?!~)|=(?!=)|%(?![0-9A-Fa-f]{2})|(?<=[^\W_])_(?=[^\W_])"
    r"|\((?!\()|\{(?!:|\{embed))+)"
)
_PLAIN = re.compile(PLAIN)
# The parser looks this far ahead at every bracket that is never closed. A picture in a link is two deep.
_MOST_NESTED = 5

_WIKILINK = re.compile(r"([!#]?)\[\[((?>(?:[^\[\]\n]|\[[^\[\]\n]*+\](?!\](?!\]))){1,500}))\]\]")
# As in Obsidian, a tag runs to the next space or punctuation mark.
_TAG = re.compile(
    r"(?<![^\s，。；、])#((?>(?:[^\s\x00-,.:-@\[-^`{-~\u2000-\u206f\u3000-\u303f！（），：；？]|\u200d)+))"
)
_NUMBER_OR_COLOUR = re.compile(r"[\d_/-]+|(?=.*\d)[0-9a-f]{6}|f{6}", re.IGNORECASE)
_PERCENT_ENCODED = re.compile(r"(?>(?:%[89A-Fa-f][0-9A-Fa-f]){2,})|(?<=\S)%[2-7][0-9A-F]")
_HIGHLIGHT = re.compile(r"==(?=[^\s=])[^\n=]{1,500}+(?<=\S)==")
# A block's id, a reference to one, a callout's type, and an image's size in Logseq.
_UNSEEN = re.compile(
    r"(?<!\S)\^[A-Za-z0-9-]++(?=[ \t]*+$)|(?:\{\{embed )?\(\([0-9a-f-]{36}\)\)(?:\}\})?"
    r"|\[![\w-]++\][+-]?|\{:(?:height|width) [^{}\n]*+\}",
    re.MULTILINE,
)
_ELEMENT = re.compile(r"</?([\w-]+)")
_ALT = re.compile(r"""\salt=(["'])(.*?)\1""")
_PHRASING = "a abbr b big cite code del em font i ins kbd mark q s samp small span strike strong sub sup tt u"
_APART = "audio br button embed img input label picture pre source video"
_GAPS = dict.fromkeys(_PHRASING.split(), "") | dict.fromkeys([*block_names, *_APART.split()], " ")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:(?://)?|//")
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|webp|svg)\Z", re.IGNORECASE)
_SIZE = re.compile(r"\d+(?:x\d+)?")
# What is left of a name that an app gave to a pasted picture.
_NAMELESS = re.compile(
    r"(?>(?:pasted|image|img|untitled|[0-9a-f]{8,}+|[\W\d_])*)(?:(?<=\.)\w++)?", re.IGNORECASE
)


class Fragment(NamedTuple):
    offset: int
    text: str
    is_verbatim: bool = False


class Mention(NamedTuple):
    """A link to something in the same folder of notes."""

    offset: int
    kind: str
    target: str
    anchor: str
    words: str


class Tag(NamedTuple):
    offset: int
    name: str


def _plain(state: StateInline, silent: bool) -> bool:
    if not (match := _PLAIN.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += match[0]
    state.pos = match.end()
    return True


def _rule(name: str, pattern: re.Pattern[str]) -> Callable[[StateInline, bool], bool]:
    def rule(state: StateInline, silent: bool) -> bool:
        if not (match := pattern.match(state.src, state.pos, state.posMax)):
            return False
        if not silent:
            token = state.push(name, "", 0)
            token.markup, token.meta = match[0], {"match": match}
        state.pos = match.end()
        return True

    return rule


def _highlight(state: StateInline, silent: bool) -> bool:
    if silent or not (match := _HIGHLIGHT.match(state.src, state.pos, state.posMax)):
        return False
    limit = state.posMax
    state.push("mark_open", "mark", 1)
    state.pos, state.posMax = match.start() + 2, match.end() - 2
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos, state.posMax = match.end(), limit
    return True


class _Parser(MarkdownIt):
    """Nothing is rendered, so any address is valid, and is wanted as it was written."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return unquote(link)


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"maxNesting": _MOST_NESTED}).enable("strikethrough").disable("newline")
    rules = parser.inline.ruler
    rules.at("text", _plain)
    rules.after("text", "wikilink", _rule("wikilink", _WIKILINK))
    for name, pattern in (("tag", _TAG), ("encoded", _PERCENT_ENCODED), ("unseen", _UNSEEN)):
        rules.push(name, _rule(name, pattern))
    rules.push("highlight", _highlight)
    parser.parseInline("a")  # compiles the rules before any second thread can see them
    return parser


def read_inline(
    source: str, offset: int, references: dict[str, Any], is_mdx: bool = False
) -> Iterator[Fragment | Mention | Tag]:
    """In order. Tokens carry no place, so each is looked for after the one before it."""
    parser = _parser()
    tokens = parser.inline.parse(source, parser, {"references": references}, [])
    cursor = 0
    opened: tuple[int, int] = (0, 0)
    for index, token in enumerate(tokens):
        kind = token.type
        written = token.content if kind in ("text", "code_inline", "html_inline", "image") else token.markup
        if (found := source.find(written, cursor)) >= 0 and kind not in ("link_open", "link_close"):
            start, cursor = found, found + len(written)
        else:
            start = cursor
        at = offset + start
        if kind == "text":
            yield Fragment(at, written, found >= 0)
        elif kind == "code_inline":  # its marks stay, so that it is not joined to the words beside it
            yield from (
                Fragment(at, "`"),
                Fragment(at, written, found >= 0),
                Fragment(offset + cursor - 1, "`"),
            )
        elif kind == "text_special":
            yield Fragment(at, token.content)
        elif kind == "encoded":
            yield Fragment(at, unquote(written))
        elif kind == "html_inline":
            yield Fragment(at, _seen_of_html(written, is_mdx))
        elif kind == "tag":
            yield Fragment(at, written)
            if not _NUMBER_OR_COLOUR.fullmatch(written[1:65]):
                yield Tag(at, written[1:])
        elif kind == "wikilink":
            yield from _wikilink(at, *token.meta["match"].groups())
        elif kind == "link_open":
            opened = index, at
        elif kind == "image" or (kind == "link_close" and token.markup != "autolink"):
            if kind == "image":
                yield from _image(at, _words(token.children or []), address := str(token.attrs["src"]))
            else:
                address = str(tokens[opened[0]].attrs["href"])
                yield from _link(opened[1], at, _words(tokens[opened[0] : index]), address)
            if source.startswith(f"]({address}", cursor):
                cursor += len(address) + 2


def _words(tokens: list[Token]) -> str:
    shown = ("text", "text_special", "code_inline")
    return "".join(token.content for token in tokens if token.type in shown).strip()


def _seen_of_html(written: str, is_mdx: bool) -> str:
    """`List<String>` and `<your name>` only look like elements."""
    element = _ELEMENT.match(written)
    name = element[1].lower() if element else ""
    if alt := _ALT.search(written):
        return f" {alt[2]} "
    return _GAPS.get(name, " " if is_mdx or "=" in written or not element else written)


def _wikilink(at: int, mark: str, inside: str) -> Iterator[Fragment | Mention | Tag]:
    place, _, words = inside.replace("\\|", "|").partition("|")
    target, _, anchor = (part.strip() for part in place.partition("#"))
    words = "" if mark == "!" and _SIZE.fullmatch(words.strip()) else words.strip()
    name = (
        _file_name(target)
        if mark == "!" or _PICTURE.search(target)
        else target.rpartition("/")[2]
        if words
        else target
    )
    seen = [words, name if name not in words else "", "" if anchor.startswith("^") else anchor]
    yield Fragment(at, " ".join(filter(None, seen)).join("  " if mark else "[]"))
    if target:
        yield Mention(at, "embed" if mark == "!" else "wikilink", target, anchor, words)
        if mark == "#":
            yield Tag(at, target)


def _file_name(path: str) -> str:
    name = without_export_id(path.rpartition("/")[2])
    return "" if _NAMELESS.fullmatch(name) else name


def _local(address: str) -> tuple[str, str]:
    path, _, anchor = address.removeprefix(":/").partition("#")  # Joplin writes :/ before a note's id
    return unquote(path.partition("?")[0]), unquote(anchor)


def _image(at: int, alt: str, address: str) -> Iterator[Fragment | Mention]:
    target, anchor = _local(address)
    is_remote = _SCHEME.match(address)
    # A picture host makes up its own names, which need no encoding.
    name = "" if is_remote and (target.isascii() or address.startswith("data:")) else _file_name(target)
    alt = "" if _NAMELESS.fullmatch(alt) else alt
    yield Fragment(at, f" {alt} {name if name != alt else ''} ")
    if target and not is_remote:
        yield Mention(at, "embed", target, anchor, "")


def _link(start: int, end: int, words: str, address: str) -> Iterator[Fragment | Mention]:
    """Where a link leads is seen on pointing at it. Its parameters mean nothing to a reader."""
    target, anchor = _local(address)
    if scheme := _SCHEME.match(address):
        place = "" if address.startswith("data:") else target[scheme.end() :].removeprefix("www.")
    else:
        place = _file_name(target).removesuffix(".md")
        if target:
            yield Mention(start, "markdown", target, anchor, words)
    if place.casefold() not in words.casefold():
        yield Fragment(max(start, end - 1), f" ({place}) ")
