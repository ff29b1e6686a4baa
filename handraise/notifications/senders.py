"""From the config to a sender for each channel. A mistake stops start-up."""

from typing import TYPE_CHECKING, TypeAlias

from handraise.config import Config
from handraise.core.errors import ConfigError
from handraise.core.notifications.channel import Channel, Notification, SlackChannel, Webhook

if TYPE_CHECKING:
    from handraise.notifications.notifier import Notifier
    from handraise.notifications.slack_api import SlackApi
    from handraise.notifications.webhook import Poster

Sender: TypeAlias = "Notifier | Poster | SlackApi"


def senders_of(config: Config) -> dict[str, Sender]:
    return {name: sender_of(config, name, channel) for name, channel in config.channels.items()}


def sender_of(config: Config, name: str, channel: Channel) -> Sender:
    if isinstance(channel, SlackChannel):
        from handraise.notifications.slack_api import SlackApi

        assert config.slack
        return SlackApi(config.slack)
    try:
        return _sender(channel)
    except ConfigError as error:
        raise ConfigError(f"{channel.table}.{name}.{error.message}") from None


def _sender(channel: Notification | Webhook) -> Sender:
    # Apprise is slow to load, so only those who use it pay.
    if isinstance(channel, Webhook):
        from handraise.notifications.webhook import Poster

        return Poster(channel)
    from handraise.notifications.notifier import Notifier

    return Notifier(channel)


def require_public_url(config: Config) -> None:
    """For a process that cannot know where people reach the dashboard."""
    if (config.notifications or config.slack) and config.public_url is None:
        raise ConfigError("Notifications link to the dashboard, so set `public_url` to where people reach it.")
