"""The app factory."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from biteai.services.config import Config
from biteai.services.http.admission import Admission
from biteai.services.http.body_limits import BodyLimitMiddleware
from biteai.services.http.openapi import complete_openapi
from biteai.services.http.problems import install_problem_handlers
from biteai.services.http.request_log import RequestLogMiddleware
from biteai.services.http.root_path import RootPathMiddleware
from biteai.services.inference.predictor import Predictor
from biteai.services.observability.metrics import Metrics
from biteai.services.routes import admin, advice, predictions, probes, settings
from biteai.services.routes.dependencies import AppState
from biteai.services.routes.pages import serve_pages
from biteai.services.store.database import DatabaseUnavailableError
from biteai.services.store.store import Store
from biteai.services.store.writer import StoreWriter
from biteai.shared.inference.settings import describe_bundle


def create_app(config: Config | None = None, *, own_process: bool = False) -> FastAPI:
    """Raises `SetupError` for a damaged bundle or a bad setting.

    `own_process` is for `biteai-server`, whose processes do nothing else and number `config.workers`.
    """
    config = config or Config.from_environment()
    metrics = Metrics()
    predictor, store = Predictor(config, metrics), Store(config)
    writer = StoreWriter(store, metrics, alone=own_process and config.workers == 1 and store.database.is_sqlite)
    try:
        store.database.migrate()
    except DatabaseUnavailableError as error:
        logging.getLogger("biteai.store").warning("Starting without the database: %s", error.__cause__)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        if own_process:
            # Before the first thread, and after all else, so that the children share as much memory as they can.
            predictor.start_processes()
        sweeper = asyncio.create_task(writer.sweep_forever())
        yield
        sweeper.cancel()
        await predictor.close()
        await writer.flush()
        writer.close()
        store.database.close()

    app = FastAPI(
        title="BiteAI",
        summary="What probably bit you, how far to trust that, and what to do next. Not a diagnosis.",
        version=version("biteai"),
        # Relative to /openapi.json, wherever that is.
        servers=[{"url": "./"}],
        root_path_in_servers=False,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        # OpenTelemetry would record paths and addresses, and FastAPI looks for it anew on each request.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    described = describe_bundle(predictor.pipeline.bundle, config.keep_uploads)
    app.state.biteai = AppState(config, described, Admission(config), predictor, store, writer, metrics)
    # A request meets these from the last to the first.
    app.add_middleware(BodyLimitMiddleware, config.upload_timeout)
    app.add_middleware(RequestLogMiddleware, metrics)
    if config.cors_origins:
        exposed = ["ETag", "Retry-After", "X-Request-Id", predictions.STORE_ID_HEADER]
        app.add_middleware(
            CORSMiddleware, config.cors_origins, allow_methods=["*"], allow_headers=["*"], expose_headers=exposed
        )
    if config.root_path:
        app.add_middleware(RootPathMiddleware, config.root_path)
    install_problem_handlers(app)
    for resource in (predictions, advice, settings, admin, probes):
        # `include_router` would match each request twice, and they have no prefix or option to be given.
        app.router.routes += resource.router.routes
    serve_pages(app)
    complete_openapi(app)
    return app
