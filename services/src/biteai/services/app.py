"""The app factory."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

from biteai.services.admission import Admission
from biteai.services.body_limits import BodyLimits
from biteai.services.config import Config
from biteai.services.journal import Journal
from biteai.services.keeper import Keeper
from biteai.services.metrics import Metrics
from biteai.services.openapi import complete_openapi
from biteai.services.pages import serve_pages
from biteai.services.predictor import Predictor
from biteai.services.problems import documented, install_problem_handlers
from biteai.services.routes import admin, advice, predictions, probes, settings
from biteai.services.state import State
from biteai.services.store.database import DatabaseUnavailableError
from biteai.services.store.records import Store
from biteai.shared.inference.settings import describe_bundle


def create_app(config: Config | None = None) -> FastAPI:
    """Raises `SetupError` for a damaged bundle or a bad setting."""
    config = config or Config.from_environment()
    metrics = Metrics()
    predictor, store = Predictor(config, metrics), Store(config)
    keeper = Keeper(store, config.store_timeout)
    try:
        store.database.migrate()
    except DatabaseUnavailableError as error:
        logging.getLogger("biteai.store").warning("Starting without the database: %s", error.__cause__)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(keeper.sweep_forever())
        yield
        sweeper.cancel()
        predictor.close()
        keeper.close()
        store.database.close()

    app = FastAPIOffline(
        title="BiteAI",
        summary="What probably bit you, how far to trust that, and what to do next. Not a diagnosis.",
        version=version("biteai"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
    )
    app.state.parts = State(
        config, describe_bundle(predictor.pipeline.bundle, config.keep_uploads), predictor, store, keeper, metrics
    )
    # A request meets these from the last to the first.
    app.add_middleware(BodyLimits, config.upload_timeout)
    app.add_middleware(Admission, config, predictor)
    app.add_middleware(Journal, metrics)
    if config.cors_origins:
        exposed = ["ETag", "Retry-After", "X-Request-Id"]
        app.add_middleware(
            CORSMiddleware, config.cors_origins, allow_methods=["*"], allow_headers=["*"], expose_headers=exposed
        )
    install_problem_handlers(app)
    for resource in (predictions, advice, settings, admin, probes):
        app.include_router(resource.router, responses=documented(429) if resource is not probes else None)
    serve_pages(app)
    complete_openapi(app)
    return app
