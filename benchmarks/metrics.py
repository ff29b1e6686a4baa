"""How long one scrape of the Prometheus metrics takes, with a long record and a busy last hour.

    python benchmarks/metrics.py [--requests 100000] [--open 10000] [--recent 4000] [--database-url URL]

The rows are those of dashboard.py, with the last RECENT spread over the past hour.
"""

import asyncio
import dataclasses
import statistics
import tempfile
from datetime import timedelta
from pathlib import Path

import click
import httpx2
from dashboard import GROUPS, fill, timed, unused
from sqlalchemy import bindparam, func, select, update

from handraise.config import Config
from handraise.folder import DataFolder
from handraise.service.embedding import embedded
from handraise.settings import Settings
from handraise.store.tables.requests import requests
from handraise.store.transaction import now


async def measure(folder: DataFolder, total: int, open: int, recent: int, url: str | None) -> list[float]:
    config = Config.model_validate({"agents": {name: {"judge": {"scorer": unused}} for name in GROUPS}})
    settings = dataclasses.replace(Settings.local(folder), database_url=url or folder.database_url)
    async with embedded(config, settings, worker=False, usual_ports=False) as (backend, client):
        async with backend.store.read() as db:
            if await db.value(select(func.count()).select_from(requests)):
                raise click.ClickException("The database holds requests. Give the benchmark an empty one.")
        await fill(backend, total, open)
        async with backend.store.write() as tx:
            moved = [{"which": total - n, "at": now() - timedelta(hours=n / recent)} for n in range(recent)]
            move = update(requests).where(requests.c.seq == bindparam("which")).values(created_at=bindparam("at"))
            await tx.connection.execute(move, moved)
            await tx.run(update(requests).where(requests.c.status == "waiting").values(live=True))
        headers = {"Authorization": f"Bearer {folder.person_token}"}
        async with httpx2.AsyncClient(base_url=client.url, headers=headers, timeout=60, trust_env=False) as http:
            return await timed(http, "/v1/metrics", 9)


@click.command(help=__doc__)
@click.option("--requests", "total", type=click.IntRange(100), default=100_000, show_default=True)
@click.option("--open", type=click.IntRange(0), default=10_000, show_default=True)
@click.option("--recent", type=click.IntRange(1), default=4_000, show_default=True)
@click.option("--database-url", help="An empty database, which keeps the rows afterwards.")
def main(total: int, open: int, recent: int, database_url: str | None) -> None:
    if max(open, recent) > total:
        raise click.UsageError("--open and --recent cannot be more than --requests.")
    with tempfile.TemporaryDirectory() as data:
        times = asyncio.run(measure(DataFolder(Path(data)), total, open, recent, database_url))
    click.echo(f"A scrape takes {statistics.median(times):.0f} ms (the median of {len(times)}).")


if __name__ == "__main__":
    main()
