"""The "Excluded files" of an Obsidian vault."""

import re
from pathlib import Path

import msgspec

from memloft.notes.exclusions import composed

SETTINGS = ".obsidian/app.json"


class _Settings(msgspec.Struct, rename="camel"):
    user_ignore_filters: list[str] | None = None


def excluded_files(vault: Path) -> list[re.Pattern[str]]:
    """To search in a path below the vault. Raises ValueError with the reason if the settings are damaged."""
    try:
        written = (vault / SETTINGS).read_text("utf-8-sig").strip() or "{}"
        filters = msgspec.json.decode(written, type=_Settings).user_ignore_filters or ()
        return [_pattern(composed(text.strip())) for text in filters if text.strip()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, UnicodeError, msgspec.DecodeError, re.error) as error:
        raise ValueError(
            f"Obsidian's excluded files cannot be read ({error}), so they are indexed"
        ) from error


def _pattern(text: str) -> re.Pattern[str]:
    """A filter is the start of a path or, between slashes, a regular expression."""
    is_expression = len(text) > 2 and text[0] == text[-1] == "/"
    return re.compile(text[1:-1] if is_expression else f"^{re.escape(text)}", re.IGNORECASE)
