"""The panel in Chromium, inside the official AppBridge, on a real service."""

import re
from contextlib import AsyncExitStack

import pytest
from playwright.async_api import expect

from tests.inbox.preview.host import hosting
from tests.inbox.support import TOKEN, made_up_tasks
from tests.support import lean
from tests.support.browser import ESBUILD, serious_violations
from tests.support.service import eventually


class Panel:
    def __init__(self, page):
        self.page, self.frame = page, page.frame_locator("iframe")

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=isinstance(name, str))

    def task(self, title):
        return self.button(re.compile(re.escape(title)))

    def field(self, name):
        return self.frame.get_by_role("textbox", name=name)

    async def shows(self, text):
        await expect(self.frame.locator("main")).to_contain_text(text)

    async def seen(self, what):
        """The calls, messages or links that have reached the host."""
        return await self.page.evaluate("(what) => seen[what]", what)


@pytest.fixture
async def service(start, monkeypatch):
    if not ESBUILD.exists():
        pytest.skip("esbuild is missing: run `npm ci`")
    lean.no_other_process(monkeypatch)
    return await start(worker=False)


@pytest.fixture
def client(service):
    return service.client


@pytest.fixture
async def page(new_page):
    return await new_page()


@pytest.fixture
async def open_panel(service, folder, page):
    async with AsyncExitStack() as hosts:
        urls = {}

        async def open_panel(message="", *, person=True):
            if person not in urls:
                urls[person] = await hosts.enter_async_context(hosting(folder, "c", person=person))
            await page.goto(f"{urls[person]}/?message={message}")
            await Panel(page).shows("My tasks")
            return Panel(page)

        yield open_panel
        await page.goto("about:blank")


async def said(client):
    return [(one.result, one.answer, one.note, one.delivery) for one in (await client.inbox("c")).unread]


async def test_every_kind_is_answered_by_keyboard_and_saved_where_the_host_has_no_bridge(client, open_panel):
    await client.assign("c", "choose", "Which colour?", options=["Red", "Blue"])
    await client.assign("c", "choose", "Which size?", options=["Small", "Large"])
    await client.assign("c", "answer", "What should it say?")
    await client.assign("c", "do", "Restart the router")
    await client.assign("c", "do", "Delete production")
    await client.open_conversation("c", idle=True)
    panel = await open_panel("none")
    keys = panel.page.keyboard

    async def save_and_reach(title):
        await keys.press("Control+Enter")
        await expect(panel.task(title)).to_be_focused()

    await panel.task("Which colour?").focus()
    await keys.press("ArrowDown")
    await expect(panel.task("Which size?")).to_have_attribute("aria-expanded", "true")
    await keys.press("ArrowUp")
    await keys.press("Control+Enter")
    await panel.shows("Pick one first.")
    await keys.press("1")
    await keys.press("ArrowDown")
    await save_and_reach("Which size?")
    await keys.press("3")
    await keys.type("2 m")
    await save_and_reach("What should it say?")
    await keys.press("Tab")
    await keys.type("Hi\nBye")
    await save_and_reach("Restart the router")
    await save_and_reach("Delete production")
    for key in ("Tab", "Tab", "Enter", "Control+Enter"):
        await keys.press(key)
    await panel.shows("Say why")
    await keys.type("No.")
    await keys.press("Control+Enter")

    await panel.shows("Nothing needs you")
    assert await said(client) == [
        ("chose", "Blue", None, "saved"),
        ("answered", "2 m", None, "saved"),
        ("answered", "Hi\nBye", None, "saved"),
        ("done", None, None, "saved"),
        ("declined", None, "No.", "saved"),
    ]
    await expect(panel.button(re.compile("Send"))).to_have_count(0)
    assert await panel.seen("messages") == []


async def test_a_response_waits_for_a_working_agent_and_is_sent_to_an_idle_one(client, open_panel):
    await client.open_conversation("c", idle=False)
    for title in ("First", "Second", "Third"):
        await client.assign("c", "answer", title)
    panel = await open_panel()

    async def answer(text, button):
        await panel.field("Your answer").fill(text)
        await panel.frame.locator(".task").get_by_role("button", name=button).click()
        await expect(panel.frame.locator(".responses")).to_contain_text(text)

    await answer("Alpha", "Save")
    assert (await said(client), await panel.seen("messages")) == ([("answered", "Alpha", None, "saved")], [])
    await answer("Beta", "Send now")
    await expect(panel.frame.get_by_text("Accepted by the host")).to_have_count(2)
    [together] = await panel.seen("messages")
    responses = (await client.inbox("c")).unread
    assert all(response.as_text() in together for response in responses)

    await answer("Gamma", "Save")
    await client.acknowledge("c", [response.id for response in responses])
    await client.open_conversation("c", idle=True)

    await expect(panel.page.locator("#chat p").nth(1)).to_contain_text("Gamma")
    await panel.button("Earlier (2)").click()
    await expect(panel.frame.get_by_text("Acknowledged", exact=True)).to_have_count(2)
    await expect(panel.frame.get_by_text("Accepted by the host")).to_have_count(1)
    assert len(await panel.seen("messages")) == 2


