"""The level that a file's name gives, also after a sync tool or a file manager has copied the file."""

import re
import unicodedata
from pathlib import PurePath

from memloft.settings.levels import Level

_EXACT = re.compile(r"(?:\A|\.)(public|personal|secret)\.(?:md|markdown|mdx)\Z", re.IGNORECASE | re.ASCII)
_COPY = r"(?:copy|conflict|副本|复件|複本|拷贝|拷貝|冲突|衝突)"
# After a dot the word is a level whatever follows it. At the start it may begin a title, as in
# "secret santa", so there it needs what copies are given: a bracket, a number, a dash or a machine's name.
_IN_A_COPY = re.compile(
    r"\.(personal|secret)(?![a-z])"
    rf"|\A(?>(?:{_COPY}(?: of)?[ _-]*+(?:\(\d++\) ?)?)*)(personal|secret)"
    rf"(?=[ _-]*+[.(\[~\d]| [-–—] |(?:[ _-].*|[的之])?{_COPY}|-(?-i:[A-Z]{{2}}|.*(?:Mac|PC)))",
    re.IGNORECASE,
)


def level_of_name(file_name: str) -> Level | None:
    """`x.public.md` names a level and `non-public.md` does not. Only an exact name makes a note public."""
    name = PurePath(file_name).name
    words = [
        *_EXACT.findall(name),
        *(match[1] or match[2] for match in _IN_A_COPY.finditer(unicodedata.normalize("NFKC", name))),
    ]
    return max((Level[word.upper()] for word in words), default=None)
