"""Names the rules by which a note was cut, so that a change of rules can wait for the user's consent."""

from memloft.settings.settings import Settings

# Raise it whenever the same file would give other chunks.
RULES_VERSION = 2


def is_of_older_rules(spec: str) -> bool:
    return not spec.startswith(f"rules {RULES_VERSION},")


def chunk_spec(settings: Settings) -> str:
    return f"rules {RULES_VERSION}, at most {settings.chunk.max_chars} characters"
