"""Signing in over plain HTTP, as the dashboard does."""

PASSWORD = "correct horse battery"


async def sign_in(http, name=None, password=PASSWORD, **body):
    """From here on, `http` carries the session's cookie and CSRF token. Returns the response."""
    body = body or {"name": name, "password": password}
    response = await http.post("v1/session", json=body, headers={"X-CSRF-Token": "none"})
    if response.is_success:
        http.headers["X-CSRF-Token"] = response.json()["csrf_token"]
    return response


async def signed_in(service, name, **more):
    """A new account, and an HTTP client that is signed in to it."""
    await service.client.create_user(name, PASSWORD, **more)
    http = await service.http()
    (await sign_in(http, name)).raise_for_status()
    return http
