import asyncio
from contextlib import asynccontextmanager, nullcontext

import pytest
import uvicorn
from fastapi import FastAPI
from playwright.async_api import expect

from handraise import Config, connect, create_app
from handraise.accounts import lifecycle as accounts
from handraise.api.app import build_app
from handraise.core.accounts.account import NewUser
from handraise.service import running
from handraise.service.ports import listen
from tests.cli.conftest import cli  # noqa: F401
from tests.support.people import PASSWORD, sign_in
from tests.support.service import agent, eventually, plain_http


@asynccontextmanager
async def mounted(app):
    host = FastAPI()
    host.mount("/agent", app)
    server = uvicorn.Server(uvicorn.Config(host, log_config=None, ws="none", timeout_graceful_shutdown=1))
    with listen(0) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        await eventually(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/agent"
        finally:
            server.should_exit = True
            await serving


@pytest.fixture
async def _shared_temporal(settings, migrated, monkeypatch):
    """tests/test_embedding.py mounts an app that starts a Temporal of its own."""
    await migrated.put_in(settings.folder)
    monkeypatch.setattr(running, "dev_server", lambda *_, **__: nullcontext(settings))


@pytest.mark.usefixtures("_shared_temporal")
async def test_under_a_prefix_it_works_and_asks_for_nothing_outside_it(folder, new_page, cli):  # noqa: F811
    app = create_app(Config(agents={"support": agent(scores=0.5)}), data=folder.path)
    page, asked = await new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    async with app.state.running(), mounted(app) as url:
        # Before the host has had any request.
        linked = await new_page()
        await linked.goto((await cli("user", "link")).out.strip())
        await expect(linked.get_by_role("button", name="Account: local-person")).to_be_visible()
        await linked.close()
        await accounts.create((await app.state.backend()).store, NewUser(name="maya", password=PASSWORD), actor="test")
        # The commands' port is not behind the host's middleware, so people are neither let in nor sent there.
        async with plain_http(base_url=folder.url) as http:
            assert (await sign_in(http, "maya")).status_code == 403
        assert (await app.state.backend()).url is None
        await page.goto(f"{url}#/try")
        await page.get_by_label("Name").fill("maya")
        await page.get_by_label("Password").fill(PASSWORD)
        await page.keyboard.press("Enter")
        await page.get_by_label("Query").fill("Can I return paint?")
        await page.get_by_role("button", name="Ask").click()
        await page.get_by_role("link", name="Open the review").click()
        await expect(page.locator("main")).to_contain_text("someone else must decide it")
        async with connect(data=folder.path) as client:
            [review] = await client.reviews()
        assert (await cli("review", "approve", review.id, "-r", "Right.")).code == 0
        await expect(page).to_have_title("Queue · handraise")
        await page.get_by_role("link", name="Requests").click()
        await expect(page.locator("tbody")).to_contain_text("Approved")
        async with page.expect_download() as download:
            await page.get_by_role("link", name="Export CSV").click()
        assert "Can I return paint?" in (await (await download.value).path()).read_text()
        await page.close()
    assert [address for address in asked if not address.startswith(url)] == []


@pytest.mark.usefixtures("_shared_temporal")
async def test_with_single_sign_on_the_commands_port_takes_only_tokens(folder, cli):  # noqa: F811
    admin = {"name": "Zoë", "role": "admin"}
    app = create_app(Config(agents={"support": agent()}), data=folder.path, identify=lambda request: admin)
    async with app.state.running(), plain_http() as http:
        assert (await cli("review", "list")).code == 0
        assert "sign in through the app that hosts" in (await cli("user", "link")).err
        assert (await http.get(f"{folder.url}/v1/me")).status_code == 401


async def test_with_single_sign_on_there_is_no_form(start, new_page):
    service = await start(agent(scores=0.5))
    review, page, person = await service.hold(), await new_page(), {}

    async def backend():
        return service.backend

    async with mounted(build_app(backend, identify=lambda request: person or None)) as url:
        await page.goto(url)
        await expect(page.locator("main")).to_contain_text("Sign in to the app that hosts this page")
        person.update(name="Zoë Adams", role="reviewer")
        await page.get_by_role("button", name="I have signed in").click()
        await page.get_by_role("button", name="Reject").click()
        await page.keyboard.press("Enter")
        await service.client.wait_for(review.id)
        await page.close()
    assert (await service.client.review(review.id)).decided_by == "Zoë Adams"
