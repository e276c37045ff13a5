"""Find the forgotten sentences in talk that only a backup holds."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from memloft.memories.memory import StoredMemory
from memloft.memories.projects import Project
from memloft.memories.remainders import talk_left, text_left
from memloft.store.connection import Connection, Row
from memloft.store.marks import IsBuried
from memloft.text.identity import passage, text_hash
from memloft.text.summary import labelled

_TALK = "SELECT * FROM memory_items WHERE id = ? AND kind = 'captured' AND text <> '' AND NOT pinned"
_FORMAT_1_TURN = re.compile(r"(?:Q: |问：)(.*?)\n(?:A: |答：)(.*)", re.DOTALL)


def trimmed_talk(
    copy: Connection, settled: Collection[str], projects: list[Project], is_buried: IsBuried
) -> Iterator[tuple[Row, dict[str, Any]]]:
    """Each row that loses something, with its new values. `settled` has the uids that need no look."""
    identities = {project.key: project.identities for project in projects}
    for item, uid in copy.execute("SELECT id, uid FROM memory_items").fetchall():
        if uid in settled or not (row := copy.execute(_TALK, (item,)).fetchone()):
            continue
        # In format 1 a project's key is its folder.
        project = identities.get(row["project_key"]) or list(filter(None, [row["project_key"]]))
        left = _left_of(row, project, is_buried)
        if left["text"] != row["text"]:
            yield row, left | {"text_hash": text_hash(passage("", left["text"])), "category_reasons": "[]"}


def _left_of(row: Row, project: list[str], is_buried: IsBuried) -> dict[str, Any]:
    if "reply" in list(row.keys()):
        talk = talk_left(StoredMemory.from_row(row), project, is_buried)
        return {
            name: getattr(talk, name) for name in ("text", "prompt", "reply", "prompt_states", "only_asks")
        }
    halves = _FORMAT_1_TURN.fullmatch(row["text"])
    left = [text_left(half, project, is_buried) for half in (halves.groups() if halves else [row["text"]])]
    if halves and list(halves.groups()) == left:
        return {"text": row["text"]}
    text = labelled(*left) if halves and all(left) else "".join(left)
    return {"text": text, "prompt": text_left(row["prompt"] or "", project, is_buried) or None}
