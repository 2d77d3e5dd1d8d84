"""The real app behind an httpx transport: no socket and no child process."""

import asyncio
from contextlib import contextmanager

import httpx
from anyio.from_thread import start_blocking_portal

from biteai.services.app import create_app
from biteai.services.config import Config
from biteai.services.store.review import reviewers
from tests.support.api import Api


class AppTransport(httpx.BaseTransport, httpx.AsyncBaseTransport):
    """For sync and async clients alike. As in a server, the app has one event loop, which outlives its callers."""

    def __init__(self, app, portal, **options):
        self._asgi, self._portal = httpx.ASGITransport(app, **options), portal

    def handle_request(self, request):
        request.read()
        return self._portal.call(self._exchange, request)

    async def handle_async_request(self, request):
        await request.aread()
        return await asyncio.wrap_future(self._portal.start_task_soon(self._exchange, request))

    async def _exchange(self, request):
        response = await self._asgi.handle_async_request(request)
        body = b"".join([chunk async for chunk in response.aiter_raw()])
        return httpx.Response(response.status_code, headers=response.headers, stream=httpx.ByteStream(body))


class InProcessApi(Api):
    """Give `url` and `transport` to any other httpx client, or to BiteAI's own, to reach the same app."""

    def __init__(self, app, portal):
        self.app, self.portal, self.transport = app, portal, AppTransport(app, portal)
        self.store = app.state.biteai.store
        super().__init__("http://biteai.test", transport=self.transport)

    def new_token(self, name="reviewer"):
        return reviewers.create(self.store.database, name)


@contextmanager
def running_app(data_dir, **settings):
    """`settings` are fields of `Config`, such as `keep_uploads="all"`."""
    app = create_app(Config(data_dir=data_dir, **settings))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(app.router.lifespan_context(app)),
        InProcessApi(app, portal) as api,
    ):
        yield api
