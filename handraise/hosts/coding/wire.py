"""Calls to the service for hooks that run on every prompt. The client takes ten times as long to import."""

import json
import os
import urllib.error
import urllib.request
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

from handraise.core.errors import HandraiseError, NotFound, Unavailable
from handraise.folder import DataFolder


@dataclass(frozen=True)
class Wire:
    url: str
    token: str
    """A caller's."""

    @classmethod
    def to_service(cls, folder: DataFolder) -> Self | None:
        """HANDRAISE_URL, or else where the local service last listened. It starts nothing."""
        remote = os.environ.get("HANDRAISE_URL")
        url, token = (remote, os.environ.get("HANDRAISE_TOKEN")) if remote else (folder.url, folder.caller_token)
        return cls(url.rstrip("/"), token.strip()) if url and token and url.startswith("http") else None

    def call(self, method: str, path: str, body: object = None, *, timeout: float) -> Any:
        content = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/v1{path}", content, method=method)
        request.add_header("Content-Type", "application/json")
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with self._opener().open(request, timeout=timeout) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            kind = {404: NotFound, 502: Unavailable, 503: Unavailable, 504: Unavailable}.get(error.code, HandraiseError)
            raise kind(f"{self.url} answered {error.code}: {error.read(300).decode('utf-8', 'replace')}") from None
        except OSError as error:
            raise Unavailable(f"handraise does not answer at {self.url} ({error}).") from None

    def _opener(self) -> urllib.request.OpenerDirector:
        """Proxies and certificates as the client has them."""
        address = urlsplit(self.url)
        is_local = address.hostname in ("127.0.0.1", "localhost", "::1")
        handlers: list[urllib.request.BaseHandler] = [urllib.request.ProxyHandler({} if is_local else None)]
        if address.scheme == "https":
            import httpx2

            handlers.append(urllib.request.HTTPSHandler(context=httpx2.create_ssl_context()))
        return urllib.request.build_opener(*handlers)
