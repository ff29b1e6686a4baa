"""The client's calls for tasks."""

from handraise.client.requests import Requests


class Tasks(Requests):
    pass
