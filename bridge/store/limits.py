"""How long anything may wait for the database."""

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
