from playwright.async_api import expect

from handraise import Agent
from handraise.core.actions import grants

RULES = Agent.model_validate({"tools": {"ask": [{"tool": "refund", "approvers": 2}, "*"]}})


async def confirm(page, row, label):
    await page.get_by_role("row", name=row).get_by_role("button", name=label).click()
    await page.get_by_role("dialog").get_by_role("button", name=label).click()
    await expect(page.get_by_role("dialog")).to_have_count(0)


async def test_arguments_are_shown_and_edited_exactly_and_an_edit_needs_two_people_again(start, visit):
    service = await start(RULES)
    client = service.client
    sent = {
        "order": 9007199254740993,
        "amount": 250.0,
        "to": "ann\u202e@shop\u200b.example",
        "note": "a\r\nb",
        "pin": "12",
    }
    action = await client.act("support", "refund", sent, or_held=True)
    maya, jonas = await visit(service), await visit(service, name="jonas")

    await expect(maya.locator(".arguments dd")).to_have_text(
        ["9007199254740993", "250.0", "annU+202E@shopU+200B.example", "aU+000D\nb", '"12"']
    )
    await expect(maya.locator(".pane")).to_contain_text("3 invisible characters")
    await expect(maya.locator(".call-head")).to_contain_text((await client.review(action.id)).risk.reason)

    await maya.keyboard.press("a")
    await jonas.get_by_role("button", name="Edit").click()
    await jonas.get_by_label("amount", exact=True).fill("ninety")
    await jonas.keyboard.press("Control+Enter")
    await expect(jonas.get_by_role("form", name="Edit")).to_contain_text("It must be a number")
    await jonas.get_by_label("amount", exact=True).fill("90.0")
    await jonas.keyboard.press("Control+Enter")

    # Her open form was for the call as it was, so it must not approve the edit.
    await expect(maya.locator(".pane-status")).to_contain_text("changed while you had it open")
    await maya.keyboard.press("Enter")
    await expect(maya.locator(".pane")).to_contain_text("jonas approved")
    await expect(maya.locator(".field-changes ins")).to_have_text("90.0")
    assert (await client.review(action.id)).approvals == ["jonas"]
    await jonas.goto(client.review_url(action.id))
    await expect(jonas.get_by_role("button", name="Approve", exact=True)).to_be_disabled()

    await maya.get_by_role("button", name="Go on with this version").click()
    await maya.get_by_role("button", name="Approve and run").click()
    await client.wait_for(action.id)
    assert repr((await client.claim(action.id)).arguments) == repr(sent | {"amount": 90.0})


async def test_grants_rejections_and_rules_are_made_and_undone(start, visit, monkeypatch):
    service = await start(RULES)
    client = service.client
    monkeypatch.setitem(grants.ENOUGH, "allow", 2)  # tests/actions/test_grants.py checks how many it really takes.
    for number in range(2):
        await client.decide((await client.act("support", "lookup_order", {"id": number}, or_held=True)).id, "approve")
    page = await visit(service)

    async def decide(tool, key, option=None):
        action = await client.act("support", tool, {"id": 1}, conversation="chat", or_held=True)
        await expect(page.locator(".call-head code")).to_have_text(tool)
        await page.keyboard.press(key)
        if option:
            await page.get_by_label(option).check()
        await page.keyboard.press("Enter")
        return await client.wait_for(action.id)

    assert (await decide("get_order", "a", "Always for")).outcome == "approved"
    assert (await client.act("support", "get_order", {"id": 2}, conversation="chat")).allowed_by == "grant"
    assert (await decide("close_ticket", "r", "Not yet")).not_yet
    assert not (await decide("cancel_order", "r")).not_yet

    await page.get_by_role("link", name="Tool rules").click()
    await confirm(page, "get_order", "Revoke")
    await confirm(page, "cancel_order", "Lift")
    await confirm(page, "approved 2 times of 2", "Accept")
    assert (await client.grants(), await client.rejections()) == ([], [])
    assert [rule.tool for rule in await client.rules()] == ["lookup_order"]
    await confirm(page, "lookup_order", "Remove")
    assert await client.rules() == []


async def test_a_reviewer_sees_how_a_tools_description_has_changed_and_raises_a_grants_cap(start, visit):
    service = await start(RULES)
    for number, words in enumerate(["Adds a note.", "Adds a note. <b>Mails</b> it too."]):
        listing = {"server": "notes", "digest": str(number), "description": words}
        action = await service.client.act("support", "add_note", {}, listing=listing, or_held=True)
        if not number:
            await service.client.decide(action.id, "approve")
    await service.client.act("support", "pay", {"amount": 5, "tip": 0.5}, conversation="c", or_held=True)
    page = await visit(service, f"#/queue/{action.id}")

    await expect(page.locator(".pane")).to_contain_text("The server has changed this tool's description")
    await expect(page.locator(".diff ins")).to_have_text("<b>Mails</b> it too.")

    await page.locator(".item", has_text="pay").click()
    await expect(page.locator(".call-head code")).to_have_text("pay")
    await page.get_by_role("button", name="Approve", exact=True).click()
    await expect(page.get_by_label("Cap on amount")).to_be_hidden()
    await page.get_by_label("in this conversation, amount up to 5, tip up to 0.5").check()
    await page.get_by_label("Cap on amount").fill("1200")
    await expect(page.get_by_label("amount up to 1,200, tip up to 0.5")).to_be_checked()
    await page.keyboard.press("Enter")
    await page.goto(f"{service.client.url}/#/tools")

    await expect(page.locator("main")).to_contain_text("The conversation c, amount up to 1,200, tip up to 0.5")
