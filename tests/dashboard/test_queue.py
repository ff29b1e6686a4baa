import asyncio
import re

from playwright.async_api import expect

from handraise.core.errors import ModelFailure
from tests.support.browser import PHONE
from tests.support.service import agent, eventually

DRAFT = "You can return it within 30 days."


async def showing(page, query):
    await expect(page.locator(".pane .query")).to_have_text(query)


async def test_each_decision_is_made_by_keyboard_and_lands_on_the_next(start, visit):
    verdict = {"score": 0.599, "checks": [{"id": "policy", "score": 0.2, "reason": "Opened paint is excluded."}]}
    service = await start(agent(DRAFT, [verdict]), urgent=agent(DRAFT, 0.5, timeout="20m"))
    page = await visit(service)
    await expect(page.locator(".pane")).to_contain_text("All caught up")
    first = await service.hold("Return paint?", context={"messages": [{"role": "user", "content": "Hello"}]})
    await showing(page, "Return paint?")
    second, third = await service.hold("Return glue?"), await service.hold("Return nails?")
    urgent = await service.hold("Urgent?", "urgent")

    await expect(page.locator(".item-title")).to_have_text(
        ["Urgent?", "Return paint?", "Return glue?", "Return nails?"]
    )
    await expect(page).to_have_title("(4) Queue · handraise")
    for shown in (DRAFT, "Opened paint is excluded.", "The score 0.59 is below", "1 earlier message", "m left"):
        await expect(page.locator(".pane")).to_contain_text(shown)

    keys = page.keyboard
    await keys.press("a")
    await keys.press("Enter")
    await showing(page, "Return glue?")
    await keys.press("e")
    await page.get_by_label("Answer", exact=True).fill("You can return it within several days.")
    await expect(page.locator(".diff del")).to_have_text("30")
    await expect(page.locator(".diff ins")).to_have_text("several")
    await keys.press("Control+Enter")
    await keys.type("Jars are rarely taken back.")
    await keys.press("Enter")
    await showing(page, "Return nails?")
    await expect(page.locator(".precedent").first).to_contain_text("Jars are rarely taken back.")
    await keys.press("k")
    await showing(page, "Urgent?")
    await keys.press("j")
    await keys.press("r")
    await keys.type("Off topic")
    await keys.press("Enter")
    await showing(page, "Urgent?")

    ended = [await service.client.review(review.id) for review in (first, second, third, urgent)]
    assert [(review.decision, review.decided_by, review.reasoning, review.answer) for review in ended] == [
        ("approve", "maya", "Correct as written.", None),
        ("override", "maya", "Jars are rarely taken back.", "You can return it within several days."),
        ("reject", "maya", "Off topic", None),
        (None, None, None, None),
    ]
    await page.get_by_label("Agent").select_option("support")
    await expect(page.locator(".pane")).to_contain_text("Nothing matches")


async def test_of_two_racing_reviewers_the_second_is_told_who_won_and_keeps_their_text(start, visit):
    service = await start(agent(DRAFT, 0.5))
    review = await service.hold()
    maya, jonas = await visit(service), await visit(service, name="jonas", role="reviewer")
    answer = jonas.get_by_label("Answer", exact=True)
    await jonas.get_by_role("button", name="Edit").click()
    await answer.fill("Half of my answ")
    await service.hold("Another?")
    await expect(jonas.locator(".item")).to_have_count(2)
    await jonas.keyboard.type("er")
    # With no events, his decision goes out against a review that is already decided.
    await jonas.route("**/v1/events*", lambda route: route.abort())
    await jonas.reload()
    await expect(answer).to_have_value("Half of my answer")
    await jonas.get_by_label("What was wrong?").fill("Too generous")

    await maya.get_by_role("button", name="Approve").click()
    await maya.keyboard.press("Enter")
    await showing(maya, "Another?")
    async with jonas.expect_response("**/decision") as sent:
        await jonas.keyboard.press("Enter")

    assert (await sent.value).status == 409
    await expect(jonas.locator(".pane-status")).to_contain_text("maya approved this")
    await jonas.reload()
    await expect(answer).to_have_value("Half of my answer")
    await expect(jonas.get_by_role("button", name="Send my answer")).to_be_disabled()
    assert (await service.client.get(review.id)).answer == DRAFT

    await service.client.decide((await service.client.reviews())[0].id, "reject")
    await expect(maya.locator(".pane-status")).to_contain_text("local-person rejected this")


async def test_an_open_page_outlasts_a_restart(start, visit):
    support = agent(DRAFT, 0.5)
    service = await start(support)
    review = await service.hold()
    page = await visit(service)
    await page.get_by_role("button", name="Reject").click()
    await page.keyboard.type("Not our policy")

    await service.stop()
    await expect(page.locator(".connection")).to_contain_text("Offline")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("no reply")
    service = await start(support)
    await service.hold("After the restart?")

    await expect(page.locator(".item")).to_have_count(2)
    await expect(page.locator(".connection")).to_be_empty()
    await page.keyboard.press("Enter")
    await showing(page, "After the restart?")
    assert (await service.client.review(review.id)).reasoning == "Not our policy"


