"""The client's calls for learning."""

from handraise.client.requests import Requests


class Learning(Requests):
    pass
