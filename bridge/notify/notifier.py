"""Watches the status and the jobs, and tells each channel of changes. The replica that has the lease does it."""

import contextlib
import signal
import time
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import structlog

from bridge.dataplex.retry import Backoff
from bridge.errors import in_safe_words
from bridge.graph.jobs import troubled_job_ids, troubled_jobs_by_id
from bridge.health.problems import Problem, ProblemCode
from bridge.health.receiving import read_spool
from bridge.health.replica import spool_problems
from bridge.health.status import BEHIND_SECONDS, read_status
from bridge.notify import schedule
from bridge.notify.messages import JOBS_DESCRIBED, Message, Report, compose
from bridge.notify.schedule import Timings, Update
from bridge.notify.senders import NotSent, Sender, senders_of
from bridge.operations.following import SettingsFollower
from bridge.settings import Settings
from bridge.settings.live import LiveSettings, Replica
from bridge.settings.notifying import About
from bridge.store.counts import faults, notices
from bridge.store.counts.faults import SPOOL_PREFIX
from bridge.store.counts.notices import Notices
from bridge.store.database import Database, StoreUnavailable
from bridge.store.leases import Lease, Leases
from bridge.store.spool import Spool

log = structlog.get_logger(__name__)

LEASE = "notifications"
STOP_SECONDS = 0.1
# A job's topic is one of these, followed by its id.
FAILED = "job:failed:"
OVERDUE = "job:overdue:"
JOB_TOPICS = (FAILED, OVERDUE)
EVERY_TOPIC = ("",)


class Findings(NamedTuple):
    """What one poll has found, by topic."""

    problems: Mapping[str, Problem]
    jobs: Mapping[str, int]
    # Topics that begin with one of these could not be judged. They neither begin nor end.
    unknown: tuple[str, ...] = ()


class Subscriber:
    """One channel and its notices. They are in memory too, so that it can be told that the database is away."""

    def __init__(self, sender: Sender, settings: Settings, database: Database, timings: Timings) -> None:
        self._sender = sender
        self._settings = settings
        self._database = database
        self._timings = timings
        self._saved: Notices = {}
        self._notices: Notices = {}
        self._backoff = Backoff()

    def single_pass(self, found: Findings | None, now: float) -> None:
        """With no findings, another replica has the lease, and it only saves what the database has missed."""
        if found and found.unknown != EVERY_TOPIC:
            self._save()
            with self._database.read() as connection:
                self._saved = self._notices = notices.read(connection, self._sender.id)
        if found:
            self._tell(found, now)
        self._save()

    def _tell(self, found: Findings, now: float) -> None:
        present = self._topics_in(found)
        waiting = {t: notice for t, notice in self._notices.items() if t not in present and t.startswith(found.unknown)}
        judged = {topic: notice for topic, notice in self._notices.items() if topic not in waiting}
        judged = dict(schedule.follow(judged, present, self._timings, now))
        self._notices = waiting | judged
        if not (update := schedule.due(judged, self._timings, now)) or not self._backoff.is_due(now):
            return
        if message := self._message(update, found, now):
            try:
                self._sender.send(message)
            except NotSent as error:
                log.warning("a notification was not sent", channel=self._sender.label, error=str(error))
                self._backoff.fail(now)
                faults.note(self._database, self._sender.label, str(error), now, is_crash=False)
                return
            log.info("a notification was sent", channel=self._sender.label, title=message.title)
        self._notices = schedule.after_telling(self._notices, update, now)
        if message:
            self._backoff.reset()
            with self._database.write() as connection:
                faults.clear(connection, self._sender.label)

    def _topics_in(self, found: Findings) -> set[str]:
        topics = set(found.jobs) if About.JOBS in self._sender.about else set()
        if About.BRIDGE in self._sender.about:
            # By the time that a channel could hear of its own failure, that is over.
            own = (problem for problem in found.problems.values() if problem.code is ProblemCode.NOTIFYING)
            topics |= found.problems.keys() - {one.topic for one in own if one.topic.endswith(self._sender.label)}
        return topics

    def _message(self, update: Update, found: Findings, now: float) -> Message | None:
        job_ids = [found.jobs[topic] for topic in update.begun if topic in found.jobs]
        told = [t for t, notice in self._notices.items() if notice.told_at is not None and t not in update.ended]
        report = Report(
            problems=[found.problems[topic] for topic in update.begun if topic in found.problems],
            jobs=troubled_jobs_by_id(self._database, job_ids[:JOBS_DESCRIBED], now) if job_ids else [],
            job_count=len(job_ids),
            # That a job runs again is not worth a message.
            ended=[topic for topic in update.ended if not topic.startswith(JOB_TOPICS)],
            remaining=sum(not topic.startswith(JOB_TOPICS) for topic in told),
        )
        if not (report.problems or report.jobs or report.ended):
            return None
        return compose(report, str(self._settings.destination), self._settings.console_address, self._sender.max_chars)

    def _save(self) -> None:
        notices.save_changes(self._database, self._sender.id, self._saved, self._notices)
        self._saved = self._notices


