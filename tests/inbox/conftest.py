from tests.support.browser import chromium, new_page  # noqa: F401
