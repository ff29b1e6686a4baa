from playwright.async_api import expect

from tests.support.service import eventually

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zC3"


async def test_each_kind_of_task_is_answered_and_followed_to_the_agent_and_one_is_taken_over(start, visit):
    service = await start()
    client, chat = service.client, "claude-code:a/b c"
    await client.assign(chat, "do", "Plug in the board")
    await client.assign(chat, "answer", "Which token?")
    await client.assign(chat, "choose", "Which database?", options=["Postgres", "SQLite"])
    await client.assign(chat, "do", "Work on Sunday")
    stale = await client.assign(chat, "answer", "Which colour?")
    await client.assign("elsewhere", "do", "Not this conversation's")
    page = await visit(
        service, "#" + client.tasks_url(chat).partition("#")[2], permissions=["clipboard-read", "clipboard-write"]
    )

    def task(title):
        return page.locator(".task", has_text=title)

    await expect(page.locator(".task")).to_have_count(5)
    await task("Which colour?").get_by_label("Your answer").fill("Teal")
    await client.cancel(stale.id)
    await expect(task("Which colour?")).to_contain_text("This closed before you sent your text:Teal")

    await task("Which token?").get_by_label("Your answer").fill(f"Use\n{TOKEN}")
    await task("Which token?").get_by_role("button", name="Save answer").click()
    await expect(task("Which token?")).to_contain_text("seems to hold a GitHub token")
    await task("Plug in").get_by_role("button", name="Mark as done").click()
    await task("Which database?").get_by_label("SQLite").check()
    await page.keyboard.press("Enter")
    await task("Sunday").get_by_role("button", name="Decline").click()
    await page.keyboard.type("Clo")
    await client.cancel((await client.assign(chat, "do", "Interrupt the typing")).id)
    await expect(page.locator("main")).to_contain_text("1 earlier task")
    await page.keyboard.type("sed")
    await page.keyboard.press("Enter")
    await expect(task("Sunday")).to_contain_text("Declined by maya")
    await expect(task("Which token?").get_by_label("Your answer")).to_have_value(f"Use\n{TOKEN}")
    await task("Which token?").get_by_role("button", name="It is no secret").click()
    await expect(page.locator(".task .badge", has_text="Saved")).to_have_count(4)

    responses = {response.result: response for response in await client.hand_over(chat)}
    assert {result: (response.answer, response.note) for result, response in responses.items()} == {
        "done": (None, None),
        "chose": ("SQLite", None),
        "declined": (None, "Closed"),
        "answered": (f"Use\n{TOKEN}", None),
    }
    for response in responses.values():
        await expect(task(response.title)).to_contain_text("Delivery unknown")
        await task(response.title).get_by_role("button", name="Copy").click()
        assert await page.evaluate("navigator.clipboard.readText()") == response.as_text()
    await client.acknowledge(chat, [responses["done"].id])
    await expect(task("Plug in")).to_contain_text("Acknowledged by the agent")

    for chat in ("old", "new"):
        await client.open_conversation(chat, project="/srv/shop")
    left = await client.assign("old", "choose", "Which store?", options=["Postgres", "SQLite"])
    await page.goto(f"{client.url}/#/tasks")

    conversation = page.locator(".conversation", has_text="Which store?")
    for label in ("Mark as ended", "Take over"):
        await conversation.get_by_role("button", name=label).click()
        await page.get_by_role("dialog").get_by_role("button", name=label).click()
    await expect(conversation).to_contain_text("Live")

    await page.goto(client.review_url(left.id))
    await expect(page.locator(".pane .query")).to_have_text("Which store?")
    await page.get_by_label("Another answer").check()
    await page.get_by_label("Your answer").fill("DuckDB")
    await page.keyboard.press("Control+Enter")
    [response] = await eventually(lambda: client.hand_over("new"))
    assert (response.result, response.answer) == ("answered", "DuckDB")
