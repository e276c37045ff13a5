"""The `store_facts` table: what the store remembers about itself."""

import json
from typing import Any

from memloft.store.connection import Connection


def get(db: Connection, name: str) -> Any:
    row = db.execute("SELECT value FROM store_facts WHERE name = ?", (name,)).fetchone()
    return json.loads(row[0]) if row else None


def put(db: Connection, name: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO store_facts VALUES (?, ?)", (name, json.dumps(value)))
