"""What the Learning page says of runs and versions, and what can be done from there."""

import re

from playwright.async_api import expect

from handraise.core.errors import ModelFailure
from tests.dashboard.test_learning import approve_gifts, confirm
from tests.support.learning import Parrot, give, learner
from tests.support.service import agent


async def test_a_report_leads_to_the_broken_case_and_stays_true_as_versions_move_on(start, visit):
    parrot, calls_left = Parrot(), [100]

    def model(prompt):
        calls_left[0] -= 1
        if calls_left[0] < 0:
            raise ModelFailure("HTTP 401: the key was refused")
        return parrot(prompt)

    service = await start(learner(model, learning={"mode": "manual"}))
    client = service.client
    await give(client, paint="Unopened only.", brushes="Aisle 4.", hours="We never open.")
    first = await client.learn("support")
    page = await visit(service, f"#/learning/runs/{first.id}")
    head, report = page.locator(".card-head"), page.locator(".card-body")
    blamed = page.locator(".section", has_text="Blamed")

    await expect(head).to_contain_text("Needs a person")
    await expect(blamed).to_contain_text("Case config-1 broke with example 3What are your hours?")
    await confirm(page, "Withdraw", blamed)
    await expect(blamed).to_contain_text("Withdrawn")
    await blamed.get_by_role("link", name="Case config-1").click()
    await expect(page.locator(".precedent")).to_contain_text(re.compile("9 to 5.*Case config-1"))
    await page.go_back()

    await client.activate("support", 2)
    await expect(head).to_contain_text("Promoted later")
    await expect(report).to_contain_text(re.compile("Version 2 waited for a person.*The active version is now 2"))
    await client.withdraw_example("support", 1)
    await expect(page.locator(".tile").first).to_have_text("Active version21 example, 0 lessons")

    # The key is refused once the active version has been graded, so that only the candidate seems to fail.
    await give(client, ladders="By the door.")
    calls_left[0] = 1
    refused = await client.learn("support")
    assert refused.blamed == []
    await page.get_by_role("link", name=f"Run {refused.id}").click()
    await expect(report).to_contain_text(re.compile("could not finish.*HTTP 401"))
    await expect(report).not_to_contain_text("candidate failed")

    await client.roll_back("support")
    said = (await client.learning_run("support", first.id)).summary
    assert said.endswith("Version 2 has been rolled back since. The active version is now 1.")
    activation = next(run for run in await client.learning_runs("support") if run.outcome == "promoted")
    assert "is active" not in activation.summary


async def test_a_suggestion_and_a_rollback_warn_of_the_version_that_waits(start, visit, monkeypatch):
    service = await start(agent(gate={"sensitive": ["gift"]}))
    client = service.client
    await approve_gifts(service, monkeypatch)
    await give(client, paint="Unopened only.")
    assert (await client.learn("support")).outcome == "waiting"
    page = await visit(service, "#/learning/suggestions")

    await page.locator(".precedent", has_text="Stop treating").get_by_role("button", name="Accept").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Version 2 is waiting, and can never be promoted")
    await page.get_by_role("dialog").get_by_role("button", name="Accept").click()
    await expect(page.get_by_role("dialog")).to_have_count(0)
    await page.get_by_role("link", name="Runs").click()
    await expect(page.locator(".card-head")).to_contain_text("Superseded")

    await client.learn("support")
    await page.goto(f"{client.url}/#/learning/versions/3")
    await page.get_by_role("button", name="Roll back").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Version 4 is waiting")


async def test_examples_go_in_and_out_as_files_and_a_group_sees_only_its_agents(start, visit):
    service = await start(agent(review={"group": "sales"}), billing=agent(review={"group": "billing"}))
    await service.client.ask("billing", "Is there a fee?")
    page = await visit(service, "#/learning/examples?agent=billing")
    dialog = page.get_by_role("dialog")

    async def upload(data):
        await dialog.get_by_label("File").set_input_files({"name": "past.csv", "mimeType": "text/csv", "buffer": data})
        await dialog.get_by_role("checkbox").check()
        await dialog.get_by_role("button", name="Import").click()

    await page.get_by_role("button", name="Import").click()
    await upload(b"query,answer\nAny fees?,None.\nAny forms?,\n")
    await expect(dialog.get_by_role("alert")).to_contain_text("past.csv: line 3: answer: is empty")
    assert await service.client.examples("billing") == []
    await upload("Question;Answer\r\nAny fees?;=None, café\r\nAny forms?;Two.\r\nOld?;Yes.\r\n".encode("cp1252"))
    await expect(dialog.get_by_role("heading", name="Added 3 examples")).to_be_visible()
    await service.client.withdraw_example("billing", 3)

    rita = await visit(service, "#/overview", "rita", "reviewer", ["Billing"])
    await expect(rita.locator("main")).to_contain_text("What each threshold would do")
    await expect(rita.get_by_label("Agent", exact=True).locator("option")).to_have_text(
        ["All agents", "billing", "coding"]
    )
    await expect(rita.locator(".loading")).to_have_count(0)
    await expect(rita.get_by_role("alert")).to_have_count(0)
    await rita.get_by_role("link", name="Learning").click()
    await rita.get_by_role("link", name="Examples", exact=True).click()
    await expect(rita.locator(".precedent")).to_have_count(3)
    await expect(rita.get_by_role("button", name="Import")).to_have_count(0)
    async with rita.expect_download() as download:
        await rita.get_by_role("link", name="Export CSV").click()
    exported = (await (await download.value).path()).read_bytes()
    assert "'=None, café".encode() in exported
    await rita.get_by_role("searchbox").fill("forms")
    await expect(rita.locator(".precedent")).to_have_count(1)
    await rita.reload()
    await expect(rita.locator(".precedent")).to_have_count(1)

    outsider = await visit(service, "#/try", "tom", "reviewer")
    await expect(outsider.locator("main")).to_contain_text("or give you its group")

    await page.goto(f"{service.client.url}/#/learning/examples?agent=support")
    await page.get_by_role("button", name="Import").click()
    await upload(exported)
    await expect(dialog.get_by_role("heading", name="Added 2 examples")).to_be_visible()
    assert [example.answer for example in await service.client.examples("support")] == ["Two.", "=None, café"]
