"""Putting the API together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from everspan.api.bodies import LARGE_BODIES_AT_ONCE
from everspan.api.console import mount_console
from everspan.api.dependencies import answer_pending
from everspan.api.operation import equip
from everspan.api.problems import Problem, handle_errors
from everspan.api.routes import batches, datasets, jobs, miners, patterns, schedules
from everspan.service.context import Service
from everspan.service.freshness import Pending
from everspan.settings import Settings

ROUTERS = [
    datasets.router,
    batches.router,
    miners.router,
    patterns.router,
    jobs.router,
    schedules.router,
]

_DESCRIPTION = """\
Post sequences to a **dataset**, and a **miner** keeps their frequent patterns exactly current.

Each batch adds 1 to the dataset's `version`. Pass that as `min_version` to read patterns that
include the batch. Errors are RFC 9457 problem documents.
"""


def create_app(settings: Settings) -> FastAPI:
    """The database must have been migrated by the time of the first request."""
    app: FastAPI = FastAPIOffline(
        title="Everspan",
        version=version("everspan"),
        description=_DESCRIPTION,
        lifespan=_lifespan,
        redoc_url=None,
        # curl follows no redirect and prints nothing for one, so a POST would be lost in silence.
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
    )
    app.state.service = Service(settings)
    app.state.large_bodies = asyncio.Semaphore(LARGE_BODIES_AT_ONCE)
    for router in ROUTERS:
        app.include_router(router)
    mount_console(app)
    equip(app, app.state.service.engine, settings)
    handle_errors(app)
    app.exception_handler(Pending)(answer_pending)
    _describe_problems(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    listening = asyncio.create_task(service.listener.listen())
    yield
    listening.cancel()
    await asyncio.wait([listening])
    service.engine.dispose()


def _describe_problems(app: FastAPI) -> None:
    """FastAPI collects only the models of `application/json` answers by itself."""
    generate = app.openapi

    def generate_with_problems() -> dict[str, Any]:
        spec = generate()
        problem = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
        spec["components"]["schemas"] |= {**problem.pop("$defs"), "Problem": problem}
        # The same goes for what middleware checks. A key is needed once one has been made.
        spec["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        spec["security"] = [{"key": []}, {}]
        return spec

    app.openapi = generate_with_problems  # type: ignore[method-assign]
