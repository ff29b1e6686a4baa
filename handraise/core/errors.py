"""One family of errors. The API sends `code` and the message; the client raises the same class again."""

from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from handraise.core.drafting.usage import Spent


class HandraiseError(Exception):
    """Something went wrong, and the message names the cause."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "error"

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.message = message
        self.details = details


class ConfigError(HandraiseError):
    """A mistake in the config or the set-up, which stops start-up."""

    code = "config"


class Unauthenticated(HandraiseError):
    """The credentials are missing, wrong or revoked."""

    status, code = 401, "unauthenticated"


class Forbidden(HandraiseError):
    """These credentials may not do this."""

    status, code = 403, "forbidden"


class NotFound(HandraiseError):
    """There is no such thing, or it is not the caller's to see."""

    status, code = 404, "not_found"


class Conflict(HandraiseError):
    """Something else happened first."""

    status, code = 409, "conflict"


class TooLarge(HandraiseError):
    """The body is past the size limit."""

    status, code = 413, "too_large"


class Invalid(HandraiseError):
    """The input is wrong, and nothing was changed."""

    status, code = 422, "invalid"


class RateLimited(HandraiseError):
    """Too many calls. `details["retry_after"]` is the wait in seconds."""

    status, code = 429, "rate_limited"


class Unavailable(HandraiseError):
    """The service, or something that it needs, cannot be reached."""

    status, code = 503, "unavailable"


class ModelFailure(HandraiseError):
    """A model, judge or user's function gave nothing usable. The message is for reviewers, never for callers."""

    code = "model_failure"

    def __init__(
        self, message: str, *, retryable: bool = False, retry_after: float | None = None, spent: "Spent | None" = None
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after
        self.spent = spent
        """Set for a reply that was paid for, and could not be used."""

    @property
    def worth_waiting(self) -> bool:
        """Whether it may pass, and within five minutes."""
        return self.retryable and (self.retry_after or 0) <= 300
