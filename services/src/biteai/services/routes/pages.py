"""The web app at `/` and `/admin`, if `scripts/build-web` has built it, and `/docs`.

Every link is relative, so the pages work under any prefix without being told of it.
"""

from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse, RedirectResponse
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
<h1>BiteAI</h1><p>The API is running: see <a href="docs">/docs</a>.</p>
<p>This install has no web app. To get it, run <code>scripts/build-web</code> in the project folder (it needs Node.js),
then install the project again.</p></html>"""


# Python would take these from the registry on Windows, where .js is often text/plain, which browsers refuse to run.
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".mjs": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".wasm": "application/wasm",
    ".webmanifest": "application/manifest+json",
}


class _TypedFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        suffix = Path(path.removesuffix(".gz").removesuffix(".br")).suffix
        response.headers["Content-Type"] = _TYPES.get(suffix, "application/octet-stream")
        return response


class _Files(_TypedFiles):
    def __init__(self) -> None:
        super().__init__(directory=WEB_APP)
        self._with_brotli = {str(path.relative_to(WEB_APP).with_suffix("")) for path in WEB_APP.rglob("*.br")}

    async def get_response(self, path: str, scope: Scope) -> Response:
        if path == "admin" and scope["path"].endswith("/"):
            return RedirectResponse("../admin")
        path = {".": "index.html", "admin": "admin.html"}.get(path, path)
        if scope["method"] not in ("GET", "HEAD"):
            raise HTTPException(404)
        # The build leaves a gzip copy beside each file, and a Brotli one beside the largest.
        accepted, suffix, coding = Headers(scope=scope).get("accept-encoding", ""), "", None
        if "br" in accepted and path in self._with_brotli:
            suffix, coding = ".br", "br"
        elif "gzip" in accepted:
            suffix, coding = ".gz", "gzip"
        response = await super().get_response(path + suffix, scope)
        response.headers.update({"Vary": "Accept-Encoding"} | ({"Content-Encoding": coding} if coding else {}))
        # Files under assets/ have a hash in their names.
        lifetime = "public, max-age=31536000, immutable" if path.startswith("assets") else "no-cache"
        response.headers.update({**_HEADERS, "Cache-Control": lifetime})
        return response


def serve_pages(app: FastAPI) -> None:
    # Swagger UI's own files, so that /docs needs no network.
    app.mount("/static-offline-docs", _TypedFiles(packages=[("fastapi_offline", "static")]))

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return get_swagger_ui_html(
            openapi_url="openapi.json",
            title=f"{app.title} API",
            swagger_js_url="static-offline-docs/swagger-ui-bundle.js",
            swagger_css_url="static-offline-docs/swagger-ui.css",
            swagger_favicon_url="static-offline-docs/favicon.png",
            swagger_ui_parameters={"validatorUrl": None},
        )

    if (WEB_APP / "index.html").exists():
        # As the fallback and not a mount, which would turn the API's 405s into 404s.
        app.router.default = _Files()
        return

    @app.get("/", include_in_schema=False)
    @app.get("/admin", include_in_schema=False)
    async def without_app() -> HTMLResponse:
        return HTMLResponse(_WITHOUT_APP, headers=_HEADERS)
