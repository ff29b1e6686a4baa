"""Every error leaves in one shape."""

import logging
import math
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic_core import to_jsonable_python
from starlette.exceptions import HTTPException

from handraise.core.errors import HandraiseError, Invalid
from handraise.core.fields import Record, describe_problem
from handraise.core.text import visible

log = logging.getLogger(__name__)


class Problem(Record):
    code: str
    message: str
    """Names the cause."""
    details: dict[str, Any] = {}


class ErrorBody(Record):
    error: Problem


def _response(status: int, code: str, message: str, details: dict[str, Any], headers: Any = None) -> JSONResponse:
    problem = {"code": code, "message": visible(message), "details": to_jsonable_python(details)}
    return JSONResponse({"error": problem}, status, headers)


def error_response(error: HandraiseError) -> JSONResponse:
    headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
    if isinstance(pause := error.details.get("retry_after"), int | float):
        headers["Retry-After"] = str(math.ceil(pause))
    return _response(error.status, error.code, error.message, error.details, headers)


def _cause(problem: Any) -> str:
    if problem["type"] == "json_invalid":
        return f"The body is not valid JSON: {problem['ctx']['error']}."
    if problem["loc"] == ("body",) and problem["type"] != "value_error":
        return "The body must be a JSON object, sent with Content-Type: application/json."
    return describe_problem({**problem, "loc": problem["loc"][1:]})


def _log_failure(request: Request, cause: str) -> None:
    """By its route, since a path may hold anything."""
    route, named = getattr(request.scope.get("route"), "path", ""), request.path_params
    id = named.get("id") if "/requests/" in route or "/reviews/" in route else None
    what = " ".join(filter(None, (request.method, route, id and visible(id))))
    log.error("%s failed: %s", what, cause, extra={"request": id, "agent": named.get("agent")})


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HandraiseError)
    async def ours(request: Request, error: HandraiseError) -> JSONResponse:
        if error.status < 500:
            return error_response(error)
        # The cause may name hosts and accounts, which are the operator's business.
        _log_failure(request, error.message)
        return _response(error.status, error.code, f"{error.message.partition(':')[0]}. See the server's log.", {})

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return error_response(Invalid("; ".join(_cause(problem) for problem in error.errors()[:5])))

    @app.exception_handler(HTTPException)
    async def routing(_: Request, error: HTTPException) -> JSONResponse:
        code = {400: "invalid", 404: "not_found", 405: "method_not_allowed", 413: "too_large"}.get(error.status_code)
        return _response(error.status_code, code or "error", str(error.detail), {}, error.headers)

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> JSONResponse:
        _log_failure(request, type(error).__name__)  # The server logs the traceback.
        return _response(500, "error", "Something went wrong in the server. See its log.", {})
