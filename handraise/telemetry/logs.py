"""The log as JSON lines. Any text that we did not write may quote a user, so only our own words are kept whole."""

import json
import logging
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

from temporalio import activity
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig

from handraise.core.errors import ConfigError, Unavailable
from handraise.models.failures import without_secrets

log = logging.getLogger(__name__)

# These begin each message with fixed words, and put what varies after punctuation or in arguments.
_LIBRARIES = ("temporalio", "uvicorn", "asyncio", "sqlalchemy", "alembic", "opentelemetry")
_FIXED_WORDS = re.compile(r"(?:\[TMPRL\d+\] )?[\w ,.-]*")
_WITHHELD = "The message is withheld, as it may quote a user."
_FIELDS = ("request", "agent", "event")


def log_as_json() -> None:
    """Take over all that would reach standard error. Call it before connecting to Temporal."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: log.critical("The process failed.", exc_info=error)
    threading.excepthook = lambda failed: log.error("A thread failed.", exc_info=failed.exc_value)
    sys.unraisablehook = lambda failed: log.warning("A clean-up failed.", exc_info=failed.exc_value)
    # Temporal's core would print failed tasks itself, with their errors' text.
    core = LogForwardingConfig(
        logging.getLogger("temporalio.core"),
        append_target_to_name=False,
        prepend_target_on_message=False,
        append_log_fields_to_message=False,
    )
    Runtime.set_default(Runtime(telemetry=TelemetryConfig(logging=LoggingConfig(LoggingConfig.default.filter, core))))


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": without_secrets(_message(record)),
            **_workflow(record),
            **{name: value for name in _FIELDS if _is_ours(record) and (value := getattr(record, name, None))},
        }
        if record.lineno and not _is_ours(record):
            line["source"] = f"{record.pathname}:{record.lineno}"
        if record.exc_info and record.exc_info[1] is not None:
            line["errors"] = _errors(record.exc_info[1])
        return json.dumps(line)


def _is_ours(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] == "handraise"


def _message(record: logging.LogRecord) -> str:
    if _is_ours(record):
        return record.getMessage()
    if record.name.partition(".")[0] in _LIBRARIES and isinstance(record.msg, str):
        fixed = _FIXED_WORDS.match(record.msg)
        return (fixed and fixed[0].strip()) or _WITHHELD
    return _WITHHELD


def _workflow(record: logging.LogRecord) -> dict[str, str]:
    if activity.in_activity():
        id = activity.info().workflow_id
    else:
        details = getattr(record, "temporal_workflow", None) or getattr(record, "temporal_activity", None) or {}
        id = details.get("workflow_id")
    # The id of a workflow of our own has a slash, which no request's has.
    return {"workflow" if "/" in id else "request": id} if id else {}


def _errors(first: BaseException) -> list[dict[str, Any]]:
    """An error and its causes: what each was and where. Only one about the set-up keeps its message."""
    chain, described = [first], []
    for error in chain:
        entry: dict[str, Any] = {"type": type(error).__qualname__}
        if isinstance(error, ConfigError | Unavailable):
            entry["message"] = without_secrets(error.message)
        frames = traceback.walk_tb(error.__traceback__)
        entry["stack"] = [f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}" for frame, line in frames]
        described.append(entry)
        cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        inner = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
        chain += [other for other in (cause, *inner) if other is not None and other not in chain]
    return described
