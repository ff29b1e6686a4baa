"""`handraise mcp`."""

import os

import click

from handraise.cli.common import coroutine
from handraise.folder import DataFolder


@click.command()
@click.option(
    "--conversation",
    metavar="ID",
    envvar="HANDRAISE_CONVERSATION",
    help="Use this conversation for every call. Default: HANDRAISE_CONVERSATION, the host's, or else a new one.",
)
@click.option("--data", metavar="DIR", help="The local service's data folder. Default: your user's data folder.")
@coroutine
async def mcp(conversation: str | None, data: str | None) -> None:
    """Serve the task inbox to an MCP client, on stdio.

    It starts or joins your local service, and needs no config. With HANDRAISE_URL and HANDRAISE_TOKEN, it uses that
    service instead.
    """
    from handraise.inbox.stdio import serve_stdio

    if data:  # Hooks leave their notes in the same folder, and those are looked up through the environment.
        os.environ["HANDRAISE_DATA"] = data
    await serve_stdio(DataFolder.of_coding_agents(), conversation)
