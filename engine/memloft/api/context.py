"""What a host reports about its model's context, which decides what may be recalled again."""

from memloft.api.engine import Engine
from memloft.memories import conversations


def retract(engine: Engine, recall_id: int) -> None:
    with engine.store.write(durable=False) as db:
        conversations.retract(db, recall_id)


def mark_compacted(engine: Engine, session: str) -> None:
    with engine.store.write(durable=False) as db:
        conversations.mark_compacted(db, session)
