"""`handraise policy`."""

import json
import sys

import click

from handraise.cli.common import NUMBER, json_option, reason_option, stacked, with_client
from handraise.cli.output import print_fields, print_json, print_list, print_table, say
from handraise.client import Client
from handraise.core.errors import Conflict
from handraise.core.learning.example import Lesson
from handraise.core.learning.policy import WAITING, Diff, PolicyVersion
from handraise.core.learning.tuning import Tuning
from handraise.core.text import counted, excerpt

_version_argument = click.argument("version", type=NUMBER, required=False)
_activation_options = stacked(
    reason_option,
    click.option("--dry-run", is_flag=True, help="Only say what would change."),
    click.option("--yes", is_flag=True, help="Do not ask first. Nothing is asked outside a terminal."),
)


@click.group()
def policy() -> None:
    """List, compare, promote and roll back an agent's versions."""


@policy.command("list")
@click.argument("agent")
@json_option
@with_client
async def list_versions(client: Client, agent: str, as_json: bool) -> None:
    """List every version, newest first."""
    versions = await client.policies(agent)
    rows = [
        (v.version, v.status, v.examples_in_use, len(v.lessons), v.created_at, v.created_by, excerpt(v.reason))
        for v in versions
    ]
    print_list(versions, as_json, ["Version", "Status", "Examples", "Lessons", "Created", "By", "Why"], rows)


@policy.command()
@click.argument("agent")
@_version_argument
@json_option
@with_client
async def show(client: Client, agent: str, version: int | None, as_json: bool) -> None:
    """Show a version, by default the active one."""
    found = await client.policy(agent, version)
    if as_json:
        return print_json(found)
    gate, fitted = found.spec.gate, found.fitted_gate
    return print_fields(
        [
            ("Version", f"{found.version} ({found.status})"),
            ("Created", found.created_at),
            ("By", found.created_by),
            ("Why", found.reason),
            ("System prompt", found.spec.system_prompt),
            ("Threshold", gate.certainty if gate.max_error is None else f"proven, for max_error = {gate.max_error:g}"),
            ("Sensitive", ", ".join(gate.sensitive)),
            ("Learned settings", ", ".join(_tuned(found.tuning)) or "none"),
            ("Fitted gate", f"from {counted(fitted.decisions, 'decision')}" if fitted else "none"),
            ("Examples", found.examples_in_use),
            *(("Lesson", _with_sources(lesson)) for lesson in found.lessons),
        ]
    )


def _tuned(tuning: Tuning) -> list[str]:
    return [
        *(["the system prompt"] if tuning.system_prompt else []),
        *(["the threshold"] if tuning.certainty else []),
        *(f"added the topic {topic}" for topic in tuning.topics_added),
        *(f"dropped the topic {topic}" for topic in tuning.topics_dropped),
    ]


def _with_sources(lesson: Lesson) -> str:
    sources = excerpt(", ".join(map(str, lesson.examples)), 60) or "none"
    return f"{lesson.text} (examples: {sources}{'; withdrawn' if lesson.withdrawn else ''})"


@policy.command()
@click.argument("agent")
@click.argument("versions", metavar="[FROM] TO", type=NUMBER, nargs=-1, required=True)
@json_option
@with_client
async def diff(client: Client, agent: str, versions: tuple[int, ...], as_json: bool) -> None:
    """Show what version TO changes. FROM is by default the version that it was made from."""
    if len(versions) > 2:
        raise click.UsageError("Give one version, or two.")
    found = await client.diff(agent, versions[-1], versions[0] if len(versions) == 2 else None)
    if as_json:
        return print_json(found)
    return _print_diff(f"From version {found.before} to version {found.after}:", found)


def _print_diff(heading: str, found: Diff) -> None:
    lines = [f"~ {c.setting}: {json.dumps(c.before)} -> {json.dumps(c.after)}" for c in found.settings]
    lines += ["System prompt:", *found.prompt] if found.prompt else []
    for sign, lessons, examples, count in (
        ("-", found.lessons_removed, found.examples_removed, found.examples_removed_count),
        ("+", found.lessons_added, found.examples_added, found.examples_added_count),
    ):
        lines += [f"{sign} Lesson: {_with_sources(lesson)}" for lesson in lessons]
        lines += [
            f"{sign} Example {e.id} ({e.decision}): {excerpt(e.query, 80)} -> {excerpt(e.answer, 80)}" for e in examples
        ]
        lines += [f"{sign} {count - len(examples):,} more examples"] if count > len(examples) else []
    say(heading, "bold")
    for line in lines or ["Nothing differs."]:
        say(line, {"+": "green", "-": "red"}.get(line[0]))


