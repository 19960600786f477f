"""Routers, whose routes check a request before FastAPI looks at it."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from everspan.api.bodies import JsonRequest, read_body, turn_for
from everspan.api.problems import problems


class StrictRoute(APIRoute):
    """Bounds the size and the nesting of a JSON body, and refuses what the call would ignore."""

    size_setting: str | None = None

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        has_query_model = _takes_query(self.dependant)

        async def check_and_handle(request: Request) -> Response:
            # A DELETE that seems to name some sequences must not take their whole dataset.
            if request.query_params and not has_query_model:
                raise _unknown("query", next(iter(request.query_params)))
            if request.method == "DELETE" and await read_body(request, None):
                raise _unknown("body")
            if not self.body_field:
                return await handle(request)
            body = await read_body(request, self.size_setting)
            async with turn_for(request, body):
                return await handle(JsonRequest(request, body))

        return check_and_handle


class DataRoute(StrictRoute):
    """For bodies that hold sequences, not just options."""

    size_setting = "max_body_bytes"


def new_router(
    tag: str, prefix: str = "", route_class: type[StrictRoute] = StrictRoute
) -> APIRouter:
    """A router of strict routes, which list the errors that any may give."""
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=route_class,
        responses=problems(401, 403, 422, 500, 503),
    )


def _takes_query(dependant: Dependant) -> bool:
    return bool(dependant.query_params) or any(map(_takes_query, dependant.dependencies))


def _unknown(*location: str) -> RequestValidationError:
    return RequestValidationError([{"type": "extra_forbidden", "loc": location}])
