"""Consumes Kafka topics. An offset is committed only once its message is stored; a repeat is a duplicate by content.

It needs no spool: while the store refuses, the messages stay in Kafka.
"""

import contextlib
import logging
import threading
import time
from typing import Any

import structlog
from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, Consumer, KafkaError, KafkaException, Message, TopicPartition

from bridge.errors import BridgeError
from bridge.events.decode import MAX_BODY_BYTES, as_text, decode_text, too_large
from bridge.events.event import InvalidEvent
from bridge.intake.receiver import Caller, Receiver
from bridge.settings.kafka import KafkaSettings
from bridge.store import consumers
from bridge.store.consumers import REPORT_SECONDS, ConsumerReport
from bridge.store.database import Database, StoreUnavailable
from bridge.store.queue.arrivals import Arrival, bounded
from bridge.store.queue.inbox import Inbox

log = structlog.get_logger(__name__)

BATCH_MESSAGES = 500
BATCH_SECONDS = 0.5
RETRY_SECONDS = 2
ASK_SECONDS = 3
# The library retries by itself, and says nothing when that works. A lasting fault is reported again within this time.
ERROR_SECONDS = 15
CHECK = "Its messages wait in Kafka. Check the brokers, and the section `kafka` of the settings."


def check_options(kafka: KafkaSettings) -> None:
    """For start-up. The library judges them as it builds a consumer, which is given no broker to connect to."""
    try:
        Consumer({**kafka.client_options(), "bootstrap.servers": "", "log_level": 0}).close()
    except KafkaException as error:
        remedy = "Options have librdkafka's names, which differ from the Java client's."
        raise BridgeError(f"{error.args[0].str().rstrip('.')}.", remedy, "kafka.options") from None


