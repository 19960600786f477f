"""Reading the bodies of requests, within the limits."""

import asyncio
import codecs
import io
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from fastapi import Request
from pydantic_core import from_json

from everspan.errors import InvalidData, LimitExceeded, UnsupportedMediaType

MAX_NESTING = 200
"""That of pydantic's JSON parser."""
MAX_BRACKETS = 8_000_000
"""A list takes three bytes in a body, and some thirty times that in memory."""
MAX_OPTIONS_BYTES = 2**20
MAX_FIELDS = 100
"""With the size of options, this bounds the faults that validation would have to list."""
LARGE_BODIES_AT_ONCE = 2
_LARGE_BYTES = 2**20


async def read_body(request: Request, setting: str | None) -> bytes:
    """The body, refused as soon as it is known to be past its limit: a setting, if it is data."""
    limit, advice = MAX_OPTIONS_BYTES, ""
    if setting:
        limit = int(getattr(request.app.state.service.settings, setting))
        advice = f" that EVERSPAN_{setting.upper()} sets; send it in parts"
    too_large = LimitExceeded(f"the body is over the limit of {limit:,} bytes{advice}")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = io.BytesIO()
    async for chunk in request.stream():
        if body.tell() + len(chunk) > limit:
            raise too_large
        body.write(chunk)
    return body.getvalue()


def turn_for(request: Request, body: bytes) -> AbstractAsyncContextManager[None]:
    """A large body grows many times over as it is parsed, so only a few are handled at once."""
    turns: asyncio.Semaphore = request.app.state.large_bodies
    return turns if len(body) > _LARGE_BYTES else nullcontext()


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


class JsonRequest(Request):
    """A request whose body has been read and parsed."""

    def __init__(self, request: Request, body: bytes) -> None:
        super().__init__(request.scope, request.receive)
        self._content = body
        self._value = _parse(request, body) if body else None

    async def body(self) -> bytes:
        return self._content

    async def json(self) -> Any:
        return self._value


def _parse(request: Request, body: bytes) -> Any:
    if media_type(request) != "application/json" or "content-encoding" in request.headers:
        raise UnsupportedMediaType("send plain JSON, with Content-Type: application/json")
    if len(body) > MAX_BRACKETS and body.count(b"[") + body.count(b"{") > MAX_BRACKETS:
        raise LimitExceeded(f"the body has over {MAX_BRACKETS:,} lists and objects; split it")
    try:
        value = from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise LimitExceeded(f"the JSON is nested over {MAX_NESTING} levels deep") from None
        raise InvalidData(f"the body is not valid JSON: {error}") from None
    if isinstance(value, dict) and len(value) > MAX_FIELDS:
        raise LimitExceeded(f"the body has over {MAX_FIELDS} fields; records go in a list")
    return value