class Notifier:
    def __init__(
        self, live: LiveSettings, database: Database, spool: Spool | None = None, timings: Timings | None = None
    ) -> None:
        settings = live.current
        self._live = live
        self._database = database
        self._spool = spool
        self._timings = timings or Timings(settings.notify_after_seconds)
        self._follower = SettingsFollower(live, database, LEASE)
        self._leases = Leases(database, holder=f"{live.replica.name}-{uuid.uuid4().hex[:4]}")
        self._lease: Lease | None = None
        senders = {sender.id: sender for sender in senders_of(settings)}
        self._subscribers = {id_: Subscriber(one, settings, database, self._timings) for id_, one in senders.items()}
        # A thread for each, so that a channel which hangs delays no other.
        self._threads = ThreadPoolExecutor(len(senders), "notify")
        self._passes: dict[str, Future[None]] = {}
        self._is_stopping = False

    def run(self) -> None:
        """Until `stop`."""
        while not self._is_stopping:
            poll_at = time.monotonic() + self._timings.poll
            self.single_pass(time.time())
            while not self._is_stopping and time.monotonic() < poll_at:
                time.sleep(STOP_SECONDS)
        self.close()

    def stop(self) -> None:
        """Takes no lock, so a signal's handler may call it."""
        self._is_stopping = True

    def single_pass(self, now: float) -> list[Future[None]]:
        """Polls once. Returns the pass that it has started for each channel that was not busy."""
        found = self._poll(now)
        idle = [id_ for id_ in self._subscribers if id_ not in self._passes or self._passes[id_].done()]
        self._passes |= {id_: self._threads.submit(self._serve, id_, found, now) for id_ in idle}
        return [self._passes[id_] for id_ in idle]

    def close(self) -> None:
        """Waits for the messages on their way, so that they are recorded and not sent again."""
        self._threads.shutdown()
        if self._lease:
            with contextlib.suppress(StoreUnavailable):
                self._leases.release(self._lease)

    def _serve(self, channel: str, found: Findings | None, now: float) -> None:
        try:
            self._subscribers[channel].single_pass(found, now)
        except StoreUnavailable as error:
            log.debug("notices wait for the database", error=str(error))
        except Exception as error:  # noqa: BLE001 - the next pass may do better
            self._note_crash(error, now)

    def _poll(self, now: float) -> Findings | None:
        try:
            self._follower.refresh()
            self._report_spool(now)
            return self._findings(now) if self._has_lease() else None
        except StoreUnavailable as error:
            # No other replica can take the lease meanwhile, unless only this one is cut off.
            outage = Problem(
                topic="The database being unavailable",
                summary=f"{self._live.replica.name} cannot use the database. {error.cause}",
                remedy=error.remedy or "Bring it back. Until then producers get 503, unless replicas have a spool.",
            )
            return Findings({outage.topic: outage}, {}, EVERY_TOPIC) if self._lease else None
        except Exception as error:  # noqa: BLE001 - the next poll may do better
            self._note_crash(error, now)
            return None

    def _note_crash(self, error: Exception, now: float) -> None:
        log.error("notifying raised", exc_info=error)
        faults.note(self._database, LEASE, in_safe_words(error), now)

    def _has_lease(self) -> bool:
        if self._lease and self._leases.renew(self._lease):
            return True
        self._lease = self._leases.acquire(LEASE)
        if self._lease:
            with self._database.write() as connection:
                notices.forget_other_channels(connection, list(self._subscribers))
        return self._lease is not None

    def _report_spool(self, now: float) -> None:
        """Only this replica sees its spool, and another may be the one that sends."""
        if self._spool and (problems := spool_problems(read_spool(self._spool, now))):
            words = " ".join(f"{problem.summary} {problem.remedy}" for problem in problems)
            faults.note(self._database, SPOOL_PREFIX + self._live.replica.name, words, now, is_crash=False)

    def _findings(self, now: float) -> Findings:
        settings = self._live.current
        status = read_status(self._database, settings, now)
        with self._database.read() as connection:
            spools = [
                Problem(topic=name, summary=f"{name} needs attention.", remedy=fault.error)
                for name, fault in faults.read(connection, now).items()
                if name.startswith(SPOOL_PREFIX) and fault.last_at > now - self._timings.end
            ]
        problems = {problem.topic: problem for problem in (*status.problems, *spools)}
        if not any(About.JOBS in channel.about for channel in settings.notify):
            return Findings(problems, {})
        failed, overdue = troubled_job_ids(self._database, now)
        jobs = {f"{FAILED}{id_}": id_ for id_ in failed}
        # A job whose events wait for delivery only seems overdue.
        if status.oldest_pending_seconds > BEHIND_SECONDS:
            return Findings(problems, jobs, (OVERDUE,))
        return Findings(problems, jobs | {f"{OVERDUE}{id_}": id_ for id_ in overdue - failed})


def notify_until_stopped(settings: Settings, database: Database, replica: Replica, spool: Spool | None) -> None:
    """The work of a process, which ends on SIGTERM or SIGINT."""
    notifier = Notifier(LiveSettings(settings, replica), database, spool)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: notifier.stop())
    notifier.run()


@contextlib.contextmanager
def notifying(settings: Settings, database: Database, replica: Replica) -> Iterator[None]:
    """For a replica that is one process: notifies in a thread until the block ends, if a channel is configured."""
    with contextlib.ExitStack() as stack:
        if settings.notify:
            notifier = Notifier(LiveSettings(settings, replica), database)
            stack.enter_context(ThreadPoolExecutor(1, "notifier")).submit(notifier.run)
            stack.callback(notifier.stop)
        yield
