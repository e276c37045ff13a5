"""What is worth keeping exactly from a code block: its commands, or short configuration or SQL.

A block that names no language is judged by its shape. No program is known by name.
"""

import re
import textwrap

LONGEST_COMMAND = 520
LONGEST_SETTINGS = 300

_SHELL = re.compile(r"(?:ba|z|k|c|fi|pw|nu)?sh|(?:power)?shell.*|console|terminal|ps1?|bat(?:ch)?|cmd")
_SETTINGS = re.compile(
    r"toml|ya?ml|json[c5]?|(?:dot)?env|ini|cfg|\w*(?:conf|config|sql|ignore)|properties|nginx|hcl|cron(?:tab)?"
)
_PLAIN = ("", "text", "txt", "plain", "plaintext")
_PROMPT = re.compile(
    r"(?:\([\w.-]+\) )?(?:(?:[\w.-]+@[\w.-]+[: ]\S*? ?[$#%]|[$%❯]|PS[^>]*>) |[A-Z]:\\[^>]*> ?)"
)
_COMMENT = re.compile(r"#|//|::|(?i:rem) ")
_QUOTED = re.compile(r"""\\.|'[^']*+'|"(?>(?:[^"\\]|\\.)*)"|(?<!\S)#\s.*+""")
_GOES_ON = re.compile(r"(?:\\|\s[`^]|\||&&)\Z")
_WINDOWS_FOLDER = re.compile(r"(?:\b[A-Z]:|\\[\w.-]++)\\\Z")
# Lines that depend on each other make one command: a loop, a function, a here-document.
_COMPOUND = re.compile(r"^\s*+(?:done|fi|esac|end|[})])(?!\S)|<<-? ?['\"]?[A-Za-z]|[{(]$", re.MULTILINE)
_INVOCATION = re.compile(
    r"(?>(?:[A-Z_][A-Z\d_]*+=\S*+ ++)*)"
    r"(?:[a-z][\w.+-]*+|[A-Z][a-z]*+(?:-[A-Z]\w++|(?= --?[a-z]| \S+\.\w))|[\w.~]*+[/\\][\w./\\~+-]++|\$env:\w++ ?=\S*+)"
    r"(?<!\.)(?: |\Z)"
)
_SOURCE_CODE = re.compile(
    r"^(?!\$env:)\S++ (?:\S++ )?[-+:]?= |\w\(|(?<!\\)[;,:{(]\Z|=>| -> "
    r"|^(?:import|from|package|return|class|def|const|let|var|using)\b"
)
_OUTPUT = re.compile(
    r"\A(?:[\[(]?\d{2,4}[-/:]\d\d|[\w ]{1,30}: |[✓✔✗✘×├└│+>-]|\d++ )"
    r"|^\S++ (?:ERR!|WARN\b)|\A[A-Z][a-z]++ [a-z ]++[.!]\Z"
)
_PROSE_OR_TABLE = re.compile(r"\S {3,}[^\s#]|\t|[a-z]\.\Z| (?:the|is|are|was|were|has|not) |[，。：]")
_SQL = re.compile(r"(?:SELECT|INSERT INTO|UPDATE|DELETE FROM|ALTER|CREATE|DROP|GRANT|EXPLAIN|WITH)\s")
_SETTING = re.compile(r"\[[\w. \"-]++\]|[A-Z_][A-Z\d_]*+=\S*+")


def worth_keeping(language: str, code: str) -> list[str]:
    """The block's pieces, each to be kept whole or left out. There are none in source code, logs or output."""
    code = textwrap.dedent(code.replace("\r\n", "\n")).strip("\n").rstrip()
    is_shell = bool(_SHELL.fullmatch(language))
    if not code or code.startswith("#!"):
        return []
    if _SETTINGS.fullmatch(language):
        return [code] if len(code) <= (LONGEST_COMMAND if "sql" in language else LONGEST_SETTINGS) else []
    if not is_shell and language not in _PLAIN:
        return []
    lines = code.split("\n")
    if any(map(_PROMPT.match, lines)):
        return _commands(lines, is_transcript=True)
    if not is_shell and (_SQL.match(code) or all(map(_SETTING.fullmatch, filter(None, lines)))):
        return [code] if len(code) <= LONGEST_SETTINGS else []
    if is_shell and len(lines) > 1 and _COMPOUND.search(code):
        return [code]
    commands = _commands(lines, is_transcript=False)
    if is_shell:
        return [command for command in commands if not _OUTPUT.search(_bare(command))]
    return commands if all(map(_has_the_shape_of_a_command, commands)) and not _is_listing(commands) else []


def _commands(lines: list[str], is_transcript: bool) -> list[str]:
    """Lines joined with those that continue them. In a transcript, a line with no prompt is output."""
    commands: list[list[str]] = []
    goes_on = False
    for line in lines:
        prompt = _PROMPT.match(line)
        if goes_on and not prompt:
            commands[-1].append(re.sub(r"^>>? ", "", line) if is_transcript else line)
        elif prompt or (line.strip() and not is_transcript and not _COMMENT.match(line.lstrip())):
            commands.append([line[prompt.end() if prompt else 0 :].strip()])
        else:
            continue
        so_far = "\n".join(commands[-1][:LONGEST_COMMAND])[: 2 * LONGEST_COMMAND]
        has_open_quote = len(so_far) <= LONGEST_COMMAND and re.search(r"[ =]['\"]", _bare(so_far))
        ending = line.rstrip()[-80:]
        goes_on = bool(has_open_quote or (_GOES_ON.search(ending) and not _WINDOWS_FOLDER.search(ending)))
    return [command for parts in commands if (command := "\n".join(parts).strip())]


def _bare(command: str) -> str:
    """The command on one line, less what is quoted, escaped or a comment."""
    line = re.sub(r"\s[\\`^]?\n\s*+|\n\s*+", " ", command[: 2 * LONGEST_COMMAND])
    return _QUOTED.sub(lambda quoted: "" if quoted[0][0] == "#" else "/_", line).strip()


def _has_the_shape_of_a_command(command: str) -> bool:
    bare = _bare(command)
    others = (_SOURCE_CODE, _OUTPUT, _PROSE_OR_TABLE)
    return bool(_INVOCATION.match(bare)) and not any(shape.search(bare) for shape in others)


def _is_listing(commands: list[str]) -> bool:
    """File names, one a line, have no arguments."""
    return not any(" " in command or command.startswith(("./", ".\\")) for command in commands)
