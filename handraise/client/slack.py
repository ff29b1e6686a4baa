"""The client's calls for the links between Slack users and accounts."""

from handraise.client.requests import Requests
from handraise.client.transport import segment
from handraise.core.slack.links import SlackLink


class SlackLinks(Requests):
    async def link_slack_user(self, name: str, slack_user: str) -> SlackLink:
        """Let the Slack user with this member ID decide as the account `name`."""
        body = {"slack_user": slack_user}
        return await self.fetch(SlackLink, "PUT", f"/slack/links/{segment(name)}", body, person=True)

    async def unlink_slack_user(self, name: str) -> None:
        """Stop the account's Slack user from deciding as it."""
        await self.call("DELETE", f"/slack/links/{segment(name)}", person=True)

    async def slack_links(self) -> list[SlackLink]:
        """Each account that a Slack user decides as."""
        return await self.listed("/slack/links", SlackLink)
