"""The panel in a host that we did not write: the MCP Inspector, with its own client, sandbox and policy."""

import json
import re
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.async_api import expect

from tests.support.ports import spare_ports
from tests.support.processes import forked_handraise
from tests.support.service import eventually

INSPECTOR = Path(__file__).parents[2] / "node_modules" / ".bin" / "mcp-inspector"


@pytest.fixture
async def inspector(start, folder, processes, tmp_path):
    """The service, and the address of an Inspector that can start `handraise mcp` for the conversation "c"."""
    if not INSPECTOR.exists():
        pytest.skip("The MCP Inspector is missing: run `npm ci`")
    service = await start(worker=False)
    program, *words = forked_handraise("handraise.inbox.server")
    server = {"command": program, "args": [*words, "mcp", "--conversation", "c", "--data", str(folder.path)]}
    (tmp_path / "servers.json").write_text(json.dumps({"mcpServers": {"handraise": server}}))
    ports = dict(zip(("CLIENT_PORT", "MCP_SANDBOX_PORT", "MCP_APP_ORIGIN_PORT"), spare_ports(3), strict=True))
    env = {name: str(port) for name, port in ports.items()} | {
        "HOME": str(tmp_path),
        "HOST": "127.0.0.1",
        "MCP_AUTO_OPEN_ENABLED": "false",
        "MCP_INSPECTOR_SECRET_STORE": "memory",
    }
    # With the lock held, `handraise mcp` joins the test's service and starts none of its own.
    with FileLock(folder.path / "service.lock"):
        process = processes.spawn("--web", "--config", "servers.json", program=[INSPECTOR], env=env)
        await process.says("Sandbox")
        yield service, process.output.partition("running at:")[2].split()[0]
        await process.stop()


async def test_the_panel_marks_invisible_characters_and_responds_in_the_inspector(inspector, chromium):
    service, url = inspector
    client = service.client
    detail = "Run `rm\u00a0-rf` as https://shop.example/a\u2060b says. 👩\u200d🔧"
    await client.assign("c", "choose", "Open \u202egnp.exe?", detail=detail, options=["Ye\ufeffs", "No"])

    async with await chromium.new_context(reduced_motion="reduce") as context:
        page = await context.new_page()
        await page.route(re.compile(r"^(?!http://127\.0\.0\.1)"), lambda route: route.abort())
        await page.goto(url)
        await page.get_by_role("switch").first.click(force=True)
        await page.get_by_text("Apps", exact=True).click()
        await page.get_by_text("My tasks", exact=True).first.click()
        await page.get_by_test_id("open-app").click()
        panel = page.frame_locator("iframe").frame_locator("iframe")

        await expect(panel.locator("mark.invisible")).to_have_text(["U+202E", "U+00A0", "U+2060", "U+FEFF"])
        await expect(panel.locator(".detail a")).to_have_count(0)
        await panel.get_by_role("radio", name="No").click()
        await panel.get_by_role("button", name="Save").click()

        assert [response.answer for response in await eventually(lambda: client.hand_over("c"))] == ["No"]
