"""Which files of a folder its globs leave out. Only * and ** are wildcards, and case and Unicode form are ignored."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from memloft.store.files import expanded

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}


def exclusion_test(root: str, globs: Iterable[str]) -> Callable[[str], bool]:
    """The test takes a path below the root, with forward slashes."""
    prefix = composed(Path(root).as_posix().rstrip("/"))
    written = [re.sub(r"\*{3,}", "**", glob.replace("\\", "/")) for glob in globs if glob.strip()]
    below = _any_of(form for glob in written for form in _forms_below(prefix, composed(glob)))
    whole = _any_of(composed(form) for glob in written for form in _whole_forms(glob))
    return lambda path: bool(below.fullmatch(composed(path)) or whole.fullmatch(f"{prefix}/{composed(path)}"))


def composed(text: str) -> str:
    """A keyboard types é as one character, and macOS may store it as two."""
    return unicodedata.normalize("NFC", text)


def _forms_below(root: str, glob: str) -> Iterator[str]:
    # As in .gitignore, a bare name counts at any depth.
    yield f"**/{glob}" if "/" not in glob.rstrip("/") else (glob := glob.removeprefix("./")).lstrip("/")
    # For the root ./memory, dsh-memory-search's users write memory/private/**.
    for slash in re.finditer("/", glob):
        start, rest = glob[: slash.start()], glob[slash.end() :]
        if rest.strip("*/") and root.casefold().endswith(f"/{start}".casefold()):
            yield rest


def _whole_forms(glob: str) -> Iterator[str]:
    yield glob
    if (path := expanded(glob)).is_absolute():  # the root's links are resolved, so the glob's must be
        yield Path(os.path.realpath(path)).as_posix()


def _any_of(globs: Iterable[str]) -> re.Pattern[str]:
    patterns = (
        "".join(_WILDCARDS.get(part, re.escape(part)) for part in re.split(r"(\*\*/|\*\*|\*)", glob))
        for glob in (re.sub(r"(?:\*\*/)+", "**/", glob.removesuffix("/")) for glob in globs)
    )
    # Naming a folder leaves out what is in it.
    return re.compile("|".join(f"{p}(?:/.*)?" for p in patterns if p) or "(?!)", re.IGNORECASE | re.DOTALL)
