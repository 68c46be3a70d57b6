"""Which requests the studio takes.

The token is the first part of every path, so the page's own files need it too, and no cookie shows
it to other servers on this machine.
"""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since that of an SSH tunnel's near end may differ from ours.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_MOST_BYTES = 128 * 2**20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, max-age=86400",  # of the page, whose address is new at each start
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    def _refusal(self, scope: Scope) -> tuple[str, int] | None:
        headers, given = Headers(scope=scope), scope["path"].lstrip("/").partition("/")[0]
        if not _LOOPBACK.fullmatch(host := headers.get("host", "")):
            return "The studio answers only at 127.0.0.1 or localhost.", 403
        if headers.get("origin", own := f"http://{host}") != own:
            return "The studio answers only its own page.", 403
        if not secrets.compare_digest(given.encode(), self._token.encode()):
            return "This address lacks the studio's token. Open the one that it printed.", 403
        if int(headers.get("content-length", 0)) > _MOST_BYTES:
            return f"This is over {_MOST_BYTES // 2**20} MiB. Open a smaller file.", 413
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] != "lifespan" and (refusal := self._refusal(scope)):
            await PlainTextResponse(*refusal)(scope, receive, send)
        else:
            await self._app(scope, receive, send_with_headers)
