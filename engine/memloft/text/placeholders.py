"""Short stand-ins for code blocks, long links and encoded data."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memloft.text.commands import LONGEST_COMMAND, worth_keeping
from memloft.text.fold import HAN, fold_keeping_case


class Labels(NamedTuple):
    code: str
    link: str
    data: str
    prompt: str
    reply: str


ENGLISH = Labels("code", "link", "data", "Q: ", "A: ")
SIMPLIFIED = Labels("代码", "链接", "数据", "问：", "答：")
TRADITIONAL = Labels("程式碼", "連結", "資料", "問：", "答：")

SHORT_CODE_CHARS = 120
SHORT_LINK_CHARS = 60

_FENCE = re.compile(
    r"^[ \t>]*+(?:(?:[-*]|\d{1,3}\.) )?(`{3,}+(?![^`\n]*+`)|~{3,}+)([^\n]*+)"
    r"|(?<!`)(`{3,}+)([\w+#-]*+[ \t\r]*+)$",
    re.M,
)
_LINK = re.compile(r"(?P<open>\]\()?(?P<url>https?://[!#-&(-;=?-_a-~]++)")
INLINE_CODE = re.compile(r"(?<!`)(`{1,2}+)[^`\n]{1,520}+\1(?!`)")
_LINK_OR_CODE = re.compile(f"{INLINE_CODE.pattern}|{_LINK.pattern}")
_HOST = re.compile(r"://(?:[^/?#@]*+@)?(?:www\.)?([\w.-]{0,40})")
_DATA = re.compile(r"(?:data:[\w/+.-]{1,40};base64,)?(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{200,}+={0,2}")
_HAN = re.compile(f"[{HAN}]")
_ENGLISH_WORD = re.compile("[A-Za-z]{2,}")
_SAMPLE_CHARS = 2000
_MOST_PIECES = 100


def labels_for(text: str) -> Labels:
    """The labels in the language of the text's prose."""
    prose = _LINK.sub("", "".join(_outside_blocks(text))[:_SAMPLE_CHARS])
    chinese = "".join(_HAN.findall(prose))
    if len(chinese) <= len(_ENGLISH_WORD.findall(prose)) // 2:
        return ENGLISH
    folded = sum(fold_keeping_case(char) != char for char in chinese)
    return TRADITIONAL if folded > len(chinese) / 25 else SIMPLIFIED


class CodeBlock(NamedTuple):
    start: int
    end: int
    code: str


def code_blocks(text: str) -> Iterator[CodeBlock]:
    """Fenced blocks, also one opened after prose on its line. One left open runs to the end."""
    start, body, marks = 0, 0, ""
    for fence in _FENCE.finditer(text):
        group = 1 if fence[1] else 3
        if not marks:
            start, body, marks = fence.start(group), fence.end(), fence[group]
        elif fence[group].startswith(marks) and not fence[group + 1].strip():
            yield CodeBlock(start, fence.end(group), text[body : fence.start()])
            marks = ""
    if marks and text[body:].strip():
        yield CodeBlock(start, len(text), text[body:])


def _outside_blocks(text: str) -> Iterator[str]:
    done = 0
    for block in code_blocks(text):
        yield text[done : block.start]
        done = block.end
    yield text[done:]


class Verbatim(NamedTuple):
    """A command or the like, which is kept exactly or not at all."""

    text: str
    language: str


def with_placeholders(text: str, labels: Labels) -> list[str | Verbatim]:
    """The text in order: prose with its stand-ins, and what is kept exactly from its code blocks."""
    pieces: list[str | Verbatim] = []
    prose: list[str] = []
    done = 0
    for block in code_blocks(text):
        prose.append(_shortened(text[done : block.start], labels))
        done = block.end
        opening = text[block.start : block.end].partition("\n")[0]
        language = "".join(opening.lstrip("`~").lower().split()[:1])
        kept = worth_keeping(language, block.code)
        if not kept:
            prose.append(_shortened(_block_placeholder(block.code, labels), labels))
        # The language costs room, so it stays only where the piece would not be known again without it.
        if len(kept) < _MOST_PIECES and worth_keeping("", "\n".join(kept)) == kept:
            language = ""
        for piece in kept:
            if len(piece) > LONGEST_COMMAND or "```" in piece:
                prose.append(f"[{labels.code}]")
            else:
                pieces += ("".join(prose), Verbatim(piece, language))
                prose = []
    pieces.append("".join(prose) + _shortened(text[done:], labels))
    return [piece for piece in pieces if piece]


def _shortened(prose: str, labels: Labels) -> str:
    prose = _LINK_OR_CODE.sub(lambda found: _outside_commands(found, labels), prose)
    return _DATA.sub(lambda data: f"[{labels.data}]" if any(map(str.isdigit, data[0])) else data[0], prose)


def _outside_commands(found: re.Match[str], labels: Labels) -> str:
    is_command = " " in found[0]
    return found[0] if is_command else _LINK.sub(lambda link: _link_placeholder(link, labels), found[0])


def _block_placeholder(code: str, labels: Labels) -> str:
    lines = [line for line in map(str.strip, code.splitlines()) if line and not line.startswith("# ")]
    # A path or an error message says more than a placeholder; the first lines of a function do not.
    is_brief = len(lines) == 1 or (len(lines) == 2 and not lines[0].endswith((":", "{", "(", ",", "\\", ";")))
    if is_brief and sum(map(len, lines)) <= SHORT_CODE_CHARS:
        return " ".join(line if "`" in line else f"`{line}`" for line in lines)
    return f"[{labels.code}]"


def _link_placeholder(link: re.Match[str], labels: Labels) -> str:
    url = link["url"].rstrip(".,;:!?)]*")
    if len(url) <= SHORT_LINK_CHARS:
        return link[0]
    host = _HOST.search(url)
    name = f"{labels.link}: {host[1]}" if host and host[1] else labels.link
    return (f"]({name}" if link["open"] else f"[{name}]") + link["url"][len(url) :]
