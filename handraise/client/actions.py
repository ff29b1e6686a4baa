"""The client's calls for actions."""

from handraise.client.requests import Requests


class Actions(Requests):
    pass
