import random
import re
import shutil
from itertools import pairwise

from fastapi import FastAPI
from httpx2 import ASGITransport
from playwright.async_api import expect

from handraise.api import pages
from handraise.api.pages import FOLDER
from tests.support.browser import DESKTOP, PHONE, serious_violations
from tests.support.service import agent, plain_http

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script><b>&amp;</b>"
OVERFLOWS = """[...document.querySelectorAll('html, main, .pane-body, .list-body')]
    .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.className || box.tagName)"""


async def test_every_page_shows_markup_as_text_passes_axe_and_fits_a_phone(start, visit):
    scores = {
        "score": 0.5,
        "checks": [{"id": MARKUP, "score": 0.2, "reason": MARKUP}],
        "reasons": [MARKUP],
        "sensitive": [MARKUP],
    }
    support = agent(
        MARKUP,
        lambda query, draft: 0.9 if query.endswith("fine") else scores,
        system_prompt=MARKUP,
        gate={"spot_checks": 1.0, "sensitive": []},
        cases=[{"query": MARKUP, "hint": MARKUP}],
        tools={"ask": [{"tool": "*", "reason": MARKUP}]},
    )
    service = await start(support)
    client = service.client
    context = {"messages": [{"role": "user", "content": MARKUP}], "documents": [{"title": MARKUP, "text": MARKUP}]}
    more = {"context": context, "metadata": {MARKUP: MARKUP}, "conversation": MARKUP}
    edited, waiting = await service.hold(MARKUP, **more), await service.hold(MARKUP, **more)
    await client.decide(edited.id, "override", MARKUP, answer=f"{MARKUP}!")
    await client.import_examples("support", [{"query": MARKUP, "answer": MARKUP, "reasoning": MARKUP}])
    await client.confirm_example("support", 1)
    for _ in range(2):
        await client.ask("support", f"{MARKUP} fine")
    await client.decide_spot_check((await client.spot_checks())[0].id, "approve")
    await client.learn("support")
    rejected, action = [
        await client.act("support", MARKUP, {MARKUP: MARKUP, "n": n}, query=MARKUP, or_held=True, **more)
        for n in range(2)
    ]
    await client.decide(rejected.id, "reject", MARKUP)
    await client.open_conversation(MARKUP, project=MARKUP, host=MARKUP)
    await client.assign(MARKUP, "choose", MARKUP, detail=MARKUP, options=[MARKUP, "x" * 200])
    await client.decide((await client.assign(MARKUP, "answer", f"{MARKUP} too")).id, "override", MARKUP, answer=MARKUP)

    # The route, a key to press there, and what shows once it has loaded.
    tour = [
        (f"queue/{waiting.id}", "e", ".precedent"),
        (f"queue/{action.id}", "e", ".arguments"),
        ("spot-checks", None, ".draft"),
        ("tasks", None, ".task"),
        ("requests", None, "tbody"),
        (f"requests/{edited.id}", None, ".timeline"),
        (f"try/{rejected.id}", None, ".timeline"),
        ("learning/versions", None, ".card-body"),
        ("learning/runs", None, ".card-body"),
        ("learning/examples", None, ".precedent"),
        ("learning/cases", None, ".precedent"),
        ("tools", None, "tbody"),
        ("overview", None, ".canvas svg"),
        ("admin/tokens", "?", "tbody"),
    ]
    page = await visit(service, f"#/{tour[0][0]}")
    for at, (route, key, loaded) in enumerate(tour):
        # The pages share their colours, so each theme on every other page covers both.
        await page.emulate_media(color_scheme="dark" if at % 2 else "light")
        await page.set_viewport_size(DESKTOP["viewport"])
        await page.goto(f"{client.url}/#/{route}")
        await expect(page.locator(loaded).first).to_be_visible()
        await expect(page.locator(".loading")).to_have_count(0)
        if key:
            await page.keyboard.press(key)
        await page.evaluate("document.querySelectorAll('details').forEach((fold) => { fold.open = true })")
        if route not in ("overview", "admin/tokens"):
            await expect(page.locator("main")).to_contain_text(MARKUP)
        await expect(page.locator("main :is(img, script, b)")).to_have_count(0)
        assert await serious_violations(page) == [], route
        await page.set_viewport_size(PHONE["viewport"])
        if route == "overview":
            await expect(page.locator(".canvas svg").last).to_have_attribute("width", re.compile(r"^3\d\d$"))
        assert await page.evaluate(OVERFLOWS) == [], route