@policy.command()
@click.argument("agent")
@_version_argument
@_activation_options
@with_client
async def promote(client: Client, agent: str, version: int | None, reason: str, dry_run: bool, yes: bool) -> None:
    """Activate a version, by default the waiting candidate, unless it fails the cases as they stand."""
    found = await client.preview(agent, version or await _candidate(client, agent))
    if _agreed(f"Promoting version {found.after}", found, dry_run=dry_run, yes=yes):
        _say_active(await client.activate(agent, found.after, reason, active=found.before))


@policy.command()
@click.argument("agent")
@_version_argument
@_activation_options
@click.option("--force", is_flag=True, help="Go back without running the must_pass cases.")
@with_client
async def rollback(
    client: Client, agent: str, version: int | None, reason: str, dry_run: bool, yes: bool, force: bool
) -> None:
    """Go back to what a version had learned. By default, undo the last thing that was learned.

    What the config says stays, and no run brings back what this undoes.
    """
    found = await client.preview(agent, version)
    if _agreed(f"Going back to version {found.after}", found, dry_run=dry_run, yes=yes):
        if version:
            _say_active(await client.activate(agent, version, reason, active=found.before, force=force))
        else:
            _say_active(await client.roll_back(agent, reason, active=found.before, force=force))


def _agreed(doing: str, found: Diff, *, dry_run: bool, yes: bool) -> bool:
    _print_diff(f"{doing} keeps what the config says, and changes this from version {found.before}:", found)
    return not dry_run and (yes or not sys.stdin.isatty() or click.confirm("Go on?", abort=True))


@policy.command()
@click.argument("agent")
@_version_argument
@reason_option
@with_client
async def discard(client: Client, agent: str, version: int | None, reason: str) -> None:
    """Turn down the waiting candidate, and set aside its new examples."""
    found = await client.discard(agent, version or await _candidate(client, agent), reason)
    say(f"Version {found.version} of {agent} is discarded.")


async def _candidate(client: Client, agent: str) -> int:
    for version in await client.policies(agent):
        if version.status in WAITING:
            return version.version
    raise Conflict(f"No candidate is waiting. `handraise learn {agent}` makes one from the new examples.")


def _say_active(version: PolicyVersion) -> None:
    say(f"Version {version.version} of {version.agent} is active.")


@policy.command()
@click.argument("agent")
@json_option
@with_client
async def suggestions(client: Client, agent: str, as_json: bool) -> None:
    """List the changes to the gate that people's decisions speak for."""
    found = await client.gate_suggestions(agent)
    rows = [(item.id, "looser" if item.loosens else "stricter", item.reason) for item in found]
    print_list(found, as_json, ["Suggestion", "Gate", "Why"], rows, empty="The decisions so far suggest no change.")


@policy.command()
@click.argument("agent")
@click.argument("suggestion")
@with_client
async def accept(client: Client, agent: str, suggestion: str) -> None:
    """Activate a new version with a suggested change, such as threshold:0.7."""
    _say_active(await client.accept_gate_suggestion(agent, suggestion))


@policy.command()
@click.argument("agent")
@_version_argument
@json_option
@with_client
async def proof(client: Client, agent: str, version: int | None, as_json: bool) -> None:
    """Show the threshold and the error rate that spot checks prove, by default for the active version."""
    found = await client.proof(agent, version)
    if as_json:
        return print_json(found)
    say(f"Version {found.policy_version}: {found.summary}")
    if found.warning:
        say(found.warning, "yellow")
    held = counted(found.pool, "request")
    say(f"The pool holds {held}, with {found.open:,} to check. {found.draw_rate:.0%} of new ones are drawn.")
    points = [p for p in found.curve if p.checked and (round(p.threshold * 100) % 10 == 0 or p == found.at_threshold)]
    if points:
        say()
        rows = [
            (p.threshold, f"{p.released:.0%}", f"{p.wrong} of {p.checked}", f"{p.low:.1%} to {p.high:.1%}")
            for p in points
        ]
        print_table(["Threshold", "Released", "Wrong", "90% interval"], rows)
    return None
