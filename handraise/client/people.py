"""The client's calls for people."""

from handraise.client.requests import Requests


class People(Requests):
    pass
