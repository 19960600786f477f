"""Who may call: the holders of keys or, while there are none, programs on this machine."""

import math
import time

from sqlalchemy import Engine
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send
from structlog.contextvars import bind_contextvars

from everspan.api.problems import problem_response
from everspan.errors import EverspanError, Forbidden, Unauthorized, Unavailable
from everspan.service.keys import CACHE_SECONDS, ApiKey, digest, list_keys
from everspan.settings import Settings, is_loopback
from everspan.store.database import DATABASE_AWAY

# The rest (health, the console's files, the API's description) holds nothing of the users'.
_PROTECTED_PATHS = ("/v1", "/metrics")
_READING_METHODS = ("GET", "HEAD", "OPTIONS")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class AccessGuard:
    """Middleware, so that a stranger is turned away before a byte of the body is read."""

    def __init__(self, app: ASGIApp, engine: Engine, settings: Settings) -> None:
        self._app = app
        self._engine = engine
        self._always_needs_key = settings.require_key or not is_loopback(settings.host)
        self._keys: dict[bytes, ApiKey] = {}
        self._loaded_at = -math.inf

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] != "lifespan":
            try:
                await self._admit(HTTPConnection(scope))
            except EverspanError as error:
                answer = problem_response(error)
        await answer(scope, receive, send)

    async def _admit(self, request: HTTPConnection) -> None:
        protected = request.scope["path"].startswith(_PROTECTED_PATHS)
        foreign = None if self._always_needs_key else _foreign_sign(request)
        if not protected and not foreign:
            return
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        offered = digest(secret.strip()) if scheme.lower() == "bearer" else None
        await self._load_keys(offered)
        if self._keys or self._always_needs_key:
            if protected:
                self._check_key(offered, request.scope.get("method", ""))
        elif foreign:
            raise Forbidden(
                f"Without API keys only this machine is served, and this request {foreign}. "
                "Make a key with `everspan keys create NAME`."
            )

    def _check_key(self, offered: bytes | None, method: str) -> None:
        if offered is None:
            raise Unauthorized(
                "Send an API key, as `Authorization: Bearer KEY`. The command line and the client "
                "take it from EVERSPAN_API_KEY."
            )
        key = self._keys.get(offered)
        if key is None or key.revoked_at:
            raise Unauthorized("This API key is unknown, or has been revoked.")
        bind_contextvars(key_name=key.name)
        if key.read_only and method not in _READING_METHODS:
            raise Forbidden("This API key is read-only.")

    async def _load_keys(self, offered: bytes | None) -> None:
        now = time.monotonic()
        if now - self._loaded_at < CACHE_SECONDS and (offered is None or offered in self._keys):
            return
        try:
            keys = await run_in_threadpool(list_keys, self._engine)
        except DATABASE_AWAY:
            raise Unavailable("The database cannot be reached. Try again shortly.") from None
        # A slow answer must not replace a newer one.
        if now > self._loaded_at:
            self._keys, self._loaded_at = {key.digest: key for key in keys}, now


def _foreign_sign(request: HTTPConnection) -> str | None:
    """What shows that a request was made by a web page, or came from another machine."""
    headers = request.headers
    host = headers.get("host", "").lower()
    name, _, port = host.rpartition(":")
    if not is_loopback((name if port.isdigit() else host).strip("[]")):
        return "is addressed to another host"
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return "has another origin"
    # Browsers send no Origin for an image or a script. Following a link is harmless.
    other_site = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if other_site and headers.get("sec-fetch-dest") != "document":
        return "was made by another site"
    if any(name in headers for name in _PROXY_HEADERS):
        return "came through a proxy"
    if (server := request.scope.get("server")) and not is_loopback(server[0]):
        return "came in on a network address"
    return None
