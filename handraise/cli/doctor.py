"""`handraise doctor`."""

import sys
from pathlib import Path

import click

from handraise.cli.common import coroutine, data_option, json_option
from handraise.cli.output import print_json, say
from handraise.cli.process import config_option, load_config
from handraise.folder import CONFIG_FILE, DataFolder

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red", "skipped": "dim"}


@click.command()
@config_option
@data_option
@click.option("--no-keys", is_flag=True, help="Leave out models' and channels' keys, which only workers need.")
@json_option
@coroutine
async def doctor(config: str | None, data: str | None, no_keys: bool, as_json: bool) -> None:
    """Check the config, keys, database, Temporal and workers, and say what to fix. It changes nothing.

    Run it with the environment of `serve` and `worker`, or with none for `dev`. It exits with 1 on a problem.
    """
    from handraise.doctor.examination import examine
    from handraise.doctor.findings import Findings

    sys.dont_write_bytecode = True  # The config's functions are imported from the user's folder.
    found, described = Findings(), None
    with found.checking("config"):
        described = load_config(config, optional=True)
    beside = described.folder if described else Path(config or CONFIG_FILE).resolve().parent
    await examine(found, described, DataFolder.choose(data, beside), keys=not no_keys)

    healthy = all(finding.status != "problem" for finding in found.all)
    if as_json:
        print_json({"healthy": healthy, "findings": found.all})
    else:
        for finding in found.all:
            say(f"{finding.status:<8} {finding.check:<11} {finding.message}", _STYLES[finding.status])
    if not healthy:
        raise click.exceptions.Exit(1)
