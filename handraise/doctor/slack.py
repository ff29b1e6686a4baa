"""The checks of the Slack app: its tokens, its channels, and who is in them. They post nothing."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

from handraise.config import Config
from handraise.core.accounts.account import User
from handraise.core.errors import HandraiseError
from handraise.core.notifications.channel import SlackChannel
from handraise.core.slack.manifest import SCOPES
from handraise.core.slack.settings import APP_TOKEN, BOT_TOKEN, Slack, secret
from handraise.core.text import counted, excerpt
from handraise.doctor.findings import Findings
from handraise.notifications.base import Undelivered
from handraise.notifications.slack_api import SlackApi
from handraise.store import slack
from handraise.store.accounts.visibility import reviews_group
from handraise.store.database import bare_store
from handraise.store.migrate import is_current


@contextmanager
def _checking_slack(found: Findings, about: str) -> Iterator[None]:
    with found.checking("slack"):
        try:
            yield
        except Undelivered as failure:
            found.add("slack", "problem", f"{about}: {failure}")


async def check_slack(found: Findings, config: Config, settings: Slack, database_url: str) -> None:
    accounts = await _linked(database_url)
    with _checking_slack(found, BOT_TOKEN):
        api = SlackApi(settings)
        me = await api.call(api.web.auth_test())
        if missing := set(SCOPES) - set(me.headers.get("x-oauth-scopes", "").split(",")):
            fix = "Add it under OAuth & Permissions, and install the app again."
            found.add("slack", "problem", f"The app lacks the scope {min(missing)}. {fix}")
            return
        found.add("slack", "ok", f"The app is installed in {excerpt(me['team'])}.")
        with _checking_slack(found, settings.clicks_secret):
            await _check_clicks(found, api, config, settings)
        for name, channel in settings.channels.items():
            with _checking_slack(found, f"slack.channels.{name}"):
                await _check_channel(found, api, name, channel, accounts, me["user_id"])
    served = {group for channel in settings.channels.values() for group in channel.groups}
    for name, agent in config.agents.items():
        if (group := agent.review.group) and group not in served:
            fix = f'To have them there, give a channel `groups = ["{group}"]`.'
            found.add("slack", "warning", f"The reviews of {name} are kept to {group}, so Slack gets none. {fix}")
    if not accounts:
        found.add("slack", "warning", "No account is linked, so nobody can decide. Run `handraise slack link`.")


async def _linked(url: str) -> dict[str, User]:
    """Those that are enabled. The check of the database reports whatever is wrong with that."""
    if not url.startswith("sqlite:///") or Path(unquote(url.removeprefix("sqlite:///"))).exists():
        with suppress(HandraiseError):
            async with bare_store(url) as store, store.read() as db:
                if await is_current(db):
                    return {id: user for id, user in (await slack.accounts(db)).items() if not user.disabled_at}
    return {}


async def _check_clicks(found: Findings, api: SlackApi, config: Config, settings: Slack) -> None:
    key = secret(settings.clicks_secret)
    if settings.clicks_secret == APP_TOKEN:
        await api.call(api.web.apps_connections_open(app_token=key))
        found.add("slack", "ok", "Slack takes the app-level token, so clicks can arrive in Socket Mode.")
    elif (config.public_url or "").startswith("https://"):
        found.add("slack", "skipped", "Only a click can show that the signing secret and the request URL are right.")
    else:
        found.add("slack", "problem", "Slack calls only https:// addresses. Set `public_url` to one.")


async def _check_channel(
    found: Findings, api: SlackApi, name: str, channel: SlackChannel, accounts: dict[str, User], app_user: str
) -> None:
    info = (await api.call(api.web.conversations_info(channel=channel.id)))["channel"]
    place = f"slack.channels.{name}: #{excerpt(info['name'])}"
    if info.get("is_archived") or not info.get("is_member"):
        fix = (
            "is archived. Choose another."
            if info.get("is_archived")
            else "lacks the app. Type /invite @handraise there."
        )
        found.add("slack", "problem", f"{place} {fix}")
        return
    if channel.groups and channel.quote:
        groups, fix = " and ".join(channel.groups), "or set `quote = false`."
        if not info.get("is_private"):
            found.add(
                "slack", "problem", f"{place} is public, and shows the reviews of {groups}. Make it private, {fix}"
            )
            return
        outsiders = [
            member
            for member in await _members(api, channel.id)
            if member != app_user
            and not (member in accounts and all(reviews_group(accounts[member], group) for group in channel.groups))
        ]
        if outsiders:
            who = f"{counted(len(outsiders), 'member')} with no linked account in {groups}: {', '.join(outsiders[:10])}"
            found.add("slack", "warning", f"{place} has {who}. Link or remove them, {fix}")
            return
    found.add("slack", "ok", f"{place} has the app in it.")


async def _members(api: SlackApi, channel: str) -> list[str]:
    members, cursor = [], None
    while True:
        page = await api.call(api.web.conversations_members(channel=channel, cursor=cursor, limit=1000))
        members += page["members"]
        if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
            return members
