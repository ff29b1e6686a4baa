from playwright.async_api import expect

from handraise.core.learning import suggestions
from tests.support.browser import serious_violations
from tests.support.service import agent

KINDS = ("tall", "short", "steel", "wooden")


def copies_nearest(prompt):
    return prompt.examples[0].answer if prompt.examples else "NO"


async def confirm(page, label, within=None):
    await (within or page).get_by_role("button", name=label).click()
    await page.get_by_role("dialog").get_by_role("button", name=label).click()
    await expect(page.get_by_role("dialog")).to_have_count(0)


async def approve_gifts(service, monkeypatch):
    """Enough for a suggestion to drop the topic. tests/learning/test_rules.py checks how many that really takes."""
    monkeypatch.setattr(suggestions, "_MIN_APPROVALS", 2)
    for query in ("A gift?", "Another gift?"):
        await service.client.decide((await service.hold(query)).id, "approve", "Fine.", teach=False)


async def test_a_version_is_learned_promoted_and_rolled_back(start, visit):
    service = await start(agent(copies_nearest, 0.5, options=["YES", "NO"], learning={"mode": "manual"}))
    client = service.client
    await client.decide((await service.hold("Open on Sundays?")).id, "override", "We are.", answer="YES")
    page = await visit(service, "#/learning/cases")

    await page.get_by_role("button", name="Add a case").click()
    await page.get_by_label("Query").fill("Are you open on Sunday?")
    await page.get_by_label("Expected answer").fill("YES")
    await page.get_by_role("button", name="Add case").click()
    await expect(page.locator(".precedent")).to_contain_text("Are you open on Sunday?")
    await page.get_by_role("button", name="Learn now").click()
    await expect(page.locator(".section", has_text="Cases that flipped").locator(".badge")).to_have_text(
        ["Failed", "Passed"]
    )

    await page.get_by_role("link", name="Open version 2").click()
    await expect(page.locator(".section", has_text="1 example added")).to_contain_text("Open on Sundays?")
    await confirm(page, "Promote")
    assert (await client.policy("support")).version == 2
    await page.get_by_role("button", name="Roll back").click()
    await expect(page.get_by_role("dialog").locator(".section", has_text="1 example removed")).to_contain_text(
        "Sundays"
    )
    await page.get_by_role("dialog").get_by_role("button", name="Roll back").click()
    await expect(page.locator(".card-head")).to_contain_text("Rolled back")
    assert (await client.policy("support")).version == 1

    await page.get_by_role("link", name="Examples", exact=True).click()
    await expect(page.locator(".precedent")).to_contain_text("Set aside")
    await page.get_by_role("button", name="Make a case").click()
    await page.get_by_role("button", name="Add case").click()
    await expect(page.get_by_role("dialog")).to_have_count(0)
    assert [case.example for case in await client.cases("support")].count(1) == 1
    await confirm(page, "Withdraw")
    await expect(page.locator(".precedent")).to_contain_text("Withdrawn")

    # A long rollback keeps its question and its button in view.
    await page.get_by_role("link", name="Try it").click()  # It follows no events, so the new examples redraw nothing.
    rows = [{"query": f"Question {number}?", "answer": "YES"} for number in range(20)]
    await client.call("POST", "/agents/support/examples", {"examples": rows, "confirmed": True}, person=True)
    await client.learn("support")
    await client.activate("support", 3)
    await page.goto(f"{client.url}/#/learning/versions")
    await page.get_by_role("button", name="Roll back").click()
    dialog = page.get_by_role("dialog")
    await expect(dialog.get_by_text("20 examples removed")).to_be_in_viewport()
    await expect(dialog.get_by_role("button", name="Roll back")).to_be_in_viewport()


async def test_a_report_names_the_blamed_example_and_a_suggestion_is_accepted(start, visit, monkeypatch):
    case = {"query": "Do you sell dynamite?", "expected": "NO"}
    service = await start(agent(copies_nearest, 0.9, options=["YES", "NO"], cases=[case], gate={"sensitive": ["gift"]}))
    client = service.client
    await client.import_examples("support", [{"query": "Do you sell fireworks?", "answer": "YES"}])
    await client.learn("support")
    await approve_gifts(service, monkeypatch)
    page = await visit(service, "#/learning/runs")

    await expect(page.locator(".section", has_text="Blamed")).to_contain_text("Do you sell fireworks?")
    await page.get_by_role("link", name="Suggestions", exact=True).click()
    await confirm(page, "Accept", page.locator(".precedent", has_text="Stop treating “gift”"))
    assert (await client.policy("support")).spec.gate.sensitive == []
    await page.get_by_role("link", name="Versions").click()
    await expect(page.locator("td del")).to_have_text('["gift"]')


async def test_waiting_examples_are_confirmed_by_keyboard(start, visit):
    service = await start(agent())
    client = service.client
    answer = "Ladders are near the door. Ask 😀 Okafor, who holds <b>yours</b>."
    await client.import_examples("support", [{"query": f"Any {k} ladders?", "answer": answer} for k in KINDS])
    page = await visit(service, "#/learning/confirm")

    async def press(key, *, at):
        await expect(page.locator(".confirming")).to_contain_text(f"Any {at} ladders?")
        await expect(page.get_by_role("button", name="Confirm the rewrite")).to_be_enabled()
        await page.keyboard.press(key)

    await press("j", at="tall")
    await expect(page.locator("mark.doubt").first).to_have_text("😀 Okafor")
    assert await serious_violations(page) == []
    await press("r", at="short")
    await press("w", at="steel")
    await press("e", at="wooden")
    await page.get_by_label("Answer", exact=True).fill("In aisle 9.")
    await page.keyboard.press("Control+Enter")
    await press("o", at="tall")

    await expect(page.locator("main")).to_contain_text("Nothing waits to be confirmed")
    assert [(example.state, example.answer) for example in await client.examples("support")] == [
        ("new", "In aisle 9."),
        ("new", "Ladders are near the door."),
        ("withdrawn", answer),
        ("new", answer),
    ]
