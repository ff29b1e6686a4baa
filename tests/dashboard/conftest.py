import json
import re
import shutil
import subprocess

import pytest
from playwright.async_api import expect

from handraise.api import pages
from tests.support import lean
from tests.support.browser import ESBUILD, new_page  # noqa: F401

STYLE = re.compile(r'<link rel="stylesheet" href="static/(.+?)">')


@pytest.fixture(autouse=True)
def _no_other_process(monkeypatch):
    lean.no_other_process(monkeypatch)


@pytest.fixture(scope="session")
def bundled(tmp_path_factory):
    """The dashboard with one script and one style sheet. A browser with no cache spends most of a test on 90 files."""
    if not ESBUILD.exists():
        return pages.FOLDER
    folder = shutil.copytree(pages.FOLDER, tmp_path_factory.mktemp("bundled") / "dashboard")
    bundle = [ESBUILD, pages.FOLDER / "main.js", "--bundle", "--format=esm", "--log-level=warning"]
    subprocess.run([*bundle, f"--outfile={folder / 'main.js'}"], check=True)
    html = (folder / "index.html").read_text()
    first, *_ = styles = STYLE.findall(html)
    (folder / first).write_bytes(b"".join((folder / style).read_bytes() for style in styles))
    (folder / "index.html").write_text(STYLE.sub(lambda link: link[0] if link[1] == first else "", html))
    return folder


@pytest.fixture
def visit(new_page, bundled, monkeypatch):  # noqa: F811
    """`page = await visit(service, "#/queue")` is signed in, as an admin unless `role` says otherwise.

    Tests that take only `new_page` load the files as they ship, and sign in as a person does.
    """
    monkeypatch.setattr(pages, "FOLDER", bundled)

    async def visit(service, route="#/queue", name="maya", role="admin", groups=(), **options):
        page, url = await new_page(**options), service.client.url
        code = (await (await service.client_as(name, role, groups)).sign_in_link()).rpartition("/")[2]
        session = await page.request.post(f"{url}/v1/session", data={"code": code}, headers={"X-CSRF-Token": "none"})
        csrf_token = json.dumps((await session.json())["csrf_token"])
        await page.add_init_script(f"localStorage['handraise:/:csrf'] ??= {csrf_token}")
        await page.goto(f"{url}/{route}")
        await expect(page.locator(".shell")).to_be_attached()
        return page

    return visit
