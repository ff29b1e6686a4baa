"""Serving the dashboard's static files. They hold no data, so they need no sign-in."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import Response
from starlette.staticfiles import StaticFiles

FOLDER = Path(__file__).parents[1] / "dashboard"

_POLICY = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "img-src": "'self'",
    "font-src": "'self'",
    "connect-src": "'self'",
    "base-uri": "'none'",
    "form-action": "'none'",
    "frame-ancestors": "'none'",
    # With no policy to make trusted values, the browser itself refuses to turn any string into markup.
    "require-trusted-types-for": "'script'",
    "trusted-types": "'none'",
}
HEADERS = {
    "Content-Security-Policy": "; ".join(f"{directive} {sources}" for directive, sources in _POLICY.items()),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), microphone=(), geolocation=()",
    # The browser asks before it reuses a file, so an upgrade never mixes old and new modules.
    "Cache-Control": "no-cache",
}
# Windows' registry often calls .js plain text, which browsers refuse to run as a module.
_TYPES = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".woff2": "font/woff2"}

_files = StaticFiles(directory=FOLDER)


async def _file(request: Request) -> Response:
    path = request.path_params.get("path", "index.html")
    response = await _files.get_response(path, request.scope)
    response.headers.update(HEADERS)
    if media_type := _TYPES.get(Path(path).suffix):
        response.headers["Content-Type"] = media_type
    return response


def serve_pages(app: FastAPI) -> None:
    app.add_route("/", _file, include_in_schema=False)
    app.add_route("/static/{path:path}", _file, include_in_schema=False)
