"""Captured turns in the order in which they were said: of a conversation, of a project, or of some days."""

from memloft.memories import rows
from memloft.memories.memory import StoredMemory
from memloft.store.connection import Connection
from memloft.store.keyword_index import match_any

MOST_TURNS = 2000
_TURN = "kind = 'captured' AND position IS NOT NULL AND replaced_by IS NULL"


def turns_of(db: Connection, session: str, limit: int = MOST_TURNS) -> list[StoredMemory]:
    """The conversation's latest, oldest first."""
    return rows.select(db, f"session = ? AND {_TURN} ORDER BY position DESC LIMIT ?", session, limit)[::-1]


def turns_around(db: Connection, turn: StoredMemory, before: int, after: int) -> list[StoredMemory]:
    """With the turn itself. A saved memory has no place among turns."""
    if turn.position is None:
        return []
    nearest = f"session = ? AND {_TURN} AND position {{}} ? ORDER BY position {{}} LIMIT ?"
    earlier = (
        rows.select(db, nearest.format("<", "DESC"), turn.session, turn.position, before) if before else []
    )
    later = rows.select(db, nearest.format(">", "ASC"), turn.session, turn.position, after) if after else []
    return [*earlier[::-1], turn, *later]


def latest_turn(db: Connection, project_key: str | None, *other_than: str | None) -> StoredMemory | None:
    """The last that any other conversation in the project had."""
    condition = f"""project_key IS ? AND {_TURN} {" AND session IS NOT ?" * len(other_than)}
                    ORDER BY first_said_at DESC, stored_at DESC LIMIT 1"""
    return next(iter(rows.select(db, condition, project_key, *other_than)), None)


def latest_turns(db: Connection, project_key: str | None, limit: int) -> list[StoredMemory]:
    """The project's, or without a key those of all. Oldest first."""
    if project_key is None:
        found = rows.select(db, f"{_TURN} ORDER BY time DESC LIMIT ?", limit)
    else:
        condition = f"project_key = ? AND {_TURN} ORDER BY first_said_at DESC, stored_at DESC LIMIT ?"
        found = rows.select(db, condition, project_key, limit)
    return sorted(found, key=lambda turn: (turn.first_said_at, turn.stored_at))


def turns_between(db: Connection, start: float, end: float) -> list[StoredMemory]:
    """By when they were first said. Of very many, the latest."""
    condition = f"time >= ?1 AND first_said_at BETWEEN ?1 AND ?2 AND {_TURN} ORDER BY time DESC LIMIT ?3"
    found = rows.select(db, condition, start, end, MOST_TURNS)
    return sorted(found, key=lambda turn: (turn.first_said_at, turn.stored_at))


def later_turns_holding(
    db: Connection, memory: StoredMemory, words: list[tuple[str, ...]]
) -> list[StoredMemory]:
    """What was said after it in its project, and shares most with these words. Saves count for talk only."""
    condition = """id IN (
        SELECT id FROM (SELECT rowid AS id, rank FROM memory_index WHERE memory_index MATCH ?1 AND rowid > ?2
                        ORDER BY rowid DESC LIMIT 300)
        JOIN memory_items USING (id)
        WHERE time > ?3 AND project_key IS ?4 AND 'captured' IN (kind, ?5) ORDER BY rank LIMIT 16)"""
    return rows.select(
        db, condition, match_any(words), memory.id, memory.time, memory.project_key, memory.kind
    )