async def test_a_stream_is_opened_again_after_silence_or_a_proxys_error_until_the_session_ends(start, visit):
    service = await start(worker=False)
    await service.client.assign("chat", "do", "Counted once the stream is open")
    page = await visit(service)
    await expect(page).to_have_title("(1) Queue · handraise")
    await page.clock.install()
    streams = asyncio.Queue()
    await page.route("**/v1/events*", streams.put_nowait)
    await page.reload()

    await streams.get()
    await service.client.assign("chat", "do", "Sent in the gap")
    await page.clock.fast_forward(40_000)
    await expect(page.locator(".connection")).to_contain_text("Offline")
    await (await streams.get()).fulfill(status=502, body="Bad gateway")
    await (await streams.get()).continue_()

    await expect(page.locator(".connection")).to_be_empty()
    await expect(page).to_have_title("(2) Queue · handraise")

    # This page asks for nothing by itself, so only the stream can find that the session has ended.
    await page.get_by_role("link", name="Try it").click()
    await page.unroute("**/v1/events*")
    await page.context.clear_cookies()
    await page.evaluate("dispatchEvent(new Event('online'))")
    await expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


async def test_what_a_failure_held_is_retried_or_rejected_in_bulk_from_a_phone(start, visit):
    down = {"one", "two", "three"}

    def model(prompt):
        if prompt.query in down:
            raise ModelFailure("The provider is down.")
        return prompt.query

    service = await start(agent(model, lambda query, draft: 0.5 if query == "weak" else 0.9))
    one, two, three, weak = [await service.hold(query) for query in ("one", "two", "three", "weak")]
    page = await visit(service, **PHONE)
    await page.get_by_role("link", name="one").click()
    await expect(page.get_by_role("button", name="Approve")).to_be_disabled()
    down.remove("one")
    await page.get_by_role("button", name="Retry", exact=True).click()
    assert (await service.client.wait_for(one.id)).outcome == "released"
    await showing(page, "two")
    await page.get_by_role("link", name="Reviews").click()

    down.remove("two")
    await expect(page.locator(".failures:visible")).to_contain_text("2 held by a failure")
    await page.get_by_role("button", name="Retry all").click()
    await page.get_by_role("button", name="Retry them").click()
    assert (await service.client.wait_for(two.id)).outcome == "released"
    await expect(page.locator(".failures:visible")).to_contain_text("1 held by a failure")
    await page.get_by_role("button", name="Reject all").click()
    await page.get_by_role("button", name="Reject them").click()
    assert (await service.client.wait_for(three.id)).outcome == "rejected"
    await expect(page.locator(".item-title:visible")).to_have_text([weak.query])


async def test_the_reviewer_sees_and_chooses_what_is_taught(start, visit):
    service = await start(agent("Write to ann@example.com.", 0.5), brief=agent(DRAFT, 0.5, timeout="0.2s"))
    client = service.client
    await service.hold("Who do I ask?")
    await service.hold("And the second one?", context={"documents": ["Ann Lee ordered two drills."]})
    await service.hold("Keep this out")
    page = await visit(service)

    await page.get_by_role("button", name="Approve").click()
    await page.get_by_role("button", name="See what it will learn").click()
    await expect(page.get_by_label("Answer", exact=True)).to_have_value("Write to ann@example.com.")
    await expect(page.locator("mark.doubt")).to_have_text("ann@example.com")
    await page.keyboard.press("Control+Enter")
    await showing(page, "And the second one?")
    await page.keyboard.press("a")
    await page.get_by_role("button", name="Write a general version").click()
    await page.get_by_label("When asked").fill("Can I return a drill?")
    await page.get_by_label("Answer", exact=True).fill("Yes, unused.")
    await page.keyboard.press("Control+Enter")
    await expect(page.get_by_label("Confirm: other customers")).to_be_focused()
    await page.keyboard.press("Space")
    await page.keyboard.press("Control+Enter")
    await showing(page, "Keep this out")
    await page.keyboard.press("a")
    await page.get_by_label("Teach the agent").uncheck()
    await page.keyboard.press("Enter")
    await expect(page.locator(".pane")).to_contain_text("All caught up")
    assert [(example.query, example.state) for example in await client.examples("support")] == [
        ("Can I return a drill?", "new"),
        ("Who do I ask?", "unconfirmed"),
    ]

    expired = await client.ask("brief", "Too late?")
    await page.get_by_role("link", name="Expired").click()
    await expect(page.locator(".pane-status")).to_contain_text("can still teach")
    await page.keyboard.press("a")
    await page.keyboard.press("Enter")
    [taught] = await eventually(lambda: client.examples("brief"))
    assert (taught.answer, (await client.get(expired.id)).outcome) == (DRAFT, "expired")


async def test_a_spot_check_hides_its_score_and_leaving_as_the_queue_arrives_does_not_pull_you_back(start, visit):
    service = await start(agent(DRAFT, 0.87, gate={"spot_checks": 1.0}), unsure=agent(scores=0.5))
    await service.client.ask("support", "Return paint?")
    page = await visit(service)

    await page.get_by_role("link", name="Spot checks 1").click()
    await showing(page, "Return paint?")
    await expect(page.locator("main")).not_to_contain_text("0.87")
    await page.keyboard.press("r")
    await page.keyboard.press("Enter")

    await expect(page.locator("#toasts")).to_contain_text("Marked wrong. The judge had scored it 0.87.")
    await expect(page.locator(".pane")).to_contain_text("No spot checks are waiting")
    assert [check.wrong for check in await service.client.spot_checks(state="decided")] == [True]

    await page.get_by_role("link", name="Try it").click()
    await expect(page.get_by_label("Query")).to_be_visible()
    await service.hold(agent="unsure")
    await expect(page).to_have_title(re.compile(r"^\(1\) "))
    await page.evaluate(
        """() => {
          const read = Response.prototype.text;
          Response.prototype.text = async function () {
            const body = await read.call(this);
            if (this.url.includes("/v1/reviews?")) location.hash = "#/tasks";
            return body;
          };
          location.hash = "#/queue";
        }"""
    )

    await expect(page.locator("main")).to_contain_text("No tasks are waiting")
