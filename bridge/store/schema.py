"""The tables. A change here needs a migration, and a test holds the two equal.

Times are seconds since the epoch. Columns called "packed" hold compressed JSON (see `packing`).
"""

from enum import StrEnum

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    literal_column,
    text,
)


class EventState(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    SKIPPED = "skipped"
    FAILED = "failed"
    REJECTED = "rejected"


# Delivery takes runs from these in order.
LANES = LIVE_LANE, REPLAY_LANE, RENEWAL_LANE = 0, 1, 2

metadata = MetaData()
# Only a key of type INTEGER counts up by itself on SQLite, where it has 64 bits anyway.
Serial = BigInteger().with_variant(Integer, "sqlite")


def partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("state", Text, nullable=False),
    Column("received_at", Double, nullable=False),
    # When it entered its state. A replayed event has waited since then, not since it was received.
    Column("changed_at", Double, nullable=False),
    # Empty for a rejected event.
    Column("destination", Text, nullable=False),
    Column("digest", LargeBinary),
    # Null for an event that has no run to deliver: a DatasetEvent, or a rejected one.
    Column("run_key", LargeBinary),
    # The replay that made it pending, for as long as it stays so.
    Column("replay_id", BigInteger),
    Column("producer", Text, nullable=False),
    Column("key_name", Text),
    # For a rejected event: the address and the client that sent it.
    Column("sender", Text),
    Column("kind", Text),
    Column("event_type", Text),
    Column("event_time", Text),
    # A hash of the job's name, which can be longer than PostgreSQL will index.
    Column("job_key", LargeBinary),
    Column("job_namespace", Text),
    Column("job_name", Text),
    Column("run_id", Text),
    Column("size", BigInteger, nullable=False),
    # Why it failed, or was skipped or rejected: a short label to group by, and the full text.
    Column("cause", Text),
    Column("reason", Text),
    # One line for each dataset, to search in.
    Column("datasets", Text),
    # Packed. After the others, so that SQLite reads those without it.
    Column("payload", LargeBinary),
    # The number of the rules that scrubbed the payload. Null if an earlier release stored it.
    Column("scrubbing", Integer),
    Index("events_content", "digest", "destination", unique=True),
    Index("events_of_run", "run_key", "state"),
    Index("events_by_time", "received_at", "id"),
    Index("events_by_state", "state", "received_at", "id"),
    Index("events_by_job", "job_key", "received_at", "id"),
    partial_index("events_waiting", "destination", "changed_at", where="state = 'pending'"),
    partial_index("events_replaying", "replay_id", "destination", where="replay_id IS NOT NULL"),
    # An id is never given twice, even after the newest event is discarded.
    sqlite_autoincrement=True,
)

# Written out, not bound, so that the planner sees that `events_waiting` applies.
IS_PENDING = events.c.state == literal_column("'pending'")

