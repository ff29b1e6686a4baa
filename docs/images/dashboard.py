"""Remakes dashboard.png from a real service, with a scripted model and judge. The shop is made up.

    python -m docs.images.dashboard

It needs the dev dependencies, and Chromium on PATH.
"""

import asyncio
import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.async_api import expect

import handraise
from handraise.testing import ScriptedJudge, ScriptedModel
from tests.support.browser import launched

PAINT = "I opened a tin of paint and the colour is wrong. Can I still return it?"
# query: (draft, score)
DECIDED = {"Can I return paint that I have already opened?": ("Yes, you can return any paint within 30 days.", 0.55)}
WAITING = {
    PAINT: ("Of course! You can return any paint within 30 days, even if it is opened, and we will collect it.", 0.58),
    "I was charged twice for order 48213. Can you refund one?": ("I can see both charges, and will refund one.", 0.91),
    "Is the garden shed varnish safe to use on a rabbit hutch?": ("Yes, once it has dried for a day.", 0.66),
    "Do you deliver to the Isle of Skye on Saturdays?": ("We deliver everywhere, six days a week.", 0.71),
    "Can I use two discount codes on one order?": ("Yes, enter both at the checkout.", 0.62),
}
RELEASED = {
    "Where can I track my order?": ("Under Orders in your account, or with the link in your dispatch e-mail.", 0.96),
    "What time does the Leeds store close on Sundays?": ("At 4 pm.", 0.93),
    "Do you cut timber to size?": ("Yes, in every store. The first five cuts are free.", 0.9),
}
PAINT_VERDICT = {
    "score": 0.58,
    "checks": [
        {"id": "policy", "score": 0.2, "reason": "Opened paint is only returnable if it is faulty or mislabelled."},
        {"id": "complete", "score": 0.6, "reason": "It does not ask whether the colour matches the label."},
        {"id": "tone", "score": 0.95, "reason": "Friendly and clear."},
    ],
}


def agents():
    script = DECIDED | WAITING | RELEASED
    scores = dict(script.values()) | {WAITING[PAINT][0]: PAINT_VERDICT}
    drafts = {query: draft for query, (draft, _) in script.items()}
    support = {
        "system_prompt": "You answer questions for a DIY shop.",
        "model": ScriptedModel(drafts, default="Let me check that for you."),
        "judge": {"scorer": ScriptedJudge(scores, default=0.6)},
        "review": {"timeout": "30m"},
    }
    large = {"tool": "refund_order", "when": {"amount": {"above": 100}}, "approvers": 2}
    return {"support": support, "billing": {"tools": {"ask": [large, "send_email"]}, "review": {"timeout": "4h"}}}


async def person(client, name):
    issued = await client.call("POST", "/tokens", {"name": name, "role": "admin"}, person=True)
    return handraise.Client(client.url, issued["token"])


async def held(client, query, **more):
    request = await client.submit("support", query, **more)
    await client.call("GET", f"/requests/{request.id}", params={"wait": 25, "until": "held"})
    return request.id


async def set_scene(client, colleague):
    for query in DECIDED:
        answer = "Only if it is faulty or differs from its label. Send us a photo and we will replace it."
        reason = "Opened paint cannot be resold, so a change of mind is not covered."
        confirmed = {"query": query, "answer": answer, "reasoning": reason}
        await colleague.decide(await held(client, query), "override", reason, answer=answer, example=confirmed)
    for query in RELEASED:
        await client.ask("support", query)
    for query in WAITING:
        await held(client, query)
    refund = {"order": "48177", "amount": 249.99, "reason": "Arrived damaged"}
    query = "The table saw arrived with a cracked base."
    action = await client.act("billing", "refund_order", refund, query=query, conversation="c-1", or_held=True)
    await colleague.decide(action.id, "approve")
    await client.act("coding", "Bash", {"command": "git push --force origin main"}, conversation="c-2", or_held=True)
    await client.assign("c-2", "choose", "Which database should the new service use?", options=["Postgres", "SQLite"])


async def save_picture(page, path):
    picture = Image.open(io.BytesIO(await page.screenshot(animations="disabled")))
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(path, optimize=True)


async def main():
    with tempfile.TemporaryDirectory() as data:
        async with (
            handraise.embed(handraise.Config(agents=agents()), data=data) as client,
            await person(client, "reviewer") as reviewer,
            await person(client, "support-lead") as colleague,
            launched() as browser,
        ):
            await set_scene(client, colleague)
            page = await browser.new_page(viewport={"width": 1360, "height": 860}, device_scale_factor=1.5)
            await page.goto(await reviewer.sign_in_link())
            await expect(page.locator(".precedent")).to_be_visible(timeout=60_000)
            await save_picture(page, Path(__file__).with_suffix(".png"))


if __name__ == "__main__":
    asyncio.run(main())
