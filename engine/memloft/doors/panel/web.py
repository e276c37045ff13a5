"""The panel without DSH: a loopback web server that only the holder of its address can use."""

import asyncio
import json
import secrets
import socket
from concurrent.futures import ThreadPoolExecutor

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from memloft import Memloft
from memloft.doors.panel.files import HEADERS, page_files
from memloft.doors.panel.methods import PANEL_METHODS
from memloft.doors.rpc.server import MAX_LINE_BYTES, Server
from memloft.errors import MemloftError
from memloft.messages import say

_LOOPBACK = "127.0.0.1"


class PanelServer:
    """The token is in the path, because a cookie would also go to every other port of this machine."""

    def __init__(self, loft: Memloft, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise MemloftError(say("doors.cannot_listen", port=port, cause=error.strerror)) from error
        # Without this, each small answer waits some 40 ms for the browser's delayed acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = self._socket.getsockname()[1]
        self._token = secrets.token_urlsafe(24)
        self._hosts = {f"{_LOOPBACK}:{port}", f"localhost:{port}"}
        self._files = page_files()
        self._protocol = Server(lambda: loft, PANEL_METHODS)
        self._in_order = ThreadPoolExecutor(1, "memloft panel")
        self.url = f"http://{_LOOPBACK}:{port}/{self._token}/"
        app = Starlette(routes=[Route("/{path:path}", self._respond, methods=["GET", "POST"])])
        self._server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none")
        )

    def run(self) -> None:
        """Until `stop`, Ctrl-C or SIGTERM."""
        with self._socket, self._in_order:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    async def _respond(self, request: Request) -> Response:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if host not in self._hosts or origin not in (None, f"http://{host}"):
            return _refusal(403, say("doors.foreign_page"))
        token, slash, name = request.path_params["path"].partition("/")
        if not slash or not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return _refusal(403, say("doors.open_whole_address"))
        if request.method == "POST" and name == "rpc":
            return await self._call(request)
        if request.method != "POST" and (file := self._files.get(name or "index.html")):
            return Response(file.text, media_type=file.type, headers=HEADERS)
        return _refusal(404, say("doors.no_such_page"))

    async def _call(self, request: Request) -> Response:
        body = bytearray()
        async for piece in request.stream():
            body += piece
            if len(body) > MAX_LINE_BYTES:
                return _refusal(413, say("doors.request_too_large", megabytes=MAX_LINE_BYTES // 2**20))
        try:
            is_allowed = json.loads(body)["method"] in PANEL_METHODS
        except (ValueError, TypeError, KeyError, RecursionError):
            return _refusal(400, say("doors.one_request_only"))
        if not is_allowed:
            return _refusal(403, say("doors.panel_methods_only"))
        answer = await asyncio.wrap_future(self._in_order.submit(self._protocol.answer, bytes(body)))
        return Response(msgspec.json.encode(answer), media_type="application/json", headers=HEADERS)


def _refusal(status: int, reason: str) -> Response:
    return PlainTextResponse(reason, status, HEADERS)