class KafkaIntake:
    def __init__(self, kafka: KafkaSettings, receiver: Receiver, inbox: Inbox, database: Database, name: str) -> None:
        self._kafka, self._receiver, self._inbox, self._database, self._name = kafka, receiver, inbox, database, name
        ours: dict[str, Any] = {"error_cb": self._note, "logger": logging.getLogger("kafka")}
        self._consumer = Consumer((options := kafka.client_options()) | ours)
        self._skips_history = options["auto.offset.reset"].lower() in ("latest", "largest", "end")
        # Read and not stored yet, each with the offset after it. A tombstone has no arrival.
        self._held: list[tuple[TopicPartition, Arrival | None]] = []
        # Why the partitions are paused.
        self._refusal: StoreUnavailable | None = None
        self._error: KafkaError | None = None
        self._error_at = self._retry_at = self._report_at = float("-inf")
        self._stopping = threading.Event()

    def run(self) -> None:
        self._consumer.subscribe(list(self._kafka.topics), on_revoke=self._let_go)
        log.info("consuming", topics=self._kafka.topics, group=self._kafka.group)
        try:
            while not self._stopping.is_set():
                self._read()
                self._store()
                if self._error and self._error.fatal():
                    raise BridgeError(f"Kafka: {self._error.str()}")
                if time.monotonic() >= self._report_at:
                    self._report()
        finally:
            with contextlib.suppress(StoreUnavailable):
                consumers.forget(self._database, self._name)
            # Commits what is stored, and hands the partitions to the rest of the group.
            self._consumer.close()

    def stop(self) -> None:
        self._stopping.set()

    def _read(self) -> None:
        """Polls while paused too, or the group would take this consumer for dead."""
        deadline, wait = time.monotonic() + BATCH_SECONDS, BATCH_SECONDS
        for _ in range(BATCH_MESSAGES):
            if (message := self._consumer.poll(wait)) is None:
                return
            if error := message.error():
                self._note(error)
            else:
                self._held.append((_after(message), self._judged(message)))
            if time.monotonic() > deadline:
                return
            wait = 0

    def _judged(self, message: Message) -> Arrival | None:
        if (body := message.value()) is None:
            return None
        place = f"Kafka {message.topic()}, partition {message.partition()}, offset {message.offset()}"
        caller = Caller(self._kafka.producer, place)
        try:
            if len(body) > MAX_BODY_BYTES:
                raise too_large()
            return self._receiver.judge([decode_text(as_text(body))], caller, len(body))[0].arrival
        except InvalidEvent as error:
            refusal = error
        except Exception:
            # It would stop its partition for good. The note says where Kafka keeps it.
            log.exception("a message raised", place=place)
            refusal = InvalidEvent("body", "the bridge hit a fault of its own. Its log has the details.")
        return self._receiver.judge([refusal], caller, len(body))[0].arrival

    def _store(self) -> None:
        if self._held and time.monotonic() >= self._retry_at:
            try:
                self._inbox.store([arrival for _, arrival in self._held if arrival])
            except StoreUnavailable as error:
                if not self._refusal:
                    log.warning("Kafka is paused until the store takes events", error=str(error))
                self._refusal, self._retry_at = error, time.monotonic() + RETRY_SECONDS
            else:
                latest = {(after.topic, after.partition): after for after, _ in self._held}
                self._consumer.store_offsets(offsets=list(latest.values()))
                self._held.clear()
        if self._held:
            # Each time, since a rebalance may have brought partitions that are not paused.
            self._consumer.pause(self._consumer.assignment())
        elif self._refusal:
            self._consumer.resume(self._consumer.assignment())
            self._refusal = None

    def _let_go(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        """Their next owner reads what was not stored again, even if that is this consumer."""
        gone = {(partition.topic, partition.partition) for partition in partitions}
        self._held = [pair for pair in self._held if (pair[0].topic, pair[0].partition) not in gone]
        if self._refusal:
            consumer.resume(partitions)

    def _note(self, error: KafkaError) -> None:
        # That all brokers are down follows each error that says why.
        is_recent = time.monotonic() - self._error_at < ERROR_SECONDS
        if not (error.code() == KafkaError._ALL_BROKERS_DOWN and is_recent):
            self._error, self._error_at = error, time.monotonic()

    def _report(self) -> None:
        error, remedy, lag = None, None, None
        cause = self._error if time.monotonic() - self._error_at < ERROR_SECONDS else None
        try:
            lag = self._lag()
        except KafkaException as failure:
            error, remedy = f"Kafka cannot be read: {(cause or failure.args[0]).str()}", CHECK
        else:
            # The brokers answer, so a connection that dropped is no news. Brokers' own codes are above zero.
            if cause and (cause.code() > 0 or cause.code() == KafkaError._BAD_COMPRESSION):
                error, remedy = f"Kafka cannot be read: {cause.str()}", CHECK
        if self._refusal:
            error = f"Kafka is paused, and its messages wait there. {self._refusal.cause}"
            remedy = self._refusal.remedy or "It goes on by itself once the database takes events."
        report = ConsumerReport(self._name, len(self._consumer.assignment()), lag, error and bounded(error), remedy)
        with contextlib.suppress(StoreUnavailable):
            consumers.publish(self._database, report)
        self._report_at = time.monotonic() + REPORT_SECONDS

    def _lag(self) -> int:
        """Of the whole group, as the brokers have it: the library's own figure stands still while it is paused."""
        partitions: list[tuple[str, int]] = []
        for name in self._kafka.topics:
            topic = self._consumer.list_topics(name, timeout=ASK_SECONDS).topics[name]
            if topic.error:
                raise KafkaException(KafkaError(topic.error.code(), f"{name}: {topic.error.str()}"))
            partitions += [(name, number) for number in topic.partitions]

        def offsets(found: list[TopicPartition]) -> dict[tuple[str, int], int]:
            if failed := next((each.error for each in found if each.error), None):
                raise KafkaException(failed)
            return {(each.topic, each.partition): each.offset for each in found}

        def edges(which: int) -> dict[tuple[str, int], int]:
            asked = [TopicPartition(*partition, which) for partition in partitions]
            return offsets(self._consumer.offsets_for_times(asked, timeout=ASK_SECONDS))

        done = offsets(self._consumer.committed([TopicPartition(*each) for each in partitions], timeout=ASK_SECONDS))
        first, last = edges(OFFSET_BEGINNING), edges(OFFSET_END)
        # A partition with no committed offset has a negative one.
        counted = [each for each in partitions if done[each] >= 0 or not self._skips_history]
        return sum(max(0, last[each] - max(first[each], done[each])) for each in counted)


def _after(message: Message) -> TopicPartition:
    return TopicPartition(message.topic() or "", message.partition() or 0, (message.offset() or 0) + 1)
