"""A local Data Lineage API, for the demo, for tests and for users' own CI."""

from bridge.emulator.behaviour import Behaviour
from bridge.emulator.faults import Fault
from bridge.emulator.quotas import Quotas
from bridge.emulator.server import Emulator, StoredLink

__all__ = ["Behaviour", "Emulator", "Fault", "Quotas", "StoredLink"]