async def test_a_refused_send_stays_saved_and_an_unclear_one_is_never_repeated(client, open_panel):
    first, second, *spare = [await client.assign("c", "do", title) for title in ("First", "Second", "Third", "Fourth")]
    await client.open_conversation("c", idle=True)
    await client.decide(first.id, "approve")

    async def look_again(panel):
        gone = await client.cancel(spare.pop().id)
        await panel.button("Refresh").click()
        await expect(panel.task(gone.title)).to_have_count(0)

    panel = await open_panel("refuse")
    await panel.shows("Your response is still saved")
    await look_again(panel)
    assert (len(await panel.seen("messages")), (await said(client))[0][3]) == (1, "saved")

    panel = await open_panel("fail")
    await panel.shows("Delivery unknown")
    await panel.page.goto("about:blank")
    await client.decide(second.id, "approve")
    panel = await open_panel("hang")
    await eventually(lambda: all_unknown(client))

    panel = await open_panel()
    await look_again(panel)
    await expect(panel.frame.get_by_text("Delivery unknown", exact=True)).to_have_count(2)
    assert await panel.seen("messages") == []
    await panel.button("Copy").first.click()  # This host grants no clipboard.
    await expect(panel.field("Text to copy")).to_have_value((await client.inbox("c")).unread[0].as_text())


async def all_unknown(client):
    return {one[3] for one in await said(client)} == {"unknown"}


async def test_typed_text_outlives_refreshes_reloads_refusals_and_its_task(client, open_panel):
    first, second = [await client.assign("c", "answer", title) for title in ("What failed?", "Which port?")]
    panel = await open_panel("none")
    field, save = panel.field("Your answer"), panel.button("Save")

    async def kept():
        return await panel.page.evaluate("sessionStorage.getItem('state') ?? ''")

    await field.fill("Half a thought")
    await client.assign("c", "do", "A new one")
    await panel.button("Refresh").click()
    await panel.shows("A new one")
    await expect(field).to_have_value("Half a thought")
    await panel.page.wait_for_function("sessionStorage.getItem('state')?.includes('Half a thought')")
    panel = await open_panel("none")
    await expect(field).to_have_value("Half a thought")

    await field.fill(f"It printed {TOKEN}")
    await save.click()
    await panel.shows("seems to hold a GitHub token")
    await expect(field).to_have_value(f"It printed {TOKEN}")
    await panel.page.wait_for_function("!sessionStorage.getItem('state').includes('Half a thought')")
    assert TOKEN not in await kept() and await said(client) == []
    await panel.button("It’s not a secret").click()
    await expect(panel.task("Which port?")).to_have_attribute("aria-expanded", "true")
    assert TOKEN in (await client.get(first.id)).answer

    await field.fill("8080, I think")
    await client.decide(second.id, "override", answer="9090")
    await field.press("Control+Enter")
    await expect(panel.frame.locator(".leftover")).to_contain_text("8080, I think")
    assert (await client.get(second.id)).answer == "9090"
    await panel.button("Discard").click()
    await expect(panel.frame.locator(".leftover")).to_have_count(0)


async def test_it_does_not_poll_while_hidden_or_editing(client, page, open_panel):
    await client.assign("c", "answer", "Well?")
    await page.clock.install()
    panel = await open_panel()
    inside = panel.page.frames[1]

    async def polls():
        """Whether ten seconds of the page's time bring a look at the service. Messages arrive in order."""
        await panel.page.wait_for_function("seen.pending === 0")
        before = (await panel.seen("calls")).count("panel_view")
        await panel.page.clock.run_for(10_000)
        await panel.page.evaluate("bridge.request({method: 'ping'})")
        return (await panel.seen("calls")).count("panel_view") > before

    async def rests():
        return not await polls() and not await polls()

    async def hide(hidden):
        await inside.evaluate(
            "(value) => { Object.defineProperty(document, 'hidden', {value, configurable: true}) }", hidden
        )

    await eventually(polls)
    await panel.field("Your answer").click()
    assert await rests()
    await panel.page.keyboard.press("Escape")
    await eventually(polls)
    await hide(True)
    assert await rests()
    await hide(False)
    await eventually(polls)
    await panel.page.evaluate("document.querySelector('iframe').style.marginTop = '5000px'")
    await eventually(rests)


async def test_recovery_themes_and_read_only(client, open_panel):
    await made_up_tasks(client, "c")
    markup = "<img src=x onerror=alert(1)> \u202egnp.exe"
    await client.assign("c", "do", markup, detail="</script><b>bold</b> javascript:alert(1)")

    panel = await open_panel(person=False)
    await panel.shows("This panel is read-only")
    await expect(panel.frame.locator("textarea, input, .recovery, .primary")).to_have_count(0)
    await panel.frame.get_by_role("link", name="Respond in the dashboard").click()
    await eventually(lambda: panel.seen("links"))
    assert await panel.seen("links") == [client.tasks_url("c")]

    panel = await open_panel()
    await panel.button("Earlier (1)").click()
    for paper in ("rgb(255, 255, 255)", "rgb(28, 27, 26)"):
        await expect(panel.frame.locator("body")).to_have_css("background-color", paper)
        assert await serious_violations(panel.page.frames[1]) == []
        await panel.page.click("#theme")
    await panel.frame.locator(".title", has_text="<img src=x onerror=alert(1)> U+202Egnp.exe").click()
    await panel.shows("</script><b>bold</b>")
    await expect(panel.frame.locator("img, b, .detail a")).to_have_count(0)

    assert len((await client.inbox("c")).open) == 4
    await panel.button("Take over").click()
    await expect(panel.task("Who signs off")).to_be_visible()
    assert ((await client.inbox("c-earlier")).open, len((await client.inbox("c")).open)) == ([], 5)
