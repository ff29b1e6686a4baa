import re

import pytest
from pydantic import ValidationError

from handraise.config import Config
from handraise.core.errors import ConfigError
from handraise.core.notifications.channel import EVENT_TYPES
from handraise.notifications.senders import require_public_url, senders_of
from tests.support.data import ROOT
from tests.support.receivers import SECRET

CHAT = '[notifications.chat]\nurl = "json://127.0.0.1/private"\n'
SHOP = '[webhooks.shop]\nurl = "http://127.0.0.1/private"\n'
SIGNED = f'{SHOP}secret = "{SECRET}"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[notifications.chat]", "notifications.chat: set either `url`"),
        (CHAT + 'url_env = "CHAT_URL"', "set either `url`"),
        ('[notifications.chat]\nurl_env = "NOT_SET_ANYWHERE"', "notifications.chat.url_env: .* NOT_SET_ANYWHERE"),
        ('[notifications.chat]\nurl_env = "json://127.0.0.1/private"', "is not set"),
        ('[notifications.chat]\nurl = "slak://private"', "notifications.chat.url: Apprise cannot read it"),
        (CHAT + 'agents = ["suport"]', "notifications.chat.agents: 'suport' is not among the agents: coding"),
        (CHAT + 'groups = ["leads"]', "'leads' is not among the groups: none"),
        (CHAT + 'events = ["request.done"]', "review.requested"),
        (CHAT + "event = []", "Did you mean 'events'"),
        (CHAT + SIGNED.replace("shop", "chat"), "both a notification and a webhook"),
        (SHOP, "webhooks.shop: set either `secret`"),
        (SHOP + 'secret = "private"', "webhooks.shop.secret: .*openssl"),
        (SHOP + 'secret = ""', "webhooks.shop.secret"),
        (SIGNED.replace("http:", "ftp:"), "webhooks.shop.url"),
        (SIGNED + 'events = ["review.escalated"]', 'set view = "reviewer"'),
        (SIGNED + 'view = "reviewer"\nevents = ["review.escalate"]', "matches no event.*review.escalated"),
    ],
)
def test_a_mistake_stops_start_up_and_names_no_secret(tmp_path, caplog, text, cause):
    file = tmp_path / "handraise.toml"
    file.write_text(text)

    with pytest.raises(ConfigError, match=cause) as raised:
        senders_of(Config.load(file))

    assert "private" not in (raised.value.message + caplog.text).replace(str(file), "")


def test_a_mistake_in_python_names_no_secret_either():
    with pytest.raises(ValidationError) as raised:
        Config(webhooks={"shop": {"url": "private"}})

    assert "private" not in str(raised.value)


def test_notifications_need_an_address_to_link_to():
    channels = {"chat": {"url": "json://127.0.0.1"}}
    require_public_url(Config(notifications=channels, public_url="https://review.example"))

    with pytest.raises(ConfigError, match="public_url"):
        require_public_url(Config(notifications=channels))


def test_a_webhook_can_ask_for_every_event_that_the_code_emits():
    source = "".join(file.read_text() for file in (ROOT / "handraise").rglob("*.py"))

    emitted = set(re.findall(r'\bemit\([\w\s,.]*"(\w+\.\w+)"', source))

    assert {"request.done", "user.created"} <= emitted <= set(EVENT_TYPES)
