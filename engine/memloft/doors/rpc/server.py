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
from memloft.notices import log, notice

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
    return {
        "jsonrpc": "2.0",
        "id": request_id,
        "error": {"code": code, "message": _HALF_A_PAIR.sub("\ufffd", message)},
    }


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
        return json.loads(_HALF_A_PAIR.sub("\ufffd", json.dumps(request, ensure_ascii=False)))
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
            notice(str(error))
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
                raise MemloftError(str(error)) from error
        return self._loft

    def answer(self, line: bytes | None) -> object:
        if line is None:
            return _error(
                None, Code.INVALID_REQUEST, f"The line is over the limit of {MAX_LINE_BYTES // 2**20} MB."
            )
        if not line.strip():
            return None
        try:
            request = _parse(line)
        except RecursionError:
            return _error(None, Code.PARSE_ERROR, "The JSON is nested too deeply.")
        except ValueError as error:
            return _error(None, Code.PARSE_ERROR, f"The line is not JSON in UTF-8: {error}.")
        if isinstance(request, list) and len(request) > MAX_BATCH:
            return _error(None, Code.INVALID_REQUEST, f"A batch holds at most {MAX_BATCH:,} requests.")
        if isinstance(request, list) and request:
            return [answer for answer in map(self._answer_one, request) if answer] or None
        return self._answer_one(request)

    def _answer_one(self, request: object) -> dict[str, object] | None:
        if not isinstance(request, dict) or not isinstance(request.get("id"), str | int | float | None):
            return _error(
                None, Code.INVALID_REQUEST, "A request is an object with `method`, `params` and `id`."
            )
        request_id, name = request.get("id"), request.get("method")
        if not isinstance(name, str):
            return _error(request_id, Code.INVALID_REQUEST, "The request names no `method`.")
        answer = self._run(request_id, name, {} if request.get("params") in (None, []) else request["params"])
        return answer if "id" in request else None

    def _run(self, request_id: object, name: str, params: object) -> dict[str, object]:
        if name not in self._methods:
            return _error(request_id, Code.NO_SUCH_METHOD, f"There is no method {name!r:.60}.")
        try:
            # Encoded here, so that a result which JSON cannot hold fails only its own request.
            result = msgspec.Raw(msgspec.json.encode(call(self._running(), name, params, self._methods)))
            return {"jsonrpc": "2.0", "id": request_id, "result": result}
        except InputError as error:
            return _error(request_id, Code.BAD_INPUT, str(error))
        except (MemloftError, OSError) as error:
            return _error(request_id, Code.UNAVAILABLE, str(error))
        except Exception as error:  # one bad request must not end the host's memory
            log.exception("%s failed", name)
            return _error(request_id, Code.INTERNAL, f"{name} failed: {type(error).__name__}: {error}")
