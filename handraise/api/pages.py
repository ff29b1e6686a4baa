"""Serving the dashboard's static files. They hold no data, so they need no sign-in."""

import hashlib
import re
from functools import cache
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import Response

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
}
# Not `mimetypes`: Windows' registry often calls .js plain text, which browsers refuse to run as a module.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
_FOR_GOOD = "max-age=31536000, immutable"
_DIGEST = re.compile(r"^[0-9a-f]{16}/")


@cache
def _read(folder: Path) -> tuple[dict[str, bytes], str]:
    """The files and their digest. They are read once, so that an upgrade on disk cannot change what a digest names."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    return files, hashlib.sha256(repr(files).encode()).hexdigest()[:16]


def _reply(name: str, content: bytes, caching: str) -> Response:
    media_type = _TYPES.get(Path(name).suffix, "text/plain")
    return Response(content, headers=HEADERS | {"Cache-Control": caching}, media_type=media_type)


async def _page(_: Request) -> Response:
    """Its links hold the digest. So a browser fetches each file once, and never mixes old and new modules."""
    files, digest = _read(FOLDER)
    return _reply("index.html", files["index.html"].replace(b'"static/', f'"static/{digest}/'.encode()), "no-cache")


async def _file(request: Request) -> Response:
    files, digest = _read(FOLDER)
    path = request.path_params["path"]
    name = _DIGEST.sub("", path)
    if name not in files:
        raise HTTPException(404)
    # During an upgrade, the page may have come from a process with other files.
    return _reply(name, files[name], _FOR_GOOD if path == f"{digest}/{name}" else "no-cache")


def serve_pages(app: FastAPI) -> None:
    app.add_route("/", _page, include_in_schema=False)
    app.add_route("/static/{path:path}", _file, include_in_schema=False)
