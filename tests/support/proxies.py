"""A proxy on loopback that speaks HTTP and SOCKS5, and leads to one local port and nowhere else."""

import os
import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class _Relay(BaseRequestHandler):
    def handle(self):
        client = self.request
        if client.recv(1, socket.MSG_PEEK) == b"\x05":
            client.recv(257)
            client.sendall(b"\x05\x00")  # No password is needed.
            client.recv(262)
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))  # The connection is made.
        self.server.connections += 1
        with socket.create_connection(("127.0.0.1", self.server.target)) as server, suppress(OSError):
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65_536)):
                    return
                (server if source is client else client).sendall(data)


@contextmanager
def serving(server):
    server.daemon_threads = True
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def proxy_to(port):
    proxy = ThreadingTCPServer(("127.0.0.1", 0), _Relay)
    proxy.target, proxy.connections = port, 0
    proxy.address = f"127.0.0.1:{proxy.server_address[1]}"
    return serving(proxy)


def without_proxies():
    return {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
