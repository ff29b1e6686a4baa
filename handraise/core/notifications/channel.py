"""Where notifications and webhooks go, and which events each is for."""

import os
import re
from fnmatch import fnmatchcase
from typing import Annotated, ClassVar, Literal, Protocol, Self

from pydantic import AfterValidator, ConfigDict, Field, SecretStr, model_validator

from handraise.core.drafting.model_choice import FiniteDuration
from handraise.core.errors import ConfigError
from handraise.core.event import CALLER_DATA
from handraise.core.fields import Group, Label, Name
from handraise.core.request import Kind
from handraise.core.section import Section

DELIVERY_FAILED = "delivery.failed"
# What a webhook may ask for, so that a typo stops start-up. A test fails when the code emits a type that is not here.
EVENT_TYPES = [
    *CALLER_DATA,
    *"""
    approval.recorded case.added case.removed conversation.ended conversation.resumed example.added example.imported
    example.confirmed labels.adopted labels.removed proof.lost proof.regained
    example.restored example.set_aside example.withdrawn grant.created grant.revoked learning.finished
    policy.activated policy.discarded policy.proposed policy.superseded rejection.lifted review.due_soon
    review.escalated review.retried rule.accepted rule.removed spot_check.decided task.taken_over
    data.moved data.restored request.erased retention.applied token.created token.revoked user.changed user.created
    agent.carried_over agent.dropped config.changed approval.lapsed
    """.split(),  # noqa: SIM905
]
Occasion = Literal[
    "review.requested",
    "review.escalated",
    "review.due_soon",
    "review.expired",
    "proof.lost",
    "feedback.received",
    "approval.lapsed",
]


class Subject(Protocol):
    """The request that an event is about."""

    kind: Kind
    caller: str
    group: str | None
    escalated_to: str | None
    trial: bool


class _Channel(Section):
    model_config = ConfigDict(hide_input_in_errors=True)

    secrets: ClassVar[tuple[str, ...]] = ()

    agents: list[Name] = []
    """Only these agents. Empty means all, as it does for `groups`, `kinds` and `callers`."""
    groups: list[Group] = []
    """Only requests that are kept to, or have escalated to, one of these groups."""
    kinds: list[Kind] = []
    """Only these kinds of request."""
    callers: list[Label] = []
    """Only these callers' requests."""
    attempts: Annotated[int, Field(ge=1, le=50, strict=True)] = 10
    """How often a delivery is tried before it counts as failed."""
    retry_after: FiniteDuration = "5s"
    """The first pause between attempts. Each is four times the last, up to an hour."""

    def with_secrets_of(self, own: "_Channel | None") -> Self:
        """For a channel from the store, which keeps no secret. `own` is its namesake in this process's own config."""
        if not isinstance(own, type(self)):
            return self
        lacking = [key for key in self.secrets if getattr(self, key) == SecretStr("")]
        return self.model_copy(update={each: getattr(own, each) for key in lacking for each in (key, f"{key}_env")})

    def _covers(self, agent: str | None, request: Subject | None) -> bool:
        if self.agents and agent not in self.agents:
            return False
        if request is None:
            return not (self.groups or self.kinds or self.callers)
        return (
            (not self.groups or request.group in self.groups or request.escalated_to in self.groups)
            and (not self.kinds or request.kind in self.kinds)
            and (not self.callers or request.caller in self.callers)
        )


