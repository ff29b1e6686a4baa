import pytest
from playwright.async_api import expect

from tests.support.browser import chromium, new_page  # noqa: F401


@pytest.fixture
def visit(new_page):  # noqa: F811
    """`page = await visit(service, "#/queue")` is signed in, as an admin unless `role` says otherwise."""

    async def visit(service, route="#/queue", name="maya", role="admin", groups=(), **options):
        page = await new_page(**options)
        await page.goto(await (await service.client_as(name, role, groups)).sign_in_link())
        await expect(page.get_by_role("navigation", name="Pages")).to_be_attached()
        await page.goto(f"{service.client.url}/{route}")
        return page

    return visit
