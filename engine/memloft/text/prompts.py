"""Tell what a person wrote in a prompt from what they pasted into it."""

import re

from memloft.text.stop_words import stop_terms
from memloft.text.terms import lookup_terms

MAX_PROSE_CHARS = 1200

_FENCED = re.compile(r"^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)", re.MULTILINE | re.DOTALL)
_MACHINE_LINE = re.compile(
    r"""(?: [ \t]{2,}\S | \t                                       # indented, as code and stack frames are
        | [\[(]?\d{2,4}[-/:]\d\d[-/:]\d\d | [A-Z][a-z]{2}\ +\d+\ \d\d:   # a time stamp
        | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAIL|FAILED|PASS|E|W)\b[\]:\ /]
        | (?:npm\ (?:ERR|WARN|error)|Traceback|Caused\ by|File\ "|at\ \S+\(|[$>+@#/{}<|=^] | ---)
        | [\w.$]*(?:Error|Exception|Warning|error|warning|fatal|panic)(?:\[\w+\])?:
        | \S+\.\w{1,5}[:(]\d+                                      # file and line
    )""",
    re.VERBOSE,
)
_CODE_ENDING = ("{", "}", ";", "(", "),", "=>", "\\")
_SYMBOLS = re.compile(r"[=(){}\[\]<>|\\_/:;\"\d]")
_MOSTLY_SYMBOLS = 0.25
_QUOTED = re.compile(
    r'"[^"]{12,}"|“[^”]{6,}”|「[^」]{6,}」|『[^』]{6,}』|<([\w-]+)[^<>]*>.*?</\1>', re.DOTALL
)
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)、]) ?\S")
# Quoted lines, and quotations too long to be a name or a label. A summary may have cut off the closing mark.
_SOMEONE_ELSES = re.compile(
    r'^> .*(?:\n>.*)*|"[^"]{80,}"|^"[^"]{80,}\Z|["“「](?=[^"”」]*[，。])[^"”」]{24,}(?:["”」]|\Z)|“[^”]{80,}”',
    re.MULTILINE,
)
# These say where to look, not what to look for.
_FRAMING = re.compile(
    r"\b(?:(?:in|from|check|search|according to) (?:my|our) (?:notes?|vault)|my notes(?: say| have)?"
    r"|(?:did|have) (?:i|we) (?:write|written|note|noted|jot|jotted|say|said|mention|mentioned|tell you|told you)"
    r"(?: down)?|(?:i|we) (?:wrote|noted|mentioned|told you)(?: down)?|(?:do you )?remember|remind me)\b"
    r"|我的?笔记[里中上]?面?|笔记[里中上]面?|(?:记录|整理|总结|[写记说提])过|还?记得|[之以]前(?=[写记说提])|[找查翻]一下",
    re.IGNORECASE,
)


def without_framing(cased: str) -> str:
    """Text from `fold_keeping_case`, with blanks for "in my notes" and the like, unless that is all there is."""
    blanked = _FRAMING.sub(lambda phrase: " " * len(phrase[0]), cased)
    return blanked if blanked == cased or set(lookup_terms(blanked)) - stop_terms() else cased


def _is_pasted(line: str) -> bool:
    return bool(
        _MACHINE_LINE.match(line[:200])
        or line.rstrip().endswith(_CODE_ENDING)
        or len(_SYMBOLS.findall(line)) > _MOSTLY_SYMBOLS * max(len(line), 24)
    )


def prose_of(prompt: str) -> str:
    """The prompt less its logs and code, or its ends if even that is long. A request seldom sits in the middle."""
    lines = [line for line in _FENCED.sub("", prompt).splitlines() if line.strip()]
    prose = "\n".join(line for line in lines if not _is_pasted(line)) if "\n" in prompt.strip() else prompt
    prose = prose.strip() or prompt.strip()
    half = MAX_PROSE_CHARS // 2
    return prose if len(prose) <= MAX_PROSE_CHARS else f"{prose[:half]}\n{prose[-half:]}"


def own_words(prompt: str) -> str:
    """The prompt less whatever is fenced, quoted or looks pasted. In doubt, words are not the user's own.

    A line that ends in a colon introduces something pasted, unless the user's own list follows it.
    """
    if len(prompt) > 4 * MAX_PROSE_CHARS:
        lines = _FENCED.sub("", prompt).strip().splitlines() or [""]
        prompt = "\n".join(line[:MAX_PROSE_CHARS] for line in dict.fromkeys([lines[0], lines[-1]]))
    lines = [line for line in _QUOTED.sub(" ", _FENCED.sub("", prompt)).splitlines() if line.strip()]
    kept, is_introduced = [], False
    for line in lines:
        if is_introduced and not _LIST_ITEM.match(line):
            break
        if not line.lstrip().startswith(">") and not (len(lines) > 1 and _is_pasted(line)):
            kept.append(line)
        is_introduced |= line.rstrip().endswith((":", "："))
    return "\n".join(kept)


def without_quotations(prompt: str) -> str:
    return _SOMEONE_ELSES.sub("“…”", prompt)
