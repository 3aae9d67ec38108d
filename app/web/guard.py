"""Who may talk to the server. It stands before every route, Gradio's and images included."""

import base64
import getpass
import ipaddress
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from fastapi.requests import HTTPConnection
from fastapi.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


class Guard:
    def __init__(self, app: ASGIApp, admits: Callable[[str, str], bool] | None) -> None:
        """Without a test of name and password, the one user is whoever sits at this computer."""
        self._app = app
        self._admits = admits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        if _from_another_site(request):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if self._admits is None:
            # A foreign name that resolves to this computer would let that site read the images.
            if not is_loopback(urlsplit(f"//{request.headers.get('host', '')}").hostname):
                return PlainTextResponse("Open Fieldmark at 127.0.0.1.", 403)
            request.scope["user"] = getpass.getuser()
            return None
        with suppress(ValueError):
            credentials = request.headers.get("authorization", "").removeprefix("Basic ")
            name, _, password = base64.b64decode(credentials).decode().partition(":")
            if self._admits(name, password):
                request.scope["user"] = name
                return None
        challenge = {"WWW-Authenticate": 'Basic realm="Fieldmark", charset="UTF-8"'}
        return PlainTextResponse("Log in with your Fieldmark name and password.", 401, challenge)


def _from_another_site(request: HTTPConnection) -> bool:
    headers = request.headers
    if "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host"):
        return True
    is_followed_link = request.scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_followed_link
