"""`handraise rule`."""

from collections import Counter
from decimal import Decimal
from pathlib import Path

import click

from handraise.actions.playing import Played, play
from handraise.cli.actions.call_files import read_calls, value_of
from handraise.cli.common import (
    agent_option,
    json_option,
    reach,
    with_client,
    with_url_and_data,
)
from handraise.cli.output import print_json, print_list, print_table, say
from handraise.cli.process import config_option, load_config
from handraise.client import Client
from handraise.core.actions.endings import as_text
from handraise.core.actions.grants import ENOUGH
from handraise.core.errors import NotFound
from handraise.core.rules import EFFECTS
from handraise.core.text import counted, excerpt
from handraise.drafting.rule_functions import check_rules
from handraise.folder import CONFIG_FILE


@click.group()
def rule() -> None:
    """Test tool rules, see how full limits are, and accept the rules that decisions suggest."""


@rule.command()
@click.argument("agent")
@click.argument("file")
@click.option("--metadata", multiple=True, metavar="KEY=VALUE", help="Send this with each call. It can be repeated.")
@click.option(
    "--approve", is_flag=True, help="Take each call that is asked about as approved, so that limits count it."
)
@config_option
@json_option
@with_url_and_data
async def test(
    agent: str,
    file: str,
    metadata: tuple[str, ...],
    approve: bool,
    config: str | None,
    as_json: bool,
    url: str | None,
    data: str | None,
) -> None:
    """Say what each call in a transcript or a table would meet under the rules and limits, and why.

    No tool runs, and limits start empty. The rules are the config file's or, with --url or no such file, the service's.
    It exits with 1 if a call does not meet what its `expect` column says.
    """
    if not all("=" in pair for pair in metadata):
        raise click.BadParameter("write it as KEY=VALUE, such as customer=17.", param_hint="--metadata")
    own = load_config(config, optional=True)
    if config or (url is None and Path(CONFIG_FILE).exists()):
        rules = own.agent(agent).tools
    else:
        async with reach(url, data) as client:
            rules = await client.tool_rules(agent)
    check_rules(own, agent, rules)
    calls = read_calls(file, {key: value_of(value) for key, value in (pair.split("=", 1) for pair in metadata)})
    played = [each async for each in play(own, agent, rules, calls, approve=approve)]
    unexpected = [each for each in played if each.expect not in (None, each.effect)]
    if as_json:
        print_json(played)
    else:
        print_table(["Line", "Tool", "Arguments", "Meets", "Why"], map(_row, played))
        counts = Counter(each.effect for each in played)
        say(f"\n{counted(len(played), 'call')}: {', '.join(f'{counts[e]} {e}' for e in EFFECTS[::-1] if counts[e])}.")
        for each in unexpected:
            say(f"Line {each.line} expects {each.expect}, and meets {each.effect}.", "red")
    if unexpected:
        raise click.exceptions.Exit(1)


def _row(played: Played) -> tuple[object, ...]:
    meets = played.effect + (" two people" if played.approvers > 1 else "")
    why = played.reason
    if played.totals and played.effect in ("allow", "judge"):
        why += f" Total: {', '.join(map(str, played.totals.values()))}."
    return played.line, played.tool, excerpt(as_text(played.arguments), 60), meets, why


@rule.command()
@agent_option
@json_option
@with_client
async def limits(client: Client, agent: str | None, as_json: bool) -> None:
    """Show how full each limit is, with its highest totals."""
    found = await client.limits(agent=agent)
    rows: list[tuple[object, ...]] = []
    for use in found:
        totals = [("(not shown)" if t.key is None else excerpt(t.key), t.total, t.count) for t in use.totals]
        rows += [(use.agent, use.text, *total) for total in totals or [("", Decimal(), 0)]]
    print_list(found, as_json, ["Agent", "Limit", "For", "Total", "Calls"], rows, empty="The config sets no limits.")


@rule.command()
@agent_option
@json_option
@with_client
async def suggest(client: Client, agent: str | None, as_json: bool) -> None:
    """List the rules that recent decisions suggest."""
    found = await client.suggestions(agent=agent)
    none = f"There are none. It takes {ENOUGH['allow']} approvals or {ENOUGH['deny']} rejections of a tool, all alike."
    rows = [(s.agent, s.tool, s.effect, s.evidence) for s in found]
    print_list(found, as_json, ["Agent", "Tool", "Rule", "Why"], rows, empty=none)
    if found and not as_json:
        say("\nAccept one with `handraise rule accept AGENT TOOL`.")


@rule.command()
@click.argument("agent")
@click.argument("tool")
@with_client
async def accept(client: Client, agent: str, tool: str) -> None:
    """Put the rule that is suggested for a tool in force."""
    found = next((each for each in await client.suggestions(agent=agent) if each.tool == tool), None)
    if found is None:
        raise NotFound(f"No rule is suggested for {tool} on {agent}. `handraise rule suggest` lists those that are.")
    accepted = await client.accept_rule(agent, tool, found.effect)
    say(f"Accepted: {accepted.effect} {tool}. `handraise rule remove {accepted.id}` undoes it.")


@rule.command("list")
@agent_option
@json_option
@with_client
async def list_rules(client: Client, agent: str | None, as_json: bool) -> None:
    """List the rules that people accepted."""
    found = await client.rules(agent=agent)
    rows = [(r.id, r.agent, r.tool, r.effect, r.accepted_by, r.accepted_at, r.evidence) for r in found]
    print_list(found, as_json, ["Id", "Agent", "Tool", "Rule", "By", "Accepted", "Why"], rows)


@rule.command()
@click.argument("id", type=int)
@with_client
async def remove(client: Client, id: int) -> None:
    """Take an accepted rule out of force."""
    await client.remove_rule(id)
    say(f"Removed rule {id}.")
