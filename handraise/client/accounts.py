"""The client's calls for accounts and signing in."""

from collections.abc import Sequence

from handraise.client.requests import Requests
from handraise.client.transport import segment
from handraise.core.accounts.account import PersonRole, Session, User


class Accounts(Requests):
    async def whoami(self) -> Session:
        """The name, role and groups under which this client reviews."""
        return await self.fetch(Session, "GET", "/me", person=True)

    async def sign_in_link(self) -> str:
        """A link that signs a browser on the service's machine in to the dashboard, once, as this client's person."""
        link = await self.call("POST", "/session/link", person=True, patience=self.patience)
        return f"{self.url}/#/sign-in/{link['code']}"

    async def create_user(
        self, name: str, password: str, *, role: PersonRole = "reviewer", groups: Sequence[str] = ()
    ) -> User:
        """Make an account for a person."""
        body = {"name": name, "password": password, "role": role, "groups": groups}
        return await self.fetch(User, "POST", "/users", body, person=True)

    async def users(self) -> list[User]:
        """Every account, with its role and groups."""
        return await self.listed("/users", User)

    async def change_user(
        self,
        name: str,
        *,
        role: PersonRole | None = None,
        groups: Sequence[str] | None = None,
        password: str | None = None,
        disabled: bool | None = None,
    ) -> User:
        """What is left out stays as it is."""
        body = {"role": role, "groups": groups, "password": password, "disabled": disabled}
        return await self.fetch(User, "PATCH", f"/users/{segment(name)}", body, person=True)
