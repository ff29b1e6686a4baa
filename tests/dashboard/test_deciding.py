"""A decision does what the person meant, and what they typed is never lost."""

from playwright.async_api import expect

from handraise import Agent
from handraise.core.errors import ModelFailure
from tests.support.actions import held
from tests.support.service import agent, eventually

DRAFT = "You can return it within 30 days."
ASKS = Agent.model_validate({"tools": {"ask": ["*"]}})


async def showing(page, query):
    await expect(page.locator(".pane .query")).to_have_text(query)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def test_approve_asks_about_an_edit_and_an_edit_that_changes_nothing_approves(start, visit):
    service = await start(agent(DRAFT, 0.5), shop=ASKS)
    client = service.client
    edited, kept, same = [await service.hold(query) for query in ("Edited?", "Kept?", "Same?")]
    refund = await held(service, "refund", {"amount": 640}, agent="shop")
    page = await visit(service)
    keys, answer = page.keyboard, page.get_by_label("Answer", exact=True)

    await showing(page, "Edited?")
    await keys.press("e")
    await answer.fill("Within 14 days.")
    await button(page, "Approve").click()
    await expect(page.locator(".decider")).to_contain_text("You have an edit that is not sent")
    await keys.press("Enter")
    await page.get_by_label("What was wrong?").fill("Too long")
    await keys.press("Enter")

    await showing(page, "Kept?")
    await keys.press("e")
    await answer.fill("Never.")
    await keys.press("Escape")
    await keys.press("a")
    await button(page, "Approve the original").click()
    await keys.press("Enter")

    await showing(page, "Same?")
    await keys.press("e")
    await expect(page.locator(".decider")).to_contain_text("counts as an approval")
    await page.get_by_label("What was wrong?").fill("Nothing")
    await keys.press("Enter")

    await expect(page.locator(".call-head code")).to_have_text("refund")
    await keys.press("e")
    await page.get_by_label("amount", exact=True).fill("50")
    await button(page, "Approve").click()
    await expect(button(page, "Approve and run")).to_have_count(0)
    await button(page, "Go on with my edit").click()
    await button(page, "Run my edit").click()

    assert (await client.wait_for(refund.id)).arguments == {"amount": 50}
    ended = [await client.get(review.id) for review in (edited, kept, same)]
    assert [(request.outcome, request.answer, request.answered_by) for request in ended] == [
        ("overridden", "Within 14 days.", "human"),
        ("approved", DRAFT, "agent"),
        ("approved", DRAFT, "agent"),
    ]


async def test_a_press_that_comes_twice_closes_one_task(start, visit):
    service = await start(worker=False)
    for number in range(1, 6):
        await service.client.assign("chat", "do", f"Step {number}")
    page = await visit(service)
    sent = []
    page.on("request", lambda request: request.url.endswith("/decision") and sent.append(request.url))
    # The page's clock stands still, so the second press is soon however slow this machine is.
    await page.evaluate("() => { performance.now = () => 0 }")

    async def double_click(target, between):
        await target.hover()
        for count in (1, 2):
            await page.mouse.down(click_count=count)
            await page.mouse.up(click_count=count)
            await between()

    await showing(page, "Step 1")
    await double_click(button(page, "Mark as done"), lambda: showing(page, "Step 2"))
    await page.keyboard.press("a")
    for _ in range(2):
        await page.keyboard.press("Control+Enter")
        await showing(page, "Step 3")
    await page.keyboard.press("Enter")

    await page.get_by_role("link", name="Tasks").click()
    left = button(page, "Mark as done")
    await double_click(left.first, lambda: expect(left).to_have_count(2))
    await page.keyboard.press("Tab")
    await left.first.focus()
    for _ in range(2):
        await page.keyboard.press("Enter")
        await expect(left).to_have_count(1)
    await expect(page.locator(".task", has_text="Step 5")).to_be_focused()
    assert len(sent) == 4

    await page.keyboard.press("Shift")
    await page.keyboard.press("Control+Enter")
    await expect(left).to_have_count(0)


