"""OpenTelemetry traces, which are off, and load nothing, until the environment names a collector."""

import logging
import os
from collections.abc import Awaitable
from functools import cache
from typing import TYPE_CHECKING

from handraise.core.errors import ConfigError
from handraise.core.step import Step

if TYPE_CHECKING:
    from fastapi.telemetry import TelemetryConfig
    from temporalio.client import Interceptor

    from handraise.telemetry.otlp import Tracing

log = logging.getLogger(__name__)


def wanted() -> bool:
    """Raises where the environment asks for traces in a way that we cannot send them."""
    exporter = os.environ.get("OTEL_TRACES_EXPORTER", "").strip().lower()
    if exporter == "none" or os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return False
    if not (endpoint := _setting("ENDPOINT")):
        return False
    if exporter not in ("", "otlp") or _setting("PROTOCOL") not in ("", "http/protobuf"):
        raise ConfigError(
            "Traces are sent only as OTLP over HTTP. Set OTEL_TRACES_EXPORTER to otlp and "
            "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to http/protobuf, with the collector's HTTP port."
        )
    if not endpoint.startswith(("http://", "https://")):
        raise ConfigError("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL, such as http://localhost:4318.")
    return True


def _setting(name: str) -> str:
    return (
        os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")
    ).strip()


@cache
def _tracing() -> "Tracing | None":
    try:
        if not wanted():
            return None
    except ConfigError as error:  # The variables may be meant for the program that started us.
        log.warning("Traces are off. %s", error.message)
        return None
    from handraise.telemetry.otlp import Tracing

    return Tracing()


def interceptors() -> list["Interceptor"]:
    """For Temporal's client. Its workers inherit them."""
    return [tracing.interceptor()] if (tracing := _tracing()) else []


def for_fastapi() -> "TelemetryConfig":
    """Only spans, and only ours: FastAPI's own would quote query strings and errors."""
    off: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    return off | tracing.for_fastapi() if (tracing := _tracing()) else off


def traced(kind: str, call: Awaitable[Step]) -> Awaitable[Step]:
    """A model's call, in a span of its own."""
    return tracing.call(kind, call) if (tracing := _tracing()) else call
