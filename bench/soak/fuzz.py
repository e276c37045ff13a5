"""Mangled input for the parsers that are memloft's own. Each must answer or refuse, and never fail."""

import json
import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from memloft import InputError, Memloft
from memloft.api.transfer import import_bytes
from memloft.doors.rpc.server import Code, Server
from memloft.notes.note import parse_note
from memloft.notes.read import SkippedNote
from memloft.text.dates import find_dates
from memloft.text.secrets.masking import mask_secrets
from memloft.text.secrets.stated import MASK

CASES, QUICK_CASES = 5000, 60
_NOW = datetime(2025, 3, 5, 12)
_PIECES = (
    *"09年月周前上十零:/-.,\"'`#>|*&!~\n \t\0\u202e😀ßİ²٣",
    "-1", "31", "9999", "9" * 30, "1e999", "NaN", "null", "true", "[]", "{}", "\\ud800", "\\u0000",
    "```", "---\n", "ago", "last ",
)  # fmt: skip
_VALUES: tuple[object, ...] = (
    None,
    True,
    -1,
    0,
    2**63,
    10**30,
    1e308,
    "",
    "\0",
    "\ud800",
    "0001-01-01",
    "9999-12-31",
    [],
    [[]],
    {},
)
_DATES = (
    "what did I do on 3 March 2024 or 2024-02-29", "between last Tuesday and 2 weeks ago", "Q3 2023, 12/31/99",
    "去年十二月三十一号到上周五", "三个月前的周末，2023年春节", "the past 10 days since May 5th",
)  # fmt: skip
_SECRETS = (
    "my password is hunter2!x", "数据库密码是：Abc12345", "postgres://app:s3cret@db.example:5432/x",
    'API_KEY="0123456789abcdef0123"', "Authorization: Bearer abc.def.ghi",
)  # fmt: skip
_NOTES = (
    "---\ntitle: 渡轮\ntags: [a, b]\nlevel: secret\n---\n# One\n\nText #tag\n\n- a\n  - b\n\n```py\nx = 1\n```\n",
    "Title\n===\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n> quote\n> > more\n\n<div>\nhtml\n</div>\n" + "长句。" * 60,
)  # fmt: skip
_CALLS = (
    ("search", {"query": "tea last week", "limit": 3, "session": "talk", "cwd": "."}),
    ("recall", {"prompt": "我喜欢什么茶", "session": "talk"}),
    ("save", {"text": "My tea is sencha", "tags": ["tea"], "replaces": None}),
    ("capture", {"session": "talk", "role": "user", "text": "我住在杭州", "time": "2025-03-05", "speaker": "A"}),
    ("forget", {"id": "abcdef"}),
)  # fmt: skip


def _mangled(chance: random.Random, text: str) -> str:
    for _ in range(chance.randint(1, 5)):
        start = chance.randint(0, len(text))
        end = start + chance.choice([0, 0, 1, 2, 8])
        insert = chance.choice([chance.choice(_PIECES), text[start:end] * chance.choice([0, 2, 40])])
        text = text[:start] + insert + text[end:]
    return text


def _with_an_odd_value(chance: random.Random, fields: dict[str, object]) -> dict[str, object]:
    name = chance.choice(sorted(fields))
    value = fields[name]
    return fields | {name: chance.choice([chance.choice(_VALUES), _mangled(chance, str(value))])}


def _cut(text: str) -> None:
    with suppress(SkippedNote):
        for chunk in parse_note(text, "note.md", 100).chunks:
            assert 1 <= chunk.line <= text.count("\n") + 1, "a chunk's line is outside the note"


def _mask(text: str) -> None:
    masked, place = mask_secrets(text), 0
    assert mask_secrets(masked) == masked, "masking again changes it"
    for kept in masked.split(MASK):
        place = text.find(kept, place)
        assert place >= 0, "masking changed more than it hid"
        place += len(kept)


def run(folder: Path, chance: random.Random, quick: bool) -> Iterator[str]:
    with Memloft(folder / "fuzzed") as loft:
        engine = loft._engine
        server = Server(lambda: loft)
        loft.save("My bicycle is a green Brompton", tags=["bike"])
        record = json.loads(list(loft.export())[-1])

        def an_import() -> str:
            line = json.dumps(_with_an_odd_value(chance, record | {"id": f"{chance.getrandbits(40):010x}"}))
            return chance.choice([line, line, _mangled(chance, line)])

        def take_in(text: str) -> None:
            with suppress(InputError):
                import_bytes(engine, text.encode(), dry_run=chance.random() < 0.95)

        def a_request() -> str:
            method, params = chance.choice(_CALLS)
            line = json.dumps({"id": 1, "method": method, "params": _with_an_odd_value(chance, dict(params))})
            return chance.choice([line, line, _mangled(chance, line)])

        def answer(text: str) -> None:
            reply = server.answer(text.encode())
            error = reply.get("error", {}) if isinstance(reply, dict) else {}
            assert error.get("code") not in (Code.INTERNAL, Code.UNAVAILABLE), error["message"]

        parsers: dict[str, tuple[Callable[[], str], Callable[[str], object]]] = {
            "dates": (lambda: _mangled(chance, chance.choice(_DATES)), lambda text: find_dates(text, _NOW)),
            "masking": (lambda: _mangled(chance, chance.choice(_SECRETS)), _mask),
            "chunking": (lambda: _mangled(chance, chance.choice(_NOTES)), _cut),
            "import": (an_import, take_in),
            "protocol": (a_request, answer),
        }
        cases = QUICK_CASES if quick else CASES
        for name, (make, parse) in parsers.items():
            slowest, failures = 0.0, {}
            for _ in range(cases):
                text, started = make(), time.process_time()
                try:
                    parse(text)
                except Exception as error:
                    failures[repr(error)[:60]] = f"{name}: {error!r:.300} for {text!r:.600}"
                slowest = max(slowest, time.process_time() - started)
            yield from failures.values()
            print(f"  {name}: {cases:,} inputs, the slowest {slowest:.2f} s", flush=True)
        yield from (finding.problem for finding in loft.doctor().findings)
