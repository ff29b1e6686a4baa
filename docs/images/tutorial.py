"""Remakes the tutorial's pictures from a real service, with the tutorial's own config.

    python -m docs.images.tutorial

It needs the dev dependencies, and Chromium on PATH.
"""

import asyncio
import re
import tempfile
from pathlib import Path

from playwright.async_api import expect

import handraise
from docs.images.dashboard import held, save_picture
from handraise.cli.init import init
from tests.support.browser import launched

HERE = Path(__file__).parent


async def main():
    with tempfile.TemporaryDirectory() as folder:
        init([folder, "--model", "local"], standalone_mode=False)
        config = Path(folder, "handraise.toml")
        rules = re.search(r"```toml\n(.*?)```", (HERE.parent / "tutorial.md").read_text(), re.DOTALL)[1]
        config.write_text(config.read_text() + rules)
        async with handraise.embed(config) as client, launched() as browser:
            page = await browser.new_page(viewport={"width": 1200, "height": 620})
            await held(client, "Do gift cards expire?", id="gift")
            await page.goto(await client.sign_in_link())
            await expect(page.get_by_text("Share of the vote").first).to_be_visible(timeout=60_000)
            await save_picture(page, HERE / "tutorial-answer.png")

            await client.decide("gift", "approve", "Gift cards are a way to pay.")
            action = await client.act("support", "refund", {"order": "B-52", "amount": 640}, or_held=True)
            await page.goto(client.review_url(action.id))
            await expect(page.get_by_text("Moves money").first).to_be_visible(timeout=60_000)
            await save_picture(page, HERE / "tutorial-action.png")


if __name__ == "__main__":
    asyncio.run(main())
