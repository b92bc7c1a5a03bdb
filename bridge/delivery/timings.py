"""How long the loops of the delivery process wait, in seconds."""

from typing import NamedTuple

from bridge.dataplex.retry import Delays


class Timings(NamedTuple):
    # Well under the time that a run waits for its neighbours, so the loop learns of it before it is due.
    poll: float = 0.5
    # Outcomes that come within this time share a commit.
    gather: float = 0.2
    # For the runs in flight, when delivery stops.
    drain: float = 5
    # How long a heavy run stays in the store when there is no room for it.
    no_room: float = 5
    # Between two passes over the leases.
    leases: float = 0.5
    # Between two passes of a worker that runs beside delivery and has nothing to do.
    idle: float = 0.5
    # Between two tries to make the entry group. Google allows one account 10 writes of groups a minute.
    entry_group: float = 10
    # Between two probes, if the second is of a run that has just come.
    new_run_probe: float = 1
    # The most CPU time that a job's SQL gets before its run counts as heavy.
    quick_sql: float = 0.3
    retry: Delays = Delays()
