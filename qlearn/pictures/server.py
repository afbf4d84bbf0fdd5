"""The lattice page on loopback, for state spaces too large to embed."""

from __future__ import annotations

import json
import secrets
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from qlearn_bridge import InputError

from ..knowledge.questions import Questions
from .page import Picker, page


def make_server(kb: Questions, port: int = 0) -> tuple[ThreadingHTTPServer, str]:
    """A server that is not yet serving, and its address.

    The address holds a secret, so other users and other web pages cannot read the rules.
    """
    root = f"/{secrets.token_urlsafe(16)}/"
    html, picker = page(kb, served=True).encode(), Picker(kb)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if self.path == root:
                self._send("text/html; charset=utf-8", html)
            elif self.path.startswith(f"{root}why/"):
                try:
                    (answer,) = picker.answers([self.path.removeprefix(f"{root}why/")])
                except (KeyError, ValueError):
                    self.send_error(400, "no such state")
                else:
                    self._send("application/json", json.dumps(answer).encode())
            else:
                self.send_error(404)

        def _send(self, kind: str, body: bytes) -> None:
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            """Requests are not logged."""

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on port {port}: {error}") from None
    return server, f"http://127.0.0.1:{server.server_port}{root}"