async def test_a_trial_is_watched_and_then_found_but_not_charted(start, visit):
    service = await start(agent(["Perhaps.", "Within 30 days."], [0.1, 0.5]))
    page = await visit(service, "#/try", role="reviewer")

    await page.get_by_label("Query").fill("Can I return paint?")
    await page.keyboard.press("Control+Enter")
    steps = ["Arrived from trial", "Draft", "Judged", "Redraft 1", "Judged", "Held for a person"]
    await expect(page.locator(".timeline h3")).to_have_text(steps)
    await service.client.decide((await service.client.reviews())[0].id, "approve", "Right.")
    await expect(page.locator(".timeline")).to_contain_text("Approved by local-person")

    await page.get_by_role("link", name="Overview").click()
    await expect(page.locator("main")).to_contain_text("No requests in this time")
    await service.hold("Something else")
    await page.keyboard.type("gr")
    await expect(page.locator("tbody tr")).to_have_count(2)
    await page.keyboard.type("/PAINT")
    await expect(page.locator("tbody tr")).to_have_count(1)
    await page.reload()
    await page.get_by_role("link", name="Can I return paint?").click()
    await expect(page.locator(".facts").last).to_contain_text("Version 1")

    await page.keyboard.type("go")
    await page.get_by_role("group", name="Outcomes over time").press("ArrowLeft")
    await expect(page.locator(".tip:visible")).to_contain_text("Waiting1")
    for route, said in [
        ("queue/none", "There is no review"),
        ("nowhere", "no page at this address"),
        ("admin", "for admins"),
    ]:
        await page.goto(f"{service.client.url}/#/{route}")
        await expect(page.get_by_role("alert")).to_contain_text(said)


async def test_a_file_is_cached_for_good_only_under_the_digest_of_this_release(tmp_path, monkeypatch):
    upgraded = shutil.copytree(FOLDER, tmp_path / "dashboard")
    (upgraded / "lib" / "diff.js").write_text("// Changed.")
    app = FastAPI()
    pages.serve_pages(app)

    async def script(http):
        page = await http.get("/")
        assert page.headers["cache-control"] == "no-cache"
        return re.search(r'src="(.+?)"', page.text)[1]

    async def caching(http, path):
        return (await http.get(path)).raise_for_status().headers["cache-control"]

    async with plain_http(transport=ASGITransport(app), base_url="http://127.0.0.1") as http:
        old = await script(http)
        assert "immutable" in await caching(http, old)
        monkeypatch.setattr(pages, "FOLDER", upgraded)
        assert "immutable" in await caching(http, await script(http))
        assert await caching(http, old) == await caching(http, "static/main.js") == "no-cache"


async def test_the_policy_is_strict_and_a_diff_always_gives_back_both_texts(start, new_page):
    service = await start(worker=False)
    http = await service.http()
    for path in ("/", "/static/main.js", "/static/icon.svg"):
        policy = (await http.get(path)).raise_for_status().headers["content-security-policy"]
        assert set(re.findall(r" ([^ ;]+)(?:;|$)", policy)) == {"'none'", "'self'", "'script'"}
        assert "unsafe-" not in policy
        assert "frame-ancestors 'none'" in policy
    for path in ("/static/%2e%2e/config.py", "/static/lib", "/v1/nothing"):
        assert (await http.get(path)).json()["error"]["code"] == "not_found"
    # The one address is SVG's namespace, which is never fetched.
    sources = [file for file in FOLDER.rglob("*.*") if file.suffix in (".js", ".css", ".html")]
    assert {found for file in sources for found in re.findall(r"https?://[\w./]+", file.read_text())} == {
        "http://www.w3.org/2000/svg"
    }

    chance = random.Random(0)
    texts = [
        "".join(chance.choices(["a", "bé", " ", " ", "\n", ".", "😀"], k=size))
        for size in [*range(40)] * 10 + [9000] * 2
    ]
    pairs = [*pairwise(texts), (texts[9], texts[9])]
    page = await new_page()
    await page.goto(f"{service.client.url}/static/icon.svg")
    diffs = await page.evaluate(
        "(pairs) => import('/static/lib/diff.js').then(({ diff }) => pairs.map((pair) => diff(...pair)))", pairs
    )
    for pair, runs in zip(pairs, diffs, strict=True):
        assert tuple("".join(run.get("same", run.get(side)) for run in runs) for side in ("del", "ins")) == pair
