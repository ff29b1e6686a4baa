"""Ports for a process that binds them later, or again after a kill."""

import itertools
import os

from handraise.service.ports import free_ports

# Below those that the system hands to any socket in the meantime, and apart from other test processes' ports.
_FIRST = 10_000 + os.getpid() % 400 * 50
_OURS = itertools.cycle(range(_FIRST, _FIRST + 50))


def spare_ports(count):
    return free_ports(*itertools.islice(_OURS, count))
