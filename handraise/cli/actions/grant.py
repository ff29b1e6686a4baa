"""`handraise grant`."""

import shlex

import click

from handraise.cli.common import agent_option, json_option, with_client
from handraise.cli.output import print_list, say
from handraise.client import Client
from handraise.core.actions.endings import as_text
from handraise.core.actions.grants import Grant
from handraise.core.actions.money import in_words
from handraise.core.text import excerpt


@click.group()
def grant() -> None:
    """List and revoke standing approvals and rejections."""


def _covers(found: Grant) -> str:
    if found.scope == "conversation":
        return f"conversation {found.conversation}" + ("" if found.cap is None else f", {in_words(found.cap)}")
    return f"{', '.join(map(shlex.join, found.prefixes))} in {found.project}"


@grant.command("list")
@agent_option
@json_option
@with_client
async def list_grants(client: Client, agent: str | None, as_json: bool) -> None:
    """List what people approved always."""
    found = await client.grants(agent=agent)
    rows = [(g.id, g.agent, g.tool, _covers(g), g.seen.tier, g.granted_by, g.expires_at or "never") for g in found]
    print_list(found, as_json, ["Id", "Agent", "Tool", "Covers", "Up to risk", "By", "Expires"], rows)


@grant.command()
@click.argument("id")
@with_client
async def revoke(client: Client, id: str) -> None:
    """Revoke a grant, and say what becomes of the next such call."""
    then = await client.revoke_grant(id)
    say(f"Revoked grant {id}. {then.note}")


@grant.command()
@agent_option
@json_option
@with_client
async def rejections(client: Client, agent: str | None, as_json: bool) -> None:
    """List the rejections that stand."""
    found = await client.rejections(agent=agent)
    rows = [
        (r.id, r.agent, r.conversation, excerpt(f"{r.tool} {as_text(r.arguments)}", 80), r.rejected_by, r.reason)
        for r in found
    ]
    print_list(found, as_json, ["Id", "Agent", "Conversation", "Call", "By", "Reason"], rows)


@grant.command()
@click.argument("id")
@with_client
async def lift(client: Client, id: str) -> None:
    """Lift a rejection, and say what becomes of the next such call."""
    then = await client.lift_rejection(id)
    say(f"Lifted rejection {id}. {then.note}")
