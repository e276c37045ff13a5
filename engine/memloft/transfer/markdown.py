"""Memories as a document to read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from memloft.memories.categories import Category
from memloft.memories.memory import StoredMemory
from memloft.text.printable import printable
from memloft.text.times import to_iso
from memloft.transfer.record import current_ids

_MARKUP = re.compile(r"[\\`*\[\]<&|~$]|(?<![^\W_])_|_(?![^\W_])|^[#>+=-]|(?<=\d)[.)](?= |$)")


def write_markdown(
    memories: Sequence[StoredMemory], project_names: Mapping[str | None, str]
) -> Iterator[str]:
    current_id = current_ids({memory.uid: memory.replaced_by for memory in memories})
    by_category: dict[str, list[StoredMemory]] = defaultdict(list)
    history: dict[str, list[StoredMemory]] = defaultdict(list)
    for memory in sorted(memories, key=lambda memory: -memory.time):
        (history[current_id[memory.uid]] if memory.replaced_by else by_category[memory.category]).append(
            memory
        )
    yield "# Memories\n"
    for category in filter(by_category.__contains__, Category):
        yield from ("\n", f"## {category.capitalize()}\n", "\n")
        for memory in by_category[category]:
            yield from _item(memory.text, "")
            yield from _item(_details(memory, project_names.get(memory.project_key)), "  ")
            for old in history[memory.uid]:
                yield from _item(f"Earlier ({to_iso(old.time)[:10]}): {old.text}", "  ")


def _details(memory: StoredMemory, project: str | None) -> str:
    details = [
        f"{memory.kind.capitalize()} {to_iso(memory.time)[:10]}",
        f"id {memory.uid}",
        memory.speaker and f"said by {memory.speaker}",
        project and f"project {project}",
        memory.tags and f"tags {', '.join(memory.tags)}",
        *(flag for flag in ("pinned", "blocked", "muted") if getattr(memory, flag)),
    ]
    return " · ".join(str(detail) for detail in details if detail)


def _item(text: str, indent: str) -> Iterator[str]:
    """Escaped, so that a viewer shows the words and loads no image or script."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    for number, line in enumerate(lines, 1):
        escaped = _MARKUP.sub(r"\\\g<0>", printable(line))
        yield f"{indent}{'-' if number == 1 else ' '} {escaped}{'  ' if number < len(lines) else ''}\n"
