"""Whether producers' events get in. Each problem here ends by itself once they do."""

from collections.abc import Iterator

from sqlalchemy import Connection

from bridge.health.problems import Problem, ProblemCode
from bridge.settings import Settings
from bridge.store.counts import tallies, turned_away
from bridge.store.counts.tallies import Tallies, Total
from bridge.store.counts.turned_away import FORGET_SECONDS, Obstacle, TurnedAway
from bridge.store.database import Database
from bridge.store.queue import intake_signs
from bridge.store.room import disk_shortage
from bridge.store.schema import EventState
from bridge.wording import counted, duration

# Fewer may be somebody's try with curl. A single 503, though, is the bridge's own failure.
FEWEST_MISTAKES = 3
SHORTEST_QUIET_SECONDS = 30


def receiving_problems(database: Database, settings: Settings, now: float) -> list[Problem]:
    # With no connection open: a look at a short disk tries to empty the WAL, which a reader would prevent.
    full = list(_full_disk(database, settings))
    with database.read() as connection:
        counts = tallies.read(connection)
        full += _full_backlogs(connection, settings, counts)
        return [*full, *_refusals(connection, counts, now, is_full=bool(full)), *_all_rejected(connection, counts, now)]


def _refusals(connection: Connection, counts: Tallies, now: float, is_full: bool) -> Iterator[Problem]:
    accepted_at = max((_accepted_at(counts, name) for name in counts.values[Total.RECEIVED]), default=0)
    current = {why: some for why, some in turned_away.read(connection).items() if goes_on(some, accepted_at, now)}
    # A full disk or backlog has said it already.
    if not is_full and (some := current.get(Obstacle.UNAVAILABLE)):
        yield _unavailable(some, now)
    if (some := current.get(Obstacle.UNAUTHORIZED)) and some.requests >= FEWEST_MISTAKES:
        yield _unauthorized(some, now)


def goes_on(some: TurnedAway, accepted_at: float, now: float) -> bool:
    """It has ended once an event has got in and the next refusal is overdue, or after a long silence."""
    quiet = now - some.last_at
    usual_gap = (some.last_at - some.first_at) / max(1, some.requests - 1)
    return quiet < FORGET_SECONDS and (accepted_at < some.last_at or quiet < max(SHORTEST_QUIET_SECONDS, 2 * usual_gap))


def _accepted_at(counts: Tallies, producer: str) -> float:
    return max(counts.changed_at.get((total, producer), 0) for total in (Total.RECEIVED, Total.DUPLICATE))


def _full_disk(database: Database, settings: Settings) -> Iterator[Problem]:
    if shortage := disk_shortage(database, settings.min_free_disk_mb):
        summary = shortage.cause + (" Events go to the spool." if settings.spool_dir else " Producers get 503.")
        yield Problem(code=ProblemCode.DISK_FULL, summary=summary, remedy=shortage.remedy or "")


def _full_backlogs(connection: Connection, settings: Settings, counts: Tallies) -> Iterator[Problem]:
    cap = settings.max_backlog
    for name, pending in sorted(counts.values[EventState.PENDING].items()):
        if pending >= cap and pending - intake_signs.replayed_backlog(connection, name) >= cap:
            yield Problem(
                code=ProblemCode.BACKLOG_FULL,
                destination=name,
                summary=f"Producers get 503: the backlog for {name} is at its cap of {counted(cap, 'event')}.",
                remedy="Raise BRIDGE_MAX_BACKLOG, or make delivery faster: mend any other problem shown here, or "
                "raise BRIDGE_WRITES_PER_MINUTE if the quota allows. Producers keep nothing, so lineage is being lost.",
            )


def _unavailable(some: TurnedAway, now: float) -> Problem:
    return Problem(
        code=ProblemCode.UNAVAILABLE,
        summary=f"Producers got 503 for {_requests(some, now)}: {some.answer}",
        remedy="If it goes on, run `dataplex-bridge doctor` where the bridge runs, and read its log. Producers retry "
        "only briefly, so run again the jobs whose lineage is missing.",
    )


def _unauthorized(some: TurnedAway, now: float) -> Problem:
    return Problem(
        code=ProblemCode.UNAUTHORIZED,
        summary=f"Producers are refused (401 or 403) for want of a valid key: {_requests(some, now)}.",
        remedy="If a producer sent them, its lineage is being lost. Give it a current key, or put its old one back in "
        f"BRIDGE_API_KEYS. The last came from {some.address or 'an unknown address'}, and was told: {some.answer}",
    )


def _requests(some: TurnedAway, now: float) -> str:
    return f"{counted(some.requests, 'request')}, the last {duration(max(0, now - some.last_at))} ago"


def _all_rejected(connection: Connection, counts: Tallies, now: float) -> Iterator[Problem]:
    for producer in sorted(counts.values[Total.REJECTED]):
        since = max(_accepted_at(counts, producer), now - FORGET_SECONDS)
        if counts.changed_at.get((Total.REJECTED, producer), 0) <= since:
            continue
        found = intake_signs.rejections_since(connection, producer, since)
        if found and found.events >= FEWEST_MISTAKES:
            yield Problem(
                code=ProblemCode.ALL_REJECTED,
                summary=f"The last {found.events:,} events of the producer {producer} were all rejected, "
                f"most often for {found.reason}",
                remedy="Their lineage is lost. See who sent them with `dataplex-bridge events failures --rejected`, "
                "mend the producer, and run its jobs again.",
            )
