"""The files of the dsh-memory plugin: decrypt its snapshot and replay its journal. Nothing is written."""

import base64
import contextlib
from pathlib import Path
from typing import Any

from memloft.errors import InputError
from memloft.messages import notice, say
from memloft.store.home import Home, dsh_home
from memloft.transfer.reading import MAX_LINES, decoded, numbered_lines, parsed, read_file

SNAPSHOT = "memories.json"
JOURNAL = "memories.json.journal.jsonl"
_ASSOCIATED_DATA = b"dsh-memory:v2"
_KEY_BYTES = 32

Fields = dict[str, Any]
_MARKER = "dsh-memory-mentioned"


def usual_folder() -> Path:
    return dsh_home() / "storages" / "dsh-memory"


def holds_a_store(folder: Path) -> bool:
    return (folder / SNAPSHOT).exists() or (folder / JOURNAL).exists()


class _Pool:
    """No two records share an id or a text."""

    def __init__(self) -> None:
        self.by_text: dict[str, Fields] = {}
        self._texts: dict[str, str] = {}

    def add(self, record: object, *, replacing: bool) -> None:
        if not isinstance(record, dict) or not isinstance(record.get("text"), str):
            return
        if not (text := " ".join(record["text"].lower().split())):
            return
        uid = _id_of(record)
        if not replacing and (text in self.by_text or uid in self._texts):
            return
        self.remove(uid)
        self.remove(_id_of(self.by_text.pop(text, {})))
        self.by_text[text] = record
        if uid:
            self._texts[uid] = text

    def remove(self, uid: str) -> None:
        self.by_text.pop(self._texts.pop(uid, ""), None)


def live_records(snapshot_file: Path) -> list[Fields]:
    folder = snapshot_file.parent
    # The journal first: if the plugin compacts between the two reads, the snapshot has those events.
    journal, snapshot_text = _text_of(folder / JOURNAL), _text_of(snapshot_file)
    cipher = _Cipher(folder / "key.bin")
    snapshot = None if snapshot_text is None else _snapshot(snapshot_text, cipher, str(snapshot_file))
    pool = _Pool()
    for record in snapshot["memories"] if snapshot else ():
        pool.add(record, replacing=False)
    for event in _events(journal or "", cipher, str(folder / JOURNAL)):
        if _revision(event) <= _revision(snapshot or {}):
            continue
        if snapshot and event.get("generation") and event["generation"] != snapshot.get("generation"):
            continue
        if event.get("op") == "put":
            pool.add(event.get("memory"), replacing=True)
        elif event.get("op") == "delete":
            pool.remove(_id_of(event))
        elif event.get("op") == "clear":
            pool = _Pool()
    return list(pool.by_text.values())


def _text_of(path: Path) -> str | None:
    return decoded(read_file(path), str(path)) if path.exists() else None


def _id_of(fields: Fields) -> str:
    return uid if isinstance(uid := fields.get("id"), str) else ""


def _revision(fields: Fields) -> float:
    return revision if isinstance(revision := fields.get("revision"), int | float) else 0


def _snapshot(text: str, cipher: "_Cipher", name: str) -> Fields:
    content = parsed(text, name)
    if isinstance(content, dict) and content.get("format") == "dsh-memory" and content.get("encrypted"):
        content = cipher.opened(content, name)
    snapshot = {"memories": content} if isinstance(content, list) else content
    if not isinstance(snapshot, dict) or not isinstance(snapshot.get("memories"), list):
        raise InputError(say("hosts.no_memories_list", name=name))
    if len(snapshot["memories"]) > MAX_LINES:
        raise InputError(say("hosts.too_many_memories", name=name, limit=MAX_LINES))
    return snapshot


def _events(journal: str, cipher: "_Cipher", name: str) -> list[Fields]:
    lines = list(numbered_lines(journal, name))
    events = []
    for number, line in lines:
        place = say("transfer.line", name=name, number=number)
        try:
            envelope = parsed(line, place)
        except InputError:
            if number == lines[-1][0]:  # an interrupted write, which the plugin ignores too
                break
            raise
        events.append(cipher.opened(envelope, place))
    return [event for event in events if isinstance(event, dict)]


class _Cipher:
    """The key is read only when something is encrypted."""

    def __init__(self, key_file: Path) -> None:
        self._key_file = key_file
        self._key = b""

    def opened(self, envelope: Any, place: str) -> Any:
        from Cryptodome.Cipher import AES

        self._key = self._key or self._read_key(place)
        try:
            nonce, data, tag = (base64.b64decode(envelope[part]) for part in ("iv", "data", "tag"))
            cipher = AES.new(self._key, AES.MODE_GCM, nonce=nonce)
            cipher.update(_ASSOCIATED_DATA)
            plain = cipher.decrypt_and_verify(data, tag)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(say("hosts.cannot_decrypt", place=place, key_file=self._key_file)) from error
        return parsed(plain, place)

    def _read_key(self, place: str) -> bytes:
        if not self._key_file.exists():
            raise InputError(say("hosts.key_missing", place=place, key_file=self._key_file))
        if len(key := read_file(self._key_file)) != _KEY_BYTES:
            raise InputError(
                say("hosts.bad_key_size", key_file=self._key_file, size=len(key), expected=_KEY_BYTES)
            )
        return key


def mention_dsh_memory(home: Home) -> None:
    folder = usual_folder()
    with contextlib.suppress(OSError):  # a hint must not stop the engine
        if holds_a_store(folder) and mark_as_mentioned(home):
            notice(say("hosts.dsh_memory_found", folder=folder, home=home.folder))


def mark_as_mentioned(home: Home) -> bool:
    """True for only one process, ever."""
    try:
        (home.folder / _MARKER).touch(mode=0o600, exist_ok=False)
    except OSError:
        return False
    return True
