"""Requests to a server: retried where that is safe, with its problems raised as our errors."""

import os
import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from time import sleep
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from everspan.api.schemas.base import NAME_PATTERN
from everspan.errors import EverspanError, InvalidData, InvalidOptions, MinerFailed, Unavailable

Schema = TypeVar("Schema", bound=BaseModel)

DEFAULT_URL = "http://127.0.0.1:8000"

_PASSING_STATUSES = {429, 502, 503, 504}
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0
_CONNECT_SECONDS = 10.0


class Connection:
    def __init__(
        self,
        url: str | None,
        api_key: str | None,
        timeout: float,
        retries: int,
        transport: httpx.BaseTransport | None,
    ) -> None:
        base_url = _parse_url(url or os.environ.get("EVERSPAN_URL") or DEFAULT_URL)
        key = (os.environ.get("EVERSPAN_API_KEY", "") if api_key is None else api_key).strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise InvalidOptions("the API key has characters that no key has")
        self.url = str(base_url.copy_with(userinfo=b"")).rstrip("/")
        self.timeout = timeout
        self._retries = retries
        self._http = httpx.Client(
            base_url=base_url,
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            transport=transport,
        )

    def close(self) -> None:
        self._http.close()

    def call(self, schema: type[Schema], method: str, path: str, **request: Any) -> Schema:
        return self.parse(schema, self.send(method, path, **request))

    def send(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        json: object = None,
        file: Callable[[], bytes | Iterable[bytes]] | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = True,
        stream: bool = False,
    ) -> httpx.Response:
        """A successful response. A request that is not `repeatable` never goes out twice."""
        parameters = {
            name: list(value) if isinstance(value, set | frozenset) else value
            for name, value in (query or {}).items()
            if value is not None
        }
        body = None if json is None else encode_json(json)
        if body or file:
            media_type = "application/octet-stream" if file else "application/json"
            headers = {"Content-Type": media_type, **(headers or {})}

        retries, pause = self._retries, _FIRST_PAUSE
        while True:
            request = self._http.build_request(
                method, path, params=parameters, headers=headers, content=file() if file else body
            )
            try:
                response = self._http.send(request, stream=stream)
                if response.is_success:
                    return response
                response.read()
            except httpx.TransportError as error:
                if retries <= 0 or not (repeatable or isinstance(error, _NEVER_SENT)):
                    raise self._unreachable(error) from error
            else:
                if retries <= 0 or not (repeatable and response.status_code in _PASSING_STATUSES):
                    raise self._problem(response)
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, int(asked))
            # The jitter keeps clients that lost the server together from coming back together.
            sleep(min(pause, _LONGEST_PAUSE) * random.uniform(1, 1.25))
            retries, pause = retries - 1, 2 * pause

    def parse(self, schema: type[Schema], response: httpx.Response) -> Schema:
        """Fields that a newer server has added are ignored."""
        try:
            return schema.model_validate_json(b"".join(self.pieces(response)), extra="ignore")
        except ValidationError as error:
            raise EverspanError(f"{self.url} does not answer as an Everspan server does") from error

    def pieces(self, response: httpx.Response) -> Iterator[bytes]:
        try:
            with closing(response):
                yield from response.iter_bytes()
        except httpx.TransportError as error:
            raise self._unreachable(error) from error

    def _unreachable(self, error: httpx.TransportError) -> Unavailable:
        reason = str(error) or type(error).__name__
        if isinstance(error, _NEVER_SENT):
            return Unavailable(f"cannot reach {self.url} ({reason}); is `everspan serve` running?")
        return Unavailable(f"no answer from {self.url} ({reason})")

    def _problem(self, response: httpx.Response) -> EverspanError:
        try:
            problem = response.json()
            code, detail = problem["code"], problem["detail"]
        except (ValueError, LookupError, TypeError):
            kind = Unavailable if response.status_code in _PASSING_STATUSES else EverspanError
            return kind(f"{self.url} answered {response.status_code} {response.reason_phrase}")
        if code == MinerFailed.code:
            return MinerFailed(detail, problem.get("cause", "error"))
        if code == "invalid-request":
            return InvalidOptions(detail)
        kinds = (kind for kind in _with_subclasses(EverspanError) if kind.code == code)
        return next(kinds, EverspanError)(detail)


def dataset_path(dataset: str) -> str:
    return f"/v1/datasets/{_checked(dataset)}"


def miner_path(dataset: str, miner: str) -> str:
    return f"{dataset_path(dataset)}/miners/{_checked(miner)}"


def _checked(name: str) -> str:
    """Any other text could make the path that of another resource."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidOptions(
            f"{name!r:.80} is not a name: begin with a letter or digit, and use up to 64 of"
            " A-Z a-z 0-9 _ . -"
        )
    return name


def _parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host:
            return url
    except httpx.InvalidURL:
        pass
    raise InvalidOptions(f"give the server's URL in full, as in {DEFAULT_URL}")


def encode_json(body: object) -> bytes:
    try:
        # numpy's arrays and numbers have `tolist`.
        return to_json(body, fallback=lambda value: value.tolist())
    except (AttributeError, PydanticSerializationError) as error:
        raise InvalidData(f"the data cannot be written as JSON: {error}") from None


def _with_subclasses(kind: type[EverspanError]) -> Iterator[type[EverspanError]]:
    yield kind
    for subclass in kind.__subclasses__():
        yield from _with_subclasses(subclass)
