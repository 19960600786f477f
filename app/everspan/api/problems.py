"""Errors as the problem documents of RFC 9457."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from everspan.api.schemas.base import Output, example
from everspan.errors import EverspanError, InvalidData, LimitExceeded, MinerFailed, Unavailable
from everspan.store.database import DATABASE_AWAY

MEDIA_TYPE = "application/problem+json"

_MOST_FAULTS = 10
_MEANINGS = {
    401: "The API key is missing or unknown (`unauthorized`).",
    403: "The key is read-only, or the request's Host or Origin is foreign (`forbidden`).",
    404: "There is nothing by that name (`not-found`).",
    409: "The state of things does not allow it (`already-exists`, `miner-failed`, `conflict`).",
    410: "The version or cursor is no longer kept (`version-expired`).",
    413: "The request is past a limit, which the detail names (`limit-exceeded`).",
    415: "The body is not of the type that this call takes (`unsupported-media-type`).",
    422: "The request cannot be used, and nothing was stored (`invalid-request`, `invalid-data`, "
    "`invalid-options`, `idempotency-key-reused`).",
    500: "The service failed (`damaged-data`, `error`).",
    503: "The database cannot be reached. Try again after Retry-After seconds (`unavailable`).",
}


class Fault(Output):
    location: str
    """Such as body.name or query.limit."""
    detail: str


class Problem(Output):
    """An error, as RFC 9457 describes."""

    model_config = example(
        type="urn:everspan:not-found",
        title="Not Found",
        status=404,
        detail="there is no dataset named 'shop'",
        code="not-found",
    )

    type: str
    title: str
    status: int
    detail: str
    code: str
    """The last part of the type, for programs to tell errors apart."""
    cause: str | None = None
    """Of miner-failed: the code of the error that ended the job."""
    errors: list[Fault] | None = None
    """Of invalid-request: what is wrong, and where."""


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` that describe these errors in the OpenAPI file."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def problem_response(error: EverspanError) -> Response:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(error.status)
    cause = error.cause if isinstance(error, MinerFailed) else None
    return _response(error.status, error.code, str(error), headers, cause=cause)


def handle_errors(app: FastAPI) -> None:
    # What is handled only as an `Exception` is also logged as a crash.
    refusals = (EverspanError, RequestValidationError, HTTPException, ClientDisconnect, MemoryError)
    for kind in (*refusals, *DATABASE_AWAY, Exception):
        app.add_exception_handler(kind, _handle)


async def _handle(request: Request, error: Exception) -> Response:
    match error:
        case EverspanError():
            return problem_response(error)
        case RequestValidationError():
            return _invalid_request(error)
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower().replace("_", "-")
            detail = error.detail
            if error.status_code in (404, 405):
                detail = f"there is no call {request.method} {request.url.path:.200}; see /docs"
            return _response(error.status_code, code, detail, error.headers)
        case MemoryError():
            return problem_response(LimitExceeded("the service ran out of memory; ask for less"))
        case ClientDisconnect():
            return problem_response(InvalidData("the body was cut short"))
    if isinstance(error, DATABASE_AWAY):
        return problem_response(Unavailable("the database cannot be reached just now; try again"))
    return problem_response(EverspanError("the service failed; its log has the cause"))


def _invalid_request(error: RequestValidationError) -> Response:
    faults = [
        Fault(
            location=".".join(map(str, fault["loc"]))[:200],
            detail="unknown field"
            if fault["type"] == "extra_forbidden"
            else fault["msg"].removeprefix("Value error, "),
        )
        for fault in error.errors()[:_MOST_FAULTS]
    ]
    detail = "; ".join(f"{fault.location}: {fault.detail}" for fault in faults)
    return _response(422, "invalid-request", detail, errors=faults)


def _response(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **more: Any
) -> Response:
    problem = Problem(
        type=f"urn:everspan:{code}",
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        code=code,
        **more,
    )
    return Response(problem.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)
