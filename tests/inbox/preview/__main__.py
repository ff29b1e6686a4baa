"""The panel with made-up tasks, on a service of its own: `python -m tests.inbox.preview [--screenshots DIR]`."""

import argparse
import asyncio
import tempfile
from contextlib import suppress
from pathlib import Path

import handraise
from handraise.config import Config
from handraise.folder import DataFolder
from tests.inbox.preview.host import hosting
from tests.inbox.support import made_up_tasks
from tests.support.browser import launched


async def screenshots(url, folder):
    async with launched() as browser:
        for name, theme, width in (("light", "light", 720), ("dark", "dark", 720), ("narrow", "light", 380)):
            view = {"width": width, "height": 1400}
            page = await browser.new_page(color_scheme=theme, viewport=view, device_scale_factor=2)
            await page.goto(url)
            await page.frame_locator("iframe").get_by_role("radio").first.click()
            await page.locator("iframe").screenshot(path=folder / f"panel-{name}.png", animations="disabled")
            await page.close()


async def main(shots):
    with tempfile.TemporaryDirectory() as data:
        async with handraise.embed(Config(), data=data) as client:
            await made_up_tasks(client, "preview")
            async with hosting(DataFolder(Path(data)), "preview") as url:
                if shots:
                    await screenshots(url, shots)
                    return
                print(f"The preview is at {url}. Ctrl-C stops it.", flush=True)
                await asyncio.Event().wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screenshots", type=Path, metavar="DIR", help="save pictures there, and stop")
    with suppress(KeyboardInterrupt):
        asyncio.run(main(parser.parse_args().screenshots))
