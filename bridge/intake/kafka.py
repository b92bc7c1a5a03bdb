"""Consumes Kafka topics. An offset is committed only once its message is stored; a repeat is a duplicate by content.

It needs no spool: while the store refuses, the messages stay in Kafka.
"""

import contextlib
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import structlog
from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, Consumer, KafkaError, KafkaException, Message, TopicPartition
from google.auth.credentials import Credentials

from bridge.dataplex.credentials import default_credentials
from bridge.errors import BridgeError
from bridge.events.decode import MAX_BODY_BYTES, as_text, decode_text, too_large
from bridge.events.event import InvalidEvent
from bridge.intake.kafka_token import google_token
from bridge.intake.receiver import Caller, Judged, Receiver
from bridge.settings.kafka import KafkaSettings
from bridge.store import consumers
from bridge.store.consumers import REPORT_SECONDS, ConsumerReport
from bridge.store.counts import tallies
from bridge.store.counts.tallies import Total
from bridge.store.database import Database, StoreUnavailable
from bridge.store.queue.arrivals import Arrival, bounded
from bridge.store.queue.inbox import Inbox

log = structlog.get_logger(__name__)

BATCH_MESSAGES = 500
# The library retries by itself, and says nothing when that works. A lasting fault is reported again within this time.
ERROR_SECONDS = 15
NOT_OF_THE_CONNECTION = (KafkaError._BAD_COMPRESSION, KafkaError._AUTHENTICATION, KafkaError._AUTO_OFFSET_RESET)
CHECK = "Its messages wait in Kafka. Check the brokers, and the section `kafka` of the settings."
STOPPED = "The Kafka consumer has stopped, and is starting again."


@dataclass(frozen=True)
class Timings:
    """In seconds."""

    batch: float = 0.5
    # Between tries of a store that refuses.
    retry: float = 2
    # For an answer from the brokers.
    ask: float = 3
    report: float = REPORT_SECONDS
    restart: float = 10


class _Buffered(NamedTuple):
    """A message, or a partition's end, that has been read and is not stored yet."""

    # The offset to commit once it is.
    after: TopicPartition
    # None for a tombstone, and for an end.
    arrival: Arrival | None
    # How many offsets before it Kafka had removed unread.
    removed: int


def check_options(kafka: KafkaSettings) -> None:
    """For start-up. The library judges them as it builds a consumer, which is given no broker to connect to."""
    try:
        Consumer({**kafka.client_options(), "bootstrap.servers": "", "log_level": 0}).close()
    except KafkaException as error:
        remedy = "Options have librdkafka's names, which differ from the Java client's."
        raise BridgeError(f"{error.args[0].str().rstrip('.')}.", remedy, "kafka.options") from None


