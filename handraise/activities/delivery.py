"""The steps of the `delivery` workflow."""

from handraise.backend import Backend


class DeliveryActivities:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
