"""What follows when an MCP server changes a tool: the tool's grants end, and its reviewer is told."""

from handraise.core.accounts.identity import SYSTEM
from handraise.core.actions.action import ActionReviewDetail, Call
from handraise.core.actions.listing import Listing
from handraise.core.reviews import Hold
from handraise.core.text import counted
from handraise.store import requests
from handraise.store.actions import grants, listings
from handraise.store.requests import RequestRow
from handraise.store.transaction import Transaction


async def with_changes(
    tx: Transaction, request: RequestRow, call: Call, why: Hold, detail: ActionReviewDetail
) -> tuple[Hold, ActionReviewDetail]:
    """Why a call is held and what its reviewer sees, with how its tool differs from when a person last decided."""
    if (listing := call.listing) is None:
        return why, detail
    detail = detail.changed(description=listing.description or None)
    ended = await _end_grants(tx, request, call.tool, listing)
    calls = [Call.of(each) for each in ended] or await listings.earlier_calls(tx, request, call.tool)
    earlier = next((each for each in calls if each.listing and each.listing.server == listing.server), None)
    if earlier is None or (before := earlier.listing) is None or before.digest == listing.digest:
        return why, detail
    parts = ["description"] * (before.description != listing.description)
    parts += ["input schema"] * (earlier.parameters != call.parameters)
    what = " and ".join(parts) or "title, hints or output schema"
    ending = f", which ended {counted(len(ended), 'grant')}" if ended else ""
    said = f"The server has changed this tool's {what} since an earlier call{ending}. {why.reason}"
    if "description" in parts:
        detail = detail.changed(earlier_description=before.description)
    return why.model_copy(update={"reason": said}), detail


async def _end_grants(tx: Transaction, request: RequestRow, tool: str, listing: Listing) -> list[RequestRow]:
    """`Seen.covers` already keeps them from this call. Ending them keeps them from coming back with the old words."""
    ended = []
    for id, seen in await listings.granted(tx, request, tool):
        if seen.listed and seen.listed[0] == listing.server and seen.listed[1] != listing.digest:
            given_with = await requests.find(tx, id)
            if given_with and await grants.revoke(tx, id):
                requests.emit(tx, given_with, "grant.revoked", actor=SYSTEM, reason="The server has changed the tool.")
                ended.append(given_with)
    return ended
