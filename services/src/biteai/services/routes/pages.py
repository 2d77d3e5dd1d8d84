"""The web app at `/` and `/admin`, if `scripts/build-web` has built it."""

from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

WEB_APP = Path(__file__).parents[1] / "web"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self' blob:; "
        "connect-src 'self'; worker-src 'self'; manifest-src 'self'; media-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_WITHOUT_APP = """<!doctype html><html lang="en">
<meta name="viewport" content="width=device-width"><title>BiteAI</title>
<h1>BiteAI</h1><p>The API is running: see <a href="/docs">/docs</a>.</p>
<p>This install has no web app. To get it, run <code>scripts/build-web</code> in the project folder (it needs Node.js),
then install the project again.</p></html>"""


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        path = {".": "index.html", "admin": "admin.html"}.get(path, path)
        if scope["method"] not in ("GET", "HEAD"):
            raise HTTPException(404)
        # The build leaves a compressed copy beside each file.
        compressed = "gzip" in Headers(scope=scope).get("accept-encoding", "")
        response = await super().get_response(f"{path}.gz" if compressed else path, scope)
        response.headers.update({"Vary": "Accept-Encoding"} | ({"Content-Encoding": "gzip"} if compressed else {}))
        # Files under assets/ have a hash in their names.
        lifetime = "public, max-age=31536000, immutable" if path.startswith("assets") else "no-cache"
        response.headers.update({**_HEADERS, "Cache-Control": lifetime})
        return response


def serve_pages(app: FastAPI) -> None:
    if (WEB_APP / "index.html").exists():
        # As the fallback and not a mount, which would turn the API's 405s into 404s.
        app.router.default = _Files(directory=WEB_APP)
        return

    @app.get("/", include_in_schema=False)
    @app.get("/admin", include_in_schema=False)
    async def without_app() -> HTMLResponse:
        return HTMLResponse(_WITHOUT_APP, headers=_HEADERS)
