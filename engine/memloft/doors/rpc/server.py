"""JSON-RPC 2.0, one object a line. Requests are answered in order, so each sees the writes before it."""

import json
import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, BinaryIO

import msgspec

from memloft import Memloft
from memloft.doors.rpc.methods import METHODS, Methods, call
from memloft.errors import InputError, MemloftError
from memloft.messages import Message, log, message_of, notice, say, to_data, worded

MAX_LINE_BYTES = 8 * 1024 * 1024
MAX_BATCH = 1000
_HALF_A_PAIR = re.compile("[\ud800-\udfff]")


class Code(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    NO_SUCH_METHOD = -32601
    BAD_INPUT = -32602
    INTERNAL = -32603
    UNAVAILABLE = -32000


def _error(request_id: object, code: Code, message: str) -> dict[str, object]:
    error: dict[str, object] = {"code": code, "message": message}
    if isinstance(message, Message):
        error["data"] = {"code": message.code, "arguments": to_data(message)["arguments"]}
    return {"jsonrpc": "2.0", "id": request_id, "error": _without_half_pairs(error)}


def _without_half_pairs(value: object) -> Any:
    return json.loads(_HALF_A_PAIR.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def _in_chinese(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.replace(value, **_in_chinese(msgspec.structs.asdict(value)))
    if isinstance(value, dict):
        return {key: _in_chinese(each) for key, each in value.items()}
    return [_in_chinese(each) for each in value] if isinstance(value, list | tuple) else worded(value, "zh")


def _lines(source: BinaryIO) -> Iterator[bytes | None]:
    """None stands for a line over the limit, which is passed over without being held."""
    while line := source.readline(MAX_LINE_BYTES + 1):
        if len(line) <= MAX_LINE_BYTES or line.endswith(b"\n"):
            yield line
            continue
        while line and not line.endswith(b"\n"):
            line = source.readline(MAX_LINE_BYTES)
        yield None


def _parse(line: bytes) -> Any:
    request = json.loads(line.decode("utf-8-sig"))
    if b"\\ud" in line.lower():  # JavaScript sends half an emoji when it cuts a string in the middle of one
        return _without_half_pairs(request)
    return request


class Server:
    """Stays up when the store cannot be opened, so that the host can show the cause and try again."""

    def __init__(self, start: Callable[[], Memloft], methods: Methods = METHODS) -> None:
        self._methods = methods
        self._start = start
        self._loft: Memloft | None = None

    def serve(self, source: BinaryIO, sink: BinaryIO) -> None:
        try:
            self._running()
        except (MemloftError, OSError) as error:
            notice(message_of(error))
        try:
            for line in _lines(source):
                if (answer := self.answer(line)) is not None:
                    sink.write(msgspec.json.encode(answer) + b"\n")
                    sink.flush()
        finally:
            if self._loft:
                self._loft.close()

    def _running(self) -> Memloft:
        if self._loft is None:
            try:
                self._loft = self._start()
            except InputError as error:  # a bad setting is no fault of the request that meets it
                raise MemloftError(message_of(error)) from error
        return self._loft

    def answer(self, line: bytes | None) -> object:
        if line is None:
            return _error(
                None, Code.INVALID_REQUEST, say("doors.line_too_large", megabytes=MAX_LINE_BYTES // 2**20)
            )
        if not line.strip():
            return None
        try:
            request = _parse(line)
        except RecursionError:
            return _error(None, Code.PARSE_ERROR, say("doors.nested_too_deeply"))
        except ValueError as error:
            return _error(None, Code.PARSE_ERROR, say("doors.not_json", cause=error))
        if isinstance(request, list) and len(request) > MAX_BATCH:
            return _error(None, Code.INVALID_REQUEST, say("doors.batch_too_large", limit=MAX_BATCH))
        if isinstance(request, list) and request:
            return [answer for answer in map(self._answer_one, request) if answer] or None
        return self._answer_one(request)

    def _answer_one(self, request: object) -> dict[str, object] | None:
        if not isinstance(request, dict) or not isinstance(request.get("id"), str | int | float | None):
            return _error(None, Code.INVALID_REQUEST, say("doors.not_a_request"))
        request_id, name = request.get("id"), request.get("method")
        if not isinstance(name, str):
            return _error(request_id, Code.INVALID_REQUEST, say("doors.method_missing"))
        answer = self._run(request_id, name, {} if request.get("params") in (None, []) else request["params"])
        return answer if "id" in request else None

    def _run(self, request_id: object, name: str, params: object) -> dict[str, object]:
        if name not in self._methods:
            return _error(request_id, Code.NO_SUCH_METHOD, say("doors.no_such_method", name=name))
        wants_chinese = isinstance(params, dict) and params.get("language") == "zh"
        as_asked = _in_chinese if wants_chinese else lambda value: value
        try:
            # Encoded here, so that a result which JSON cannot hold fails only its own request.
            result = msgspec.json.encode(as_asked(call(self._running(), name, params, self._methods)))
            return {"jsonrpc": "2.0", "id": request_id, "result": msgspec.Raw(result)}
        except InputError as error:
            return _error(request_id, Code.BAD_INPUT, as_asked(message_of(error)))
        except (MemloftError, OSError) as error:
            return _error(request_id, Code.UNAVAILABLE, as_asked(message_of(error)))
        except Exception as error:  # one bad request must not end the host's memory
            log.exception("%s failed", name)
            bug = say("doors.internal", method=name, kind=type(error).__name__, cause=error)
            return _error(request_id, Code.INTERNAL, as_asked(bug))
