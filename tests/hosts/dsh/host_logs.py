"""Write session logs as DSH does, in its formats 0, 3 and 4."""

import json
import uuid
from datetime import UTC, datetime

import zstandard

LONG_AGO = 1_700_000_000_000


def blocks(text):
    return [{"type": "text", "text": text}]


class Log:
    def __init__(self, session, version=4, cwd="/projects/shop", now=LONG_AGO, **header):
        self.header = {
            "type": "session",
            "version": version,
            "id": session,
            "createdAt": now,
            "cwd": cwd,
            **header,
        }
        self.events = []
        self.now = now
        self.said = []  # what the plugin would have sent for the plain turns

    def add(self, type, **data):
        self.now += 1000
        self.events.append({"type": type, "seq": len(self.events), "time": self.now, "data": data})
        return self

    def message(self, text, **source):
        return self.add(
            "user/message", id=str(uuid.uuid4()), role="user", content=blocks(text), source=source
        )

    def prompt(self, text):
        self.add("turn/start").message(text, kind="user")
        self._turn = self.events[-1]["data"]["id"]
        self._note("user", text)
        return self.message(
            "Current runtime context: the Plover sandbox is read-only.", kind="runtime-context"
        )

    def recall(self, line):
        source = (
            {"kind": "plugin:memloft"}
            if self.header["version"] >= 4
            else {"kind": "plugin", "plugin": "memloft"}
        )
        return self.message(f"<memloft-recall>\nFrom memory:\n{line}\n</memloft-recall>", **source)

    def call(self, name, arguments, result="Done."):
        call, arguments = str(uuid.uuid4()), json.dumps(arguments)
        step = [
            *blocks("First I will inspect the Godwit ledger."),
            {"type": "tool-call", "id": call, "name": name},
        ]
        self.add("assistant/message", message={"id": str(uuid.uuid4()), "role": "assistant", "content": step})
        self.add("tool/call", callId=call, name=name, arguments=arguments)
        content = blocks(result)
        if self.header["version"] < 4:
            content = [{"type": "tool-result", "toolCallId": call, "content": content}]
        source = {"kind": "tool", "callId": call}
        return self.add(
            "tool/result", message={"id": str(uuid.uuid4()), "source": source, "content": content}
        )

    def reply(self, text="Understood.", reason="completed"):
        content = [{"type": "reasoning", "text": "Thinking about the Avocet cluster."}, *blocks(text)]
        self.add(
            "assistant/message", message={"id": str(uuid.uuid4()), "role": "assistant", "content": content}
        )
        self._note("assistant", text)
        return self.add("turn/end", reason={"kind": reason})

    def turn(self, prompt, reply="Understood."):
        return self.prompt(prompt).reply(reply)

    def command(self, typed):
        return self.add("command/run", name="memory", args=f" {typed}", source={"kind": "user"})

    def fork(self, session):
        version = self.header["version"]
        seed = {"seedLength": len(self.events)} if version == 0 else {"isSeeded": True}
        fork = Log(session, version, now=self.now, parentSession=self.header["id"], **seed)
        fork.events = list(self.events)
        return fork.add("session/end-seed", **({} if version == 0 else {"inherited": True}))

    def subagent(self, session):
        return Log(session, now=self.now, origin="subagent", parentSession=self.header["id"])

    def _note(self, role, text):
        time = datetime.fromtimestamp(self.now / 1000, UTC).isoformat()
        caller = {"session": self.header["id"], "cwd": self.header["cwd"], "turn": self._turn}
        self.said.append({**caller, "role": role, "text": text, "time": time})

    def write(self, sessions, compressed=True):
        version = self.header["version"]
        name = f"session{f'.v{version}' if version else ''}.jsonl{'.zstd' if compressed else ''}"
        path = sessions / "--projects-shop--" / self.header["id"] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = [json.dumps(line).encode() + b"\n" for line in (self.header, *self.events)]
        pack = zstandard.ZstdCompressor(write_checksum=True).compress if compressed else bytes
        path.write_bytes(b"".join(map(pack, lines)))
        return path
