"""The system's Chromium, for tests of pages.

Put `from tests.support.browser import new_page` in a folder's conftest.py, then `page = await new_page()`.
"""

import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from playwright.async_api import async_playwright

NODE_MODULES = Path(__file__).parents[2] / "node_modules"
AXE = NODE_MODULES / "axe-core" / "axe.min.js"
ESBUILD = NODE_MODULES / ".bin" / "esbuild"
PATIENCE = 45_000
"""Milliseconds. Only a failing test waits this long."""
DESKTOP = {"viewport": {"width": 1360, "height": 860}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
_OFF = (
    # Each window would draw its address bar's lists in a process of their own, at a second of CPU.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"),
    # This list takes the place of Playwright's, which keeps the browser off the network and steady under a script.
    *("AimEnabled", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    *("PreconnectToSearch", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "ThirdPartyStoragePartitioning"),
    *("PaintHolding", "DestroyProfileOnBrowserClose", "AvoidUnnecessaryBeforeUnloadCheckSync"),
    *("AvoidCorsURLLoaderRestartOnRedirect", "SuppressFullscreenFromUnfocusedView"),
)


def chromium_path():
    """The headless shell comes first, since it draws no window around each page."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@asynccontextmanager
async def launched():
    async with async_playwright() as playwright:
        args = ["--disable-gpu", f"--disable-features={','.join(_OFF)}"]
        browser = await playwright.chromium.launch(executable_path=chromium_path(), args=args)
        try:
            yield browser
        finally:
            await browser.close()


@pytest.fixture
async def new_page(chromium):
    """Opens a page with cookies and storage of its own, given Playwright's context options, such as `**PHONE`.

    The test fails if a page throws, or breaks its Content-Security-Policy.
    """
    contexts, faults = [], []

    async def new_page(**options):
        context = await chromium.new_context(**DESKTOP | {"reduced_motion": "reduce", "locale": "en-US"} | options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda fault: faults.append(fault.error.stack or fault.error.message))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return await context.new_page()

    yield new_page
    for context in contexts:
        await context.close()
    assert not faults


async def serious_violations(page):
    """What axe finds serious or critical in a page or frame, a line for each element."""
    if not AXE.exists():
        pytest.skip("axe-core is missing: run `npm ci`")
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(AXE.read_text() + ";0")
    found = await page.evaluate("axe.run({resultTypes: ['violations'], iframes: false}).then((all) => all.violations)")
    return [
        f"{violation['id']} at {node['target']}: {node['failureSummary']}"
        for violation in found
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
