"""What running the API takes: health checks, metrics, a log of requests and access control."""

from typing import Literal

from fastapi import APIRouter, FastAPI, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    ProcessCollector,
    generate_latest,
)
from sqlalchemy import Engine, select

from everspan.api.access import AccessGuard
from everspan.api.observing import RequestObserver
from everspan.api.problems import problems
from everspan.api.schemas.base import Output, example
from everspan.service.metrics import WorkCollector
from everspan.settings import Settings


class Health(Output):
    model_config = example(status="ok")

    status: Literal["ok"]


def equip(app: FastAPI, engine: Engine, settings: Settings) -> None:
    registry = CollectorRegistry()
    registry.register(WorkCollector(engine))
    ProcessCollector(registry=registry)
    app.include_router(_routes(engine, registry))
    app.add_middleware(AccessGuard, engine=engine, settings=settings)
    # Outside all middleware, so that the answer to a crash has the request's id too.
    build = app.build_middleware_stack
    app.build_middleware_stack = lambda: RequestObserver(build(), registry)  # type: ignore[method-assign]


def _routes(engine: Engine, registry: CollectorRegistry) -> APIRouter:
    router = APIRouter(tags=["operation"], responses=problems(403))

    @router.get("/health", responses=problems(503))
    def get_readiness() -> Health:
        """Ready to serve: the database answers."""
        with engine.connect() as connection:
            connection.execute(select(1))
        return Health(status="ok")

    # On the event loop, so that it answers while every thread waits for the database.
    @router.get("/health/live")
    async def get_liveness() -> Health:
        """The process answers, whatever the state of the database."""
        return Health(status="ok")

    @router.get("/metrics", include_in_schema=False)
    def get_metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return router
