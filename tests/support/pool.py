"""Look at a store's memories, and write lines to import."""

import json

from hypothesis import strategies as st

from memloft.memories import rows

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


def stored(engine, condition="1"):
    with engine.store.read() as db:
        return rows.select(db, f"{condition} ORDER BY time, uid")


def texts(engine):
    return [memory.text for memory in stored(engine, "replaced_by IS NULL")]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()