class _Addressed(_Channel):
    secrets: ClassVar[tuple[str, ...]] = ("url",)

    url: SecretStr | None = None
    """Where to send. A URL that holds a secret belongs in `url_env`."""
    url_env: Label | None = None
    """The environment variable that holds the URL, in place of `url`."""

    @model_validator(mode="after")
    def _has_url(self) -> Self:
        self._require_key_or_env("url")
        return self

    def _require_key_or_env(self, key: str) -> None:
        if (getattr(self, key) is None) == (getattr(self, f"{key}_env") is None):
            raise ValueError(f"set either `{key}`, or `{key}_env` to the environment variable that holds it")

    def reveal(self, key: Literal["url", "secret"]) -> str:
        if (given := getattr(self, key)) is not None:
            if not (text := str(given.get_secret_value()).strip()):
                raise ConfigError(f"{key}: it is empty, or only another copy of the config file has it.")
            return text
        variable = getattr(self, f"{key}_env")
        if found := os.environ.get(variable, "").strip():
            return found
        raise ConfigError(f"{key}_env: the environment variable {self.variable(key) or 'that it names'} is not set.")

    def variable(self, key: str) -> str | None:
        """The name in `KEY_env`, unless it may be a secret that was pasted there. That is never printed or stored."""
        name: str | None = getattr(self, f"{key}_env")
        return name if name and name.isidentifier() and name.isupper() else None


class _ForPeople(_Channel):
    events: Annotated[list[Occasion], Field(min_length=1)] = [
        "review.requested",
        "review.escalated",
        "review.due_soon",
        "proof.lost",
        "feedback.received",
        "approval.lapsed",
    ]
    """The occasions for a message. `review.expired` can be added."""
    quote: bool = True
    """False keeps the request's text, and the reason why it was held, out of the message."""

    def hears(self, type: str) -> bool:
        return type in self.events

    def covers(self, agent: str | None, request: Subject | None) -> bool:
        return (request is None or not request.trial) and self._covers(agent, request)


class Notification(_ForPeople, _Addressed):
    """A message for people, through Apprise."""

    table: ClassVar[str] = "notifications"


def _channel_id(text: str) -> str:
    if not re.fullmatch(r"[CG][A-Z0-9]{2,30}", text):
        raise ValueError("must be an ID such as C024BE91L, from the foot of the channel's details, and not a name")
    return text


class SlackChannel(_ForPeople):
    """A Slack channel, in which people decide."""

    table: ClassVar[str] = "slack.channels"

    id: Annotated[str, AfterValidator(_channel_id)]
    """The channel's ID in Slack."""
    groups: list[Group] = []
    """Only requests that are kept to, or have escalated to, one of these groups. Empty means those of no group."""
    quote: bool = True
    """False keeps the request's text out of the message, which then offers only the link."""

    def covers(self, agent: str | None, request: Subject | None) -> bool:
        """A message shows the draft, so a group's reviews go only to a channel that names the group."""
        return super().covers(agent, request) and (request is None or request.group is None or bool(self.groups))

    def quotes(self, agent: str, request: Subject) -> bool:
        return self.quote and self.covers(agent, request)


class Webhook(_Addressed):
    """A signed POST for programs."""

    table: ClassVar[str] = "webhooks"
    secrets = ("url", "secret")

    secret: SecretStr | None = None
    """The key that signs each delivery."""
    secret_env: Label | None = None
    """The environment variable that holds that key, in place of `secret`."""
    events: Annotated[list[Label], Field(min_length=1)] = ["*"]
    """The types of event to send, or patterns such as "review.*"."""
    view: Literal["caller", "reviewer"] = "caller"
    """`reviewer` adds every other event and field, drafts and the judge's words among them."""

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        self._require_key_or_env("secret")
        for pattern in self.events:
            if not (matches := [type for type in EVENT_TYPES if fnmatchcase(type, pattern)]):
                raise ValueError(f"{pattern!r} matches no event. They are {', '.join(sorted(EVENT_TYPES))}")
            if not any(map(self.hears, matches)):
                raise ValueError(f'a caller never sees {pattern!r}. To send it, with drafts, set view = "reviewer"')
        return self

    def hears(self, type: str) -> bool:
        # A dead webhook that heard of its own failures would never stop failing.
        seen = type in CALLER_DATA if self.view == "caller" else type != DELIVERY_FAILED
        return seen and any(fnmatchcase(type, pattern) for pattern in self.events)

    def covers(self, agent: str | None, request: Subject | None) -> bool:
        return (self.view == "reviewer" or (request is not None and not request.trial)) and self._covers(agent, request)


Channel = Notification | SlackChannel | Webhook
