"""Input past each stated limit, given to a real `memloft serve` whose memory and processor time are capped."""

import json
import os
import random
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from children import Child, Tell

from memloft import InputError, Memloft
from memloft.doors.rpc.server import MAX_LINE_BYTES, Code
from memloft.memories.draft import MAX_SAVED_CHARS, MAX_TAGS
from memloft.notes.note import MAX_NOTE_LINES
from memloft.notes.read import MAX_NOTE_BYTES
from memloft.text.identity import MAX_INPUT_CHARS
from memloft.transfer import json_lines, reading

MEMORY_CAP_BYTES = 1024**3
PROCESSOR_CAP_SECONDS = 60
DEEP = 100_000
HUGE_BYTES = 8 * 1024**3


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_CAP_SECONDS, PROCESSOR_CAP_SECONDS))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))


def _request(method: str, **params: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


def _requests() -> dict[str, bytes]:
    long = "a" * (MAX_INPUT_CHARS + 1)
    return {
        "a query": _request("search", query=long),
        "a prompt": _request("recall", prompt=long * 50, session="talk"),
        "a memory": _request("save", text="记" * (MAX_SAVED_CHARS + 1)),
        "a memory's tags": _request("save", text="Tea", tags=[f"t{n}" for n in range(MAX_TAGS + 1)]),
        "a protocol line": b"x" * (4 * MAX_LINE_BYTES),
        "nested JSON": b"[" * DEEP + b"]" * DEEP,
    }


def _notes() -> dict[str, tuple[str, bool]]:
    """With whether the whole note is skipped. Otherwise the part past the limit is only not parsed."""
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(15))
    return {
        "a note's size": ("x" * (MAX_NOTE_BYTES + 1), True),
        "a note's lines": ("x\n" * (MAX_NOTE_LINES + 1), True),
        "one long line": ("word " * (DEEP // 5), False),
        "nested quotes": (">" * DEEP + " deep", False),
        "nested lists": ("- " * (DEEP // 2) + "deep", False),
        "nested brackets": ("[" * DEEP + "deep", False),
        "nested YAML": (f"---\ntags: {'[' * 20_000}{']' * 20_000}\n---\nText", False),
        "multiplying YAML aliases": (f"---\na0: &a0 [x]\n{aliases}tags: *a15\n---\nText", False),
    }


def _serve(folder: Path, seconds: dict[str, float]) -> Iterator[str]:
    notes = folder / "notes"
    notes.mkdir()
    settings = json.dumps({"roots": [str(notes)]})
    command = [
        sys.executable,
        "-m",
        "memloft",
        "serve",
        "--home",
        str(folder / "home"),
        "--settings",
        settings,
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, preexec_fn=_cap
    ) as served:

        def ask(line: bytes, case: str | None = None) -> Any:
            assert served.stdin and served.stdout
            started = time.monotonic()
            served.stdin.write(line + b"\n")
            served.stdin.flush()
            answer = json.loads(served.stdout.readline())
            seconds.update({case: time.monotonic() - started} if case else {})
            return answer

        (notes / "note.md").write_text("The ferry leaves at seven.")
        ask(_request("save", text="My favourite tea is lapsang"))
        ask(_request("sync"))
        for case, line in _requests().items():
            if ask(line, case).get("error", {}).get("code", Code.INTERNAL) == Code.INTERNAL:
                yield f"{case} was not refused"
        for case, (text, is_skipped) in _notes().items():
            (folder / "next.md").write_text(text)
            (folder / "next.md").replace(notes / "note.md")
            if ask(_request("sync"), case).get("result", {}).get("filesSkipped") != is_skipped:
                yield f"{case} was not {'skipped' if is_skipped else 'read'}"
        os.truncate(notes / "note.md", HUGE_BYTES)
        if ask(_request("sync"), "a note of 8 GB").get("result", {}).get("filesSkipped") != 1:
            yield "a note of 8 GB was not skipped"
        if not ask(_request("search", query="lapsang")).get("result", {}).get("hits"):
            yield "serve did not go on"


def _import(tell: Tell, folder: Path) -> None:
    _cap()
    files = {
        "an import's lines": "{}\n" * (reading.MAX_LINES + 1),
        "an import's line": json.dumps({"text": "x" * json_lines.MAX_LINE_CHARS}),
        "an import's nested JSON": "[" * json_lines.MAX_LINE_CHARS,
        "an import of 8 GB": "",
    }
    path = folder / "import.jsonl"
    with Memloft(folder / "home") as loft:
        for case, text in files.items():
            path.write_text(text)
            os.truncate(path, len(text) or HUGE_BYTES)
            started = time.monotonic()
            try:
                loft.import_(path)
                tell((case, None))
            except InputError as error:
                is_for_the_limit = "limit" in str(error) or "nested" in str(error)
                tell((case, time.monotonic() - started if is_for_the_limit else None))


def run(folder: Path, chance: random.Random, quick: bool) -> Iterator[str]:
    seconds: dict[str, float] = {}
    yield from _serve(folder, seconds)
    child = Child(_import, folder)
    for case, took in child.rest():
        if took is None:
            yield f"{case} was not refused"
        else:
            seconds[case] = took
    if child.process.exitcode:
        yield "the import failed with something other than a refusal"
    for case, took in seconds.items():
        print(f"  {case}: {took:.2f} s")
