"""Serving one page to this computer's browser, and answering that page alone.

It listens on the loopback address only. Its address holds a secret, so other users of the
computer and other pages in the browser can neither read the page nor ask for anything.
"""

import json
import logging
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

from eigenlips.errors import InputError

_MOST_BYTES = 20_000_000  # of a request

log = logging.getLogger(__name__)


class PageServer(ThreadingHTTPServer):
    """A server on a free port. Call `serve_forever`, and open `address`.

    Parameters
    ----------
    page : callable
        Returns the HTML.
    actions : mapping of str to callable
        What the page may post to. Each takes the keys of a JSON object, and returns JSON values.
        The message of an `InputError` goes to the page.

    Attributes
    ----------
    address : str
    """

    allow_reuse_address = False  # on Windows, that would let another program take the port

    def __init__(self, page: Callable[[], str], actions: Mapping[str, Callable[..., Any]]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.page, self.actions = page, actions
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.secret = secrets.token_urlsafe(16)
        self.address = f"http://{self.host}/{self.secret}/"

    def server_bind(self) -> None:
        """Bind without looking up the computer's name, which asks the network."""
        TCPServer.server_bind(self)


class _Handler(BaseHTTPRequestHandler):
    server: PageServer

    def do_GET(self) -> None:
        if self._wanted() != "":
            self.send_error(HTTPStatus.NOT_FOUND, "Open the address that eigenlips printed")
            return
        try:
            self._reply(HTTPStatus.OK, "text/html", self.server.page())
        except (InputError, OSError) as error:
            self._reply(HTTPStatus.CONFLICT, "text/plain", str(error))

    def do_POST(self) -> None:
        action = self.server.actions.get(self._wanted() or "")
        length = self.headers.get("Content-Length", "")
        is_own_page = self.headers.get("Origin") == f"http://{self.server.host}"
        if not (action and is_own_page and length.isdecimal() and int(length) <= _MOST_BYTES):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        try:
            answer = json.dumps(action(**json.loads(self.rfile.read(int(length)))))
        except (InputError, OSError) as error:
            self._reply(HTTPStatus.CONFLICT, "text/plain", str(error))
        except Exception as error:  # the page must never be left thinking that it was done
            log.exception("The page's request failed.")
            self._reply(HTTPStatus.INTERNAL_SERVER_ERROR, "text/plain", f"That failed: {error!r}")
        else:
            self._reply(HTTPStatus.OK, "application/json", answer)

    def _wanted(self) -> str | None:
        """Return what follows the secret, or None if the request is not for this very address."""
        secret, slash, rest = self.path.removeprefix("/").partition("/")
        knows_secret = secrets.compare_digest(secret.encode(), self.server.secret.encode())
        is_ours = knows_secret and slash and self.headers.get("Host") == self.server.host
        return rest if is_ours else None

    def _reply(self, status: HTTPStatus, media_type: str, text: str) -> None:
        body = text.encode(errors="replace")
        with suppress(ConnectionError):  # the page was closed meanwhile
            self.send_response(status)
            self.send_header("Content-Type", f"{media_type}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("X-Frame-Options", "DENY")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep requests, which hold the secret, off the terminal."""
