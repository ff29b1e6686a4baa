"""The session cookie, and the check that a call with it came from our own pages."""

import hashlib
from datetime import timedelta

from fastapi import Request, Response

from handraise.config import Config
from handraise.core.errors import Forbidden

CSRF_HEADER = "X-CSRF-Token"


def refuse_forgery(request: Request) -> None:
    """A browser sends cookies whoever asks. Only our own origin can add a header and be marked `same-origin`."""
    if request.method in ("GET", "HEAD"):
        return
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise Forbidden("A page on another site cannot change anything here. Call with a token instead.")
    if CSRF_HEADER not in request.headers:
        raise Forbidden(f"A call that changes something needs the {CSRF_HEADER} header, or else a token.")


class SessionCookie:
    def __init__(self, request: Request, config: Config) -> None:
        # Browsers share cookies between the ports of a host, so each service has a name of its own.
        place = config.public_url or request.headers.get("host", "") + request.scope.get("root_path", "")
        self._name = f"handraise_{hashlib.sha256(place.encode()).hexdigest()[:12]}"
        # `Origin` is the browser's own view, which is right behind a proxy that ends TLS and says nothing.
        self._secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
        self.value = request.cookies.get(self._name, "")

    def set(self, response: Response, value: str, lifetime: timedelta) -> None:
        # With no path, the browser takes the folder of the URL that it called: `/v1`, under whatever prefix.
        age = int(lifetime.total_seconds())
        response.set_cookie(self._name, value, age, path=None, secure=self._secure, httponly=True, samesite="strict")
        response.headers["Cache-Control"] = "no-store"

    def clear(self, response: Response) -> None:
        self.set(response, "", timedelta())
