"""Where a text is code, even when it was cut from the middle of a fenced block."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_LINE = re.compile(r"[^\n]*+\n|[^\n]++")
_FENCE = re.compile(r"[ \t>]*+(?:[-*+] |\d{1,3}[.)] )?(?P<marks>`{3,}+(?=[^`]*+\Z)|~{3,}+)(?P<language>.*)")
_INDENTED = re.compile(r" {4}|\t")
_ITEM = re.compile(r"\s*+(?:[-*+]|\d{1,3}[.)])\s")
_INLINE = re.compile(r"(?<![`\\])(`{1,3}+)(?!`)(?>(?:(?!\1(?!`))[^\n]){1,500})\1(?!`)")
_CODE_LINE = re.compile(
    r"\s*+(?:(?:- )?[\"']?[a-z_][\w.-]*+[\"']?:(?:\s|\Z)|[\w.\[\]]++ ?[-+:]?=|[\w.]++\(|//|[$@]"
    r"|(?:def|class|import|from|return|const|let|var|if|for|func|fn|echo|export) )"
    r"|(?: {2}|\t)\s*+(?![-*+]\s|\d+[.)]\s|[^\W\d_]++[\w\s',.，。]*+\Z)\S"
    r"|<(?!/?(?:system|assistant|user|human))[/a-z]|.*[{}\[(;\\]\s*+\Z"
)
_LINES_TO_TELL = 3
_CODE_SHARE = 0.6


def code_spans(text: str) -> list[Span]:
    """In order, and apart from each other."""
    lines = list(_LINE.finditer(text))
    first = _lines_of_a_cut_block([line[0] for line in lines])
    return [*([(0, lines[first - 1].end())] if first else []), *_marked_code(lines[first:])]


def _lines_of_a_cut_block(lines: list[str]) -> int:
    """How many of the first lines belong to a block whose opening fence is missing."""
    fences = [(index, fence) for index, line in enumerate(lines) if (fence := _FENCE.match(line))]
    if not fences:
        return len(lines) if _read_as_code(lines, _LINES_TO_TELL) else 0
    index, fence = fences[0]
    if fence["language"].strip():
        return 0
    closes_only = len(fences) % 2 == 1 or bool(fences[1][1]["language"].strip())
    is_last = not "".join(lines[index + 1 :]).strip()
    return index + 1 if is_last or (closes_only and _read_as_code(lines[:index], 1)) else 0


def _read_as_code(lines: list[str], least: int) -> bool:
    written = [line for line in lines if line.strip() and not line.startswith("#")]
    like_code = sum(bool(_CODE_LINE.match(line)) for line in written)
    return like_code >= max(least, _CODE_SHARE * len(written))


def _marked_code(lines: list[re.Match[str]]) -> Iterator[Span]:
    opening, start = "", 0
    in_paragraph = in_list = False
    for line in lines:
        fence = _FENCE.match(line[0])
        if opening:
            if fence and fence["marks"].startswith(opening) and not fence["language"].strip():
                opening = ""
                yield start, line.end()
        elif fence:
            opening, start, in_paragraph = fence["marks"], line.start(), False
        elif not line[0].strip():
            in_paragraph = False
        elif _INDENTED.match(line[0]) and not (
            in_paragraph or in_list or (not line.start() and _ITEM.match(line[0]))
        ):
            yield line.span()
        else:
            in_list = bool(_ITEM.match(line[0])) or (in_list and line[0][0].isspace())
            in_paragraph = not (line[0].startswith("#") or line[0].rstrip().endswith((":", "：")))
            yield from (code.span() for code in _INLINE.finditer(line.string, *line.span()))
    if opening:
        yield start, lines[-1].end()
