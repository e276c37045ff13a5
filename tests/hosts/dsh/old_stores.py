"""Write stores as the dsh-memory plugin does."""

import base64
import json
import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

KEY = bytes(range(32))
GENERATION = "11111111-1111-4111-8111-111111111111"


def envelope(value, key=KEY):
    nonce = os.urandom(12)
    sealed = AESGCM(key).encrypt(nonce, json.dumps(value).encode(), b"dsh-memory:v2")
    parts = {"iv": nonce, "tag": sealed[-16:], "data": sealed[:-16]}
    head = {"format": "dsh-memory", "version": 2, "encrypted": True, "alg": "aes-256-gcm"}
    return json.dumps(head | {name: base64.b64encode(part).decode() for name, part in parts.items()})


def event(op, revision, generation=GENERATION, **fields):
    return {"op": op, "revision": revision, "generation": generation, **fields}


def encrypted_store(folder, memories=None, events=None, revision=0):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "key.bin").write_bytes(KEY)
    if memories is not None:
        snapshot = {"version": 2, "revision": revision, "generation": GENERATION, "memories": memories}
        (folder / "memories.json").write_text(envelope(snapshot))
    if events is not None:
        (folder / "memories.json.journal.jsonl").write_text("".join(envelope(e) + "\n" for e in events))
    return folder


def plaintext_store(folder, content):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "memories.json").write_text(json.dumps(content, indent=2))
    return folder
