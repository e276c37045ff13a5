"""Tell what a person wrote in a prompt from what they pasted into it."""

import re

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
