import json

from tests.support.service import agent


async def test_a_token_is_made_with_no_server_stored_hashed_and_revoked_at_once(start, cli, folder):
    [token] = (await cli("token", "create", "app", "--role", "caller")).out.splitlines()
    service = await start(agent())
    http, headers = await service.http(), {"Authorization": f"Bearer {token}"}

    assert (await http.get("/v1/me", headers=headers)).json()["name"] == "app"
    assert not any(token.encode() in file.read_bytes() for file in folder.path.iterdir())
    listed = (await cli("token", "list", "--json", "--url", service.client.url)).out
    assert (json.loads(listed)[0]["name"], token in listed) == ("app", False)
    await cli("token", "revoke", "app")
    assert (await http.get("/v1/me", headers=headers)).status_code == 401
    assert "uses itself" in (await cli("token", "create", "temporal", "--role", "admin")).err


async def test_only_creating_makes_a_data_folder(cli, tmp_path):
    typo = tmp_path / "dtaa"

    for command in (["token", "list"], ["token", "revoke", "app"], ["user", "list"]):
        assert f"no data folder {typo}" in (await cli(*command, "--data", typo)).err
    assert not typo.exists()

    await cli("token", "create", "app", "--role", "caller", "--data", typo)
    assert "app" in (await cli("token", "list", "--data", typo)).out
