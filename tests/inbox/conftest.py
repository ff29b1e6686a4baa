from tests.support.browser import new_page  # noqa: F401
