"""The client's calls for channels, and for what they have yet to send."""

from collections.abc import AsyncIterator

from handraise.client.requests import Requests
from handraise.client.transport import segment
from handraise.core.notifications.delivery import ChannelStatus, ChannelTest, Delivery, DeliveryState


class Notifications(Requests):
    async def channels(self) -> list[ChannelStatus]:
        """The notifications and webhooks, each with its pending and failed counts."""
        return await self.listed("/channels", ChannelStatus)

    async def test_channel(self, name: str) -> ChannelTest:
        """Send a test message, once."""
        path = f"/channels/{segment(name)}/test"
        return await self.fetch(ChannelTest, "POST", path, person=True, timeout=90)

    async def retry_channel(self, name: str) -> ChannelStatus:
        """Retry every delivery that failed on this channel."""
        return await self.fetch(ChannelStatus, "POST", f"/channels/{segment(name)}/retry", person=True)

    def deliveries(self, *, state: DeliveryState | None = None, channel: str | None = None) -> AsyncIterator[Delivery]:
        """What has not been sent, newest first."""
        return self.pages("/deliveries", Delivery, state=state, channel=channel)

    async def retry_delivery(self, id: int) -> Delivery:
        """Give a failed delivery all its attempts again."""
        return await self.fetch(Delivery, "POST", f"/deliveries/{segment(id)}/retry", person=True)

    async def dismiss_delivery(self, id: int) -> None:
        """Drop a failed or pending delivery."""
        await self.call("DELETE", f"/deliveries/{segment(id)}", person=True)
