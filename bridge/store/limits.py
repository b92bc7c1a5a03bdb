"""How long anything may wait for the database, and how much one step of work on it takes."""

from typing import NamedTuple

# For a lock, a free connection or a new one. Producers give up on a request after 5 s, so a 503 has to come sooner.
LOCK_TIMEOUT_SECONDS = 3
# For an idle connection to show that it still works.
PING_SECONDS = 2
# A frozen replica must not keep its locks for as long as a lease lasts.
STALLED_SECONDS = 10
STATEMENT_SECONDS = 30
# While a migration waits for a table, every other use of it waits in line. So it gives way before those give up.
MIGRATION_LOCK_SECONDS = 1.5
# For a statement of a migration or a copy, which goes through a whole table.
LONG_STATEMENT_SECONDS = 3600
# How many events one read looks at where no index answers it.
SCAN_LIMIT = 20_000


class Limits(NamedTuple):
    """Those that a `Database` is opened with, and that all its users share."""

    # For the commit of a request's events. Producers give up after 5 s.
    answer_seconds: float = 4
    # The same, if there is a spool. It leaves the spool the rest of the time that a producer waits.
    spool_after_seconds: float = 2
    # For a write to a SQLite file to begin.
    begin_seconds: float = LOCK_TIMEOUT_SECONDS
    # Well past every time limit that a commit is under.
    stuck_seconds: float = 120
    # A run waits this long after its first unsent event, so that its neighbours share its writes.
    settle_seconds: float = 2.0
    # For work that is too much for one transaction, since receivers have to wait for that.
    rows_per_step: int = 1000
    # Runs that write no more to the ledger are recorded in one transaction.
    rows_at_once: int = 5000
    # The inputs that a run's fold keeps, and its outputs.
    datasets_per_run: int = 100_000
    events_per_scan: int = SCAN_LIMIT
    # For the search of the events in one state that name a dataset.
    scan_seconds: float = 1
    # Of a replay or a discard, for each destination. Also about the most that one replay keeps queued for one.
    events_per_step: int = 1000
    events_per_read: int = 5000
    # Of a retraction or a mend, for each destination: the runs that get permits at once, and the most permits and
    # deletions that wait. So a cancellation, or a missing role, leaves the rest.
    runs_per_step: int = 200
    max_queued: int = 500
    # For building a preview in a request, which has to end well before a client or a proxy gives up.
    preview_seconds: float = 10
    # For building a larger one, before upkeep turns to its other work.
    preview_step_seconds: float = 0.5
