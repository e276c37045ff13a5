"""Find the bulk that apps store in a note: encoded files, drawings, styles and settings."""

import re
from collections.abc import Iterator

from memloft.notes.comments import Span, fence_around

# A noncharacter, which holds the place of junk until offsets no longer matter.
FILLER = "\uffff"

_DATA_URL = re.compile(
    r"data:[\w.+-]*+/[\w.+-]++(?>(?:;[\w=-]++)*)"
    r"(?:(?<=base64),([\w+/=%-]{32,}+(?>(?:\n[A-Za-z0-9+/=]{40,}+)*)(?:\n[A-Za-z0-9+/=]++(?=[)\"']))?)"
    r"|,((?:%3[Cc]|<)[^\"\n)]{32,}+))",
    re.ASCII,
)
_TO_THE_FENCE = r"(?s:.*?)(?:^```[ \t]*+$|\Z)"
_APP_BLOCK = re.compile(
    rf"^(?:#++ Drawing\n++)?```(?:compressed-json\b|json\s++\{{\s*+\"type\": ?\"excalidraw\"){_TO_THE_FENCE}"
    rf"|^```yaml:dbfolder{_TO_THE_FENCE}"
    r"|(?<=^%% )(?:kanban:settings|dbfolder:yaml)(?s:.*?)(?=^%%|\Z)",
    re.MULTILINE,
)
_IS_DRAWING = re.compile(r"^excalidraw-plugin:", re.MULTILINE)
_AROUND_A_DRAWING = re.compile(
    r"^==⚠.*|^#++ (?:Excalidraw Data|Text Elements|Element Links|Embedded [Ff]iles)[ \t]*+$"
    r"|^(?:[0-9a-f]{40}: |\w{8}: (?=\[\[|http))",
    re.MULTILINE,
)
# Joplin's raw export ends each note with its row in the database.
_JOPLIN_ROW = re.compile(r"^id: [0-9a-f]{32}\n(?:\w++:.*+\n){1,60}?type_: \d++\s*+\Z", re.MULTILINE)
_MODULE_LINE = re.compile(
    r"^import (?:[^;'\"`]{1,500}? from )?['\"][^'\"\n]++['\"];?$|^export (?:const|default|function) .*+(?>(?:\n.++)*)",
    re.MULTILINE,
)
_UNREAD_ELEMENT = re.compile(r"^ {0,3}<(svg|style|script)[\s>]", re.MULTILINE | re.IGNORECASE)
_SVG_LABEL = re.compile(r">([^<>]*+)</(?:text|tspan|title)>")
_BETWEEN_WORDS = re.compile(rf"(?<=\w){FILLER}++(?=\w)")
_TOOL_DIRECTIVE = re.compile(r"(?<=<!-- )(?:prettier-ignore|markdownlint-)[\w -]*?(?= -->)")
# Each one costs a look at all the text above it.
_MOST_CHECKED = 200


def filled(text: str, is_mdx: bool = False) -> str:
    """The text with FILLER for each character of junk but its line ends."""
    parts, position = [], 0
    for start, end in sorted(_spans(text, is_mdx)):
        if end > position:
            start = max(start, position)
            parts += [text[position:start], "\n".join(FILLER * len(s) for s in text[start:end].split("\n"))]
            position = end
    return "".join([*parts, text[position:]])


def emptied(text: str) -> str:
    """Junk between two words leaves a space, as between the labels of a drawing."""
    return _BETWEEN_WORDS.sub(" ", text).replace(FILLER, "") if FILLER in text else text


def _spans(text: str, is_mdx: bool) -> Iterator[Span]:
    if "data:" in text:
        yield from (Span(*match.span(match.lastindex or 0)) for match in _DATA_URL.finditer(text))
    for pattern, applies in (
        (_APP_BLOCK, "```" in text or "%%" in text),
        (_AROUND_A_DRAWING, "excalidraw-plugin" in text and _IS_DRAWING.search(text)),
        (_TOOL_DIRECTIVE, "<!-- " in text),
        (_JOPLIN_ROW, "\ntype_: " in text[-20:]),
    ):
        yield from (Span(*match.span()) for match in (pattern.finditer(text) if applies else ()))
    if is_mdx:
        yield from (Span(*match.span()) for match in _outside_code(_MODULE_LINE, text))
    for match in _outside_code(_UNREAD_ELEMENT, text) if "<s" in text else ():
        if (closing := text.find(f"</{match[1]}>", match.end())) >= 0:
            start = match.start()
            for label in _SVG_LABEL.finditer(text, start, closing):
                yield Span(start, label.start(1))
                start = label.end(1)
            yield Span(start, closing + len(match[1]) + 3)


def _outside_code(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    for _, match in zip(range(_MOST_CHECKED), pattern.finditer(text), strict=False):
        if not fence_around(text, match.start()):
            yield match