class KafkaIntake:
    def __init__(
        self,
        kafka: KafkaSettings,
        receiver: Receiver,
        inbox: Inbox,
        database: Database,
        name: str,
        timings: Timings = Timings(),
        find_credentials: Callable[[], Credentials] = default_credentials,
    ) -> None:
        self._kafka = kafka
        self._receiver = receiver
        self._inbox = inbox
        self._database = database
        self._name = name
        self._timings = timings
        self._find_credentials = find_credentials
        self._options = kafka.client_options()
        self._skips_history = self._options["auto.offset.reset"].lower() in ("latest", "largest", "end")
        self._buffer: list[_Buffered] = []
        # By topic and partition, the offset that should come next. Negative if the group has never read there.
        self._expected: dict[tuple[str, int], int] = {}
        # Why the partitions are paused.
        self._refusal: StoreUnavailable | None = None
        self._error: KafkaError | None = None
        self._error_at = self._retry_at = self._report_at = float("-inf")
        self._stopping = threading.Event()

    def run(self) -> None:
        """After a fatal error the library's consumer stays dead, so it is replaced. Meanwhile the status says why."""
        try:
            while not self._stopping.is_set():
                try:
                    self._consume()
                except KafkaException as error:
                    self._wait_to_restart(error.args[0].str(), CHECK)
                except BridgeError as error:
                    self._wait_to_restart(error.cause, error.remedy or CHECK)
        finally:
            with contextlib.suppress(StoreUnavailable):
                consumers.forget(self._database, self._name)

    def stop(self) -> None:
        self._stopping.set()

    def _consume(self) -> None:
        callbacks: dict[str, Any] = {"error_cb": self._on_error, "logger": logging.getLogger("kafka")}
        if self._kafka.google_sign_in:
            # The library hides what its callback raises, so the first try is made here.
            google_token(self._find_credentials)
            callbacks["oauth_cb"] = lambda _: google_token(self._find_credentials)
        self._consumer = Consumer(self._options | callbacks)
        try:
            self._consumer.subscribe(list(self._kafka.topics), on_revoke=self._on_revoke)
            log.info("consuming", topics=self._kafka.topics, group=self._kafka.group)
            while not self._stopping.is_set():
                self._read()
                self._store()
                if time.monotonic() >= self._report_at:
                    self._report()
        finally:
            # Commits what is stored, and hands the partitions to the rest of the group.
            self._consumer.close()

    def _wait_to_restart(self, cause: str, remedy: str) -> None:
        log.error("the Kafka consumer has stopped, and is started again", error=cause)
        self._buffer.clear()
        self._expected.clear()
        self._refusal = None
        self._publish(ConsumerReport(self._name, 0, None, bounded(f"{STOPPED} {cause}"), remedy))
        self._stopping.wait(self._timings.restart)
        # So that the problem stays in view until the next consumer has had time to fail too.
        self._report_at = time.monotonic() + self._timings.report

    def _read(self) -> None:
        """Polls while paused too, or the group would take this consumer for dead."""
        wait = self._timings.batch
        deadline = time.monotonic() + wait
        for _ in range(BATCH_MESSAGES):
            if (message := self._consumer.poll(wait)) is None:
                return
            if not (error := message.error()):
                self._add_to_buffer(message, self._judged(message), length=1)
            elif error.code() == KafkaError._PARTITION_EOF:
                self._add_to_buffer(message, None, length=0)
            elif error.code() == KafkaError._FATAL:
                # It comes as a message, never to `error_cb`, and its `fatal()` is false.
                is_fenced = "fenced" in error.str().lower()
                raise BridgeError(
                    error.str(), "Give each consumer a group.instance.id of its own." if is_fenced else CHECK
                )
            else:
                self._on_error(error)
            if time.monotonic() > deadline:
                return
            wait = 0

    def _add_to_buffer(self, message: Message, arrival: Arrival | None, length: int) -> None:
        place = message.topic() or "", message.partition() or 0
        offset = message.offset() or 0
        if place not in self._expected:
            (committed,) = self._consumer.committed([TopicPartition(*place)], timeout=self._timings.ask)
            self._expected[place] = committed.offset
        expected, removed = self._expected[place], 0
        # Compaction and transactions leave gaps too, but they do not move the partition's start.
        if 0 <= expected < offset and self._low_watermark(place) > expected:
            removed = offset - expected
        self._expected[place] = offset + length
        self._buffer.append(_Buffered(TopicPartition(*place, offset + length), arrival, removed))

    def _low_watermark(self, place: tuple[str, int]) -> int:
        """As the latest fetch gave it, so it costs no request."""
        start: int = self._consumer.get_watermark_offsets(TopicPartition(*place), cached=True)[0]
        return start

    def _judged(self, message: Message) -> Arrival | None:
        if (body := message.value()) is None:
            return None
        position = f"partition {message.partition()}, offset {message.offset()}"
        caller = Caller(self._kafka.producer, f"Kafka {message.topic()}", position=position)
        judged = self._judge(body, caller)
        # Before it is stored, since Kafka keeps the message until then.
        self._receiver.account_for(judged, caller)
        return judged[0].arrival

    def _judge(self, body: bytes, caller: Caller) -> list[Judged]:
        try:
            if len(body) > MAX_BODY_BYTES:
                raise too_large()
            return self._receiver.judge([decode_text(as_text(body))], caller, len(body))
        except InvalidEvent as error:
            refusal = error
        except Exception:
            # It would stop its partition for good. The note says where Kafka keeps it.
            log.exception("a message raised", place=f"{caller.description}, {caller.position}")
            refusal = InvalidEvent("body", "the bridge hit a fault of its own. Its log has the details.")
        return self._receiver.judge([refusal], caller, len(body))

    def _store(self) -> None:
        if self._buffer and time.monotonic() >= self._retry_at:
            try:
                if arrivals := [item.arrival for item in self._buffer if item.arrival]:
                    self._inbox.store(arrivals)
                self._count_removed()
            except StoreUnavailable as error:
                if not self._refusal:
                    log.warning("Kafka is paused until the store takes events", error=str(error))
                self._refusal, self._retry_at = error, time.monotonic() + self._timings.retry
            else:
                latest = {(item.after.topic, item.after.partition): item.after for item in self._buffer}
                self._consumer.store_offsets(offsets=list(latest.values()))
                self._buffer.clear()
        if self._buffer:
            # Each time, since a rebalance may have brought partitions that are not paused.
            self._consumer.pause(self._consumer.assignment())
        elif self._refusal:
            self._consumer.resume(self._consumer.assignment())
            self._refusal = None

    def _count_removed(self) -> None:
        """Before their offsets are committed, after which nothing would show the loss."""
        removed: tallies.Changes = Counter()
        for item in self._buffer:
            removed[Total.KAFKA_REMOVED, item.after.topic] += item.removed
        if removed.total():
            with self._database.write() as connection:
                tallies.add(self._database, connection, removed, time.time())

    def _on_revoke(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        """Their next owner reads what was not stored again, even if that is this consumer."""
        gone = {(partition.topic, partition.partition) for partition in partitions}
        self._buffer = [item for item in self._buffer if (item.after.topic, item.after.partition) not in gone]
        self._expected = {place: offset for place, offset in self._expected.items() if place not in gone}
        if self._refusal:
            consumer.resume(partitions)

    def _on_error(self, error: KafkaError) -> None:
        # That all brokers are down follows each error that says why.
        is_recent = time.monotonic() - self._error_at < ERROR_SECONDS
        if not (error.code() == KafkaError._ALL_BROKERS_DOWN and is_recent):
            self._error, self._error_at = error, time.monotonic()

    def _report(self) -> None:
        error = None
        remedy = None
        lag = None
        cause = self._error if time.monotonic() - self._error_at < ERROR_SECONDS else None
        try:
            lag = self._lag()
        except KafkaException as failure:
            error, remedy = f"Kafka cannot be read: {(cause or failure.args[0]).str()}", CHECK
        else:
            # The brokers answer, so a connection that dropped is no problem. Brokers' own codes are above zero.
            if cause and (cause.code() > 0 or cause.code() in NOT_OF_THE_CONNECTION):
                error, remedy = f"Kafka cannot be read: {cause.str()}", CHECK
        if self._refusal:
            error = f"Kafka is paused, and its messages wait there. {self._refusal.cause}"
            remedy = self._refusal.remedy or "It goes on by itself once the database takes events."
        partitions = len(self._consumer.assignment())
        self._publish(ConsumerReport(self._name, partitions, lag, error and bounded(error), remedy))
        self._report_at = time.monotonic() + self._timings.report

    def _publish(self, report: ConsumerReport) -> None:
        with contextlib.suppress(StoreUnavailable):
            consumers.publish(self._database, report)

    def _lag(self) -> int:
        """Of the whole group, as the brokers have it: the library's own figure stands still while it is paused."""
        timeout = self._timings.ask
        partitions: list[tuple[str, int]] = []
        for name in self._kafka.topics:
            topic = self._consumer.list_topics(name, timeout=timeout).topics[name]
            if topic.error:
                raise KafkaException(KafkaError(topic.error.code(), f"{name}: {topic.error.str()}"))
            partitions += [(name, number) for number in topic.partitions]

        def offsets(found: list[TopicPartition]) -> dict[tuple[str, int], int]:
            if failed := next((each.error for each in found if each.error), None):
                raise KafkaException(failed)
            return {(each.topic, each.partition): each.offset for each in found}

        def watermarks(which: int) -> dict[tuple[str, int], int]:
            asked = [TopicPartition(*partition, which) for partition in partitions]
            return offsets(self._consumer.offsets_for_times(asked, timeout=timeout))

        done = offsets(self._consumer.committed([TopicPartition(*each) for each in partitions], timeout=timeout))
        first, last = watermarks(OFFSET_BEGINNING), watermarks(OFFSET_END)
        # A partition with no committed offset has a negative one.
        counted = [each for each in partitions if done[each] >= 0 or not self._skips_history]
        return sum(max(0, last[each] - max(first[each], done[each])) for each in counted)