async def test_text_can_be_reached_after_esc_reject_or_moving_on_and_after_its_task_has_closed(start, visit):
    service = await start(agent(DRAFT, 0.5))
    client = service.client
    first, second = await service.hold("First?"), await service.hold("Second?")
    page = await visit(service)
    # Well ahead, since the browser can let through a call that comes just after this.
    await page.route("**/decision", lambda route: route.abort())
    keys, answer = page.keyboard, page.get_by_label("Answer", exact=True)

    await showing(page, "First?")
    await keys.press("e")
    await answer.fill("My first answer")
    await keys.press("Escape")
    await keys.press("j")
    await showing(page, "Second?")
    await keys.press("e")
    await answer.fill("My second answer")
    await button(page, "Reject").click()
    await keys.type("On second thought")
    await keys.press("Enter")
    await expect(page.locator(".problem")).to_contain_text("try again")
    for review in (first, second):
        await client.decide(review.id, "approve", "Right.")

    await expect(page.locator(".pane-status")).to_contain_text("Your text is still below")
    await expect(page.locator(".problem")).to_be_empty()
    await keys.press("Escape")
    await expect(page.get_by_label("What is wrong?")).to_have_value("On second thought")
    await button(page, "Edit").click()
    await expect(answer).to_have_value("My second answer")
    await expect(button(page, "Send my answer")).to_be_disabled()
    await page.reload()
    await page.locator(".unsent").get_by_role("link", name="First?").click()
    await expect(answer).to_have_value("My first answer")
    await page.locator(".unsent .notice", has_text="First?").get_by_role("button", name="Discard").click()
    await expect(page.locator(".unsent a")).to_have_text(["Second?"])

    task = await client.assign("chat", "choose", "Which colour?", options=["Teal", "Plum"])
    await page.get_by_role("link", name="Tasks").click()
    await page.get_by_label("Plum").check()
    await page.get_by_label("Note").fill("It suits the logo")
    await client.cancel(task.id)
    await expect(page.locator(".task")).to_contain_text("before you sent your text:Plum\nIt suits the logo")


async def test_the_keyboard_scrolls_and_sends_from_outside_the_form_and_a_lost_reply_moves_on_too(start, visit):
    service = await start(agent("A line.\n" * 200, 0.5), checked=agent(DRAFT, 0.9, gate={"spot_checks": 1.0}))
    _, second, _ = [await service.hold(query) for query in ("First?", "Second?", "Third?")]
    await service.client.ask("checked", "Released?")
    page = await visit(service)
    keys, body = page.keyboard, page.locator(".pane-body")

    async def scrolls_with(key):
        await body.evaluate("(body) => { body.scrollTop = 0 }")
        await keys.press(key)
        await eventually(lambda: body.evaluate("(body) => body.scrollTop"))

    async def lose_the_reply(route):
        async with page.expect_response(lambda response: response.url == route.request.url.removesuffix("/decision")):
            await route.fetch()
        await route.abort()

    await page.route(lambda url: url.endswith("/decision") and second.id not in url, lose_the_reply)
    await showing(page, "First?")
    await expect(body).to_be_focused()
    await keys.press("r")
    await keys.type("Off topic")
    await keys.press("Enter")
    await showing(page, "Second?")
    await expect(page.locator("#toasts")).to_have_text("Rejected")
    await expect(page.locator(".unsent")).to_be_empty()

    await expect(body).to_be_focused()
    await keys.press("a")
    await scrolls_with("PageDown")
    await page.locator(".pane .query").click()
    await keys.press("Control+Enter")
    await showing(page, "Third?")
    await expect(body).to_be_focused()
    await scrolls_with("ArrowDown")

    await page.get_by_role("link", name="Spot checks").click()
    await showing(page, "Released?")
    await page.keyboard.press("a")
    await page.keyboard.press("Enter")
    await expect(page.locator(".pane")).to_contain_text("No spot checks are waiting")


async def test_a_retried_review_and_an_expired_spot_check_say_how_they_ended(start, visit):
    failing = [True]

    def model(prompt):
        if failing:
            raise ModelFailure("The provider is down.")
        return DRAFT

    service = await start(agent(model), drawn=agent(DRAFT, 0.5, timeout="0.2s", gate={"spot_checks": 1.0}))
    client = service.client
    review = await service.hold()
    page = await visit(service)
    await expect(button(page, "Retry")).to_be_visible()
    failing.clear()
    await client.retry(review.id)
    await expect(page.locator(".pane-status")).to_contain_text("This was retried, and then released.")

    await client.ask("drawn", "Too late?")
    await page.get_by_role("link", name="Expired").click()
    await showing(page, "Too late?")
    await page.keyboard.press("a")
    await page.keyboard.press("Enter")
    await expect(page.locator(".toast.good")).to_contain_text("Saved. This request was drawn as a spot check")


async def test_an_edit_that_changes_nothing_is_an_approval_wherever_it_is_sent(start):
    draft = "Yes.\r\nBring the receipt.\n"
    service = await start(
        agent(draft, 0.5), brief=agent(draft, 0.5, timeout="0.2s"), drawn=agent(draft, gate={"spot_checks": 1.0})
    )
    client, same = service.client, {"answer": "Yes.\nBring the receipt."}

    review = await service.hold()
    assert (await client.teaching(review.id, "override", "Fine.", **same)).example.answer == draft
    assert (await client.decide(review.id, "override", "Fine.", **same)).decision == "approve"
    expired = await client.ask("brief", "Too late?")
    assert (await client.teach(expired.id, "override", "Fine.", **same)).example.decision == "approve"
    await client.ask("drawn", "Released?")
    [check] = await client.spot_checks(agent="drawn")
    assert not (await client.decide_spot_check(check.id, "override", **same)).wrong