runs = Table(
    "runs",
    metadata,
    # A hash of the next four columns, behind the job's key, so that a job's runs lie together.
    Column("key", LargeBinary, primary_key=True),
    Column("destination", Text, nullable=False),
    Column("job_namespace", Text, nullable=False),
    Column("job_name", Text, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("key_name", Text),
    Column("producer", Text, nullable=False),
    # Null while there is nothing to do.
    Column("due_at", Double),
    Column("lane", SmallInteger, nullable=False),
    # 1 while delivery works on it. Found set at start, it tells of a crash.
    Column("taken", SmallInteger, nullable=False),
    # The last try, if that did not succeed.
    Column("tried_at", Double),
    Column("first_received_at", Double, nullable=False),
    Column("last_received_at", Double, nullable=False),
    Column("replays", Integer, nullable=False),
    # The operation that has planned writes for it, until they are made.
    Column("amended_by", BigInteger),
    # Packed: its tries and notes, its writes, and its events folded into one.
    Column("history", LargeBinary),
    Column("memory", LargeBinary),
    Column("folded", LargeBinary),
    # Only if its job was renamed: its key under the name that the producer sent, and with no destination.
    Column("sent_key", LargeBinary),
    # Only while it has a failure and no event to show it: when that last happened.
    Column("failed_at", Double),
    partial_index("runs_failed", "failed_at", where="failed_at IS NOT NULL"),
    partial_index("runs_renamed", "sent_key", where="sent_key IS NOT NULL"),
    partial_index("runs_due", "destination", "taken", "lane", "due_at", where="due_at IS NOT NULL"),
    partial_index("runs_tried", "destination", "tried_at", where="tried_at IS NOT NULL"),
    partial_index("runs_idle", "last_received_at", where="due_at IS NULL"),
    partial_index("runs_amended", "amended_by", where="amended_by IS NOT NULL"),
)

processes = Table(
    "processes",
    metadata,
    Column("destination", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    # The start of the newest run that has described it.
    Column("as_of", Text, nullable=False),
    # Goes up whenever it has to be written again.
    Column("version", Integer, nullable=False),
    Column("written_at", Double),
    Column("seen_at", Double, nullable=False),
    # The column links that one of its runs last wrote, as DIGEST@DATE, and when.
    Column("columns_digest", Text),
    Column("columns_written_at", Double),
    # Packed.
    Column("description", LargeBinary, nullable=False),
)

# What operations have asked of runs. `plan.removal.Permit` says what one allows.
permits = Table(
    "permits",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run_key", LargeBinary, nullable=False),
    Column("operation_id", BigInteger, nullable=False),
    Column("destination", Text, nullable=False),
    Column("counted", BigInteger, nullable=False),
    # The operator has agreed that the run leaves a destination which is no longer configured.
    Column("may_leave", Boolean, nullable=False),
    # Null while it is open. One that has failed stays until its operation ends.
    Column("error", Text),
    # Packed.
    Column("content", LargeBinary, nullable=False),
    Index("permits_of_run", "run_key"),
    Index("permits_of_operation", "operation_id", "destination"),
    # An id is never given twice, so serving a permit cannot close a later one.
    sqlite_autoincrement=True,
)

# Resources that are still to be deleted at Google.
deletions = Table(
    "deletions",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("operation_id", BigInteger, nullable=False),
    Column("destination", Text, nullable=False),
    # A lineage event's or a process's, below the project and location.
    Column("name", Text, nullable=False),
    Column("run_key", LargeBinary),
    # How many withdrawn links go with it.
    Column("links", Integer, nullable=False),
    Column("due_at", Double, nullable=False),
    Index("deletions_due", "destination", "due_at"),
    Index("deletions_of_operation", "operation_id", "destination"),
)

usage = Table(
    "usage",
    metadata,
    Column("hour", BigInteger, primary_key=True, autoincrement=False),
    Column("destination", Text, primary_key=True),
    Column("producer", Text, primary_key=True),
    Column("runs", BigInteger, nullable=False),
    Column("links", BigInteger, nullable=False),
    Column("calls", BigInteger, nullable=False),
)

# Exact counts, changed in the transaction that changes what they count.
tallies = Table(
    "tallies",
    metadata,
    Column("name", Text, primary_key=True),
    # A destination or a producer, as the name implies.
    Column("subject", Text, primary_key=True),
    Column("shard", Integer, primary_key=True, autoincrement=False),
    Column("value", BigInteger, nullable=False),
    Column("changed_at", Double, nullable=False),
)

destinations = Table(
    "destinations",
    metadata,
    Column("name", Text, primary_key=True),
    Column("paused_by_operator", Boolean, nullable=False),
    # How often an operator has resumed it. Delivery tries again at once when this goes up.
    Column("resumes", Integer, nullable=False),
    Column("reported_at", Double),
    # JSON.
    Column("report", Text),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("epoch", BigInteger, nullable=False),
    # By the database's clock.
    Column("expires_at", Double, nullable=False),
)

# What operators did, and how far the long ones have come.
operations = Table(
    "operations",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("action", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("finished_at", Double),
    Column("matched", BigInteger, nullable=False),
    Column("processed", BigInteger, nullable=False),
    # JSON: what it applies to, and where it has got to.
    Column("subject", Text, nullable=False),
    Column("position", Text),
    # What holds it up or has ended it, with the remedy.
    Column("error", Text),
    # JSON: what a verification has found.
    Column("result", Text),
    # Where the error is: a destination, or the bridge itself.
    Column("error_place", Text),
    # How much it means to go through. Null if its effect is not counted.
    Column("covered", BigInteger),
    partial_index("operations_running", "id", where="state = 'running'"),
    sqlite_autoincrement=True,
)

# How the events that an operation set going have ended.
operation_effects = Table(
    "operation_effects",
    metadata,
    Column("operation_id", BigInteger, primary_key=True, autoincrement=False),
    Column("destination", Text, primary_key=True),
    Column("state", Text, primary_key=True),
    Column("events", BigInteger, nullable=False),
)

# Dry runs that can be confirmed. `StoredPreview` explains the columns.
previews = Table(
    "previews",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("asked", Text, nullable=False),
    Column("understood", Text, nullable=False),
    Column("shown", Text, nullable=False),
    Column("pages", Integer, nullable=False),
    Column("operation_id", BigInteger),
    Column("search", Text),
    Column("progress", BigInteger),
    Column("details", Text),
)

preview_pages = Table(
    "preview_pages",
    metadata,
    Column("preview_id", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    Column("key", LargeBinary, primary_key=True),
    # Packed.
    Column("content", LargeBinary, nullable=False),
)

# The tallies once a minute, for the console's charts. All but `pending` only ever go up.
samples = Table(
    "samples",
    metadata,
    Column("minute", BigInteger, primary_key=True, autoincrement=False),
    Column("received", BigInteger, nullable=False),
    Column("delivered", BigInteger, nullable=False),
    Column("failed", BigInteger, nullable=False),
    Column("pending", BigInteger, nullable=False),
)

# One row. A migration that takes away what an older release needs raises it.
compatibility = Table("compatibility", metadata, Column("oldest_release", Text, primary_key=True))
