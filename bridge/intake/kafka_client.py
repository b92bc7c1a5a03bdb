"""Kafka's client is an extra, so nothing imports it unasked."""

import importlib.util

from bridge.errors import BridgeError
from bridge.settings import Settings


def require_kafka(settings: Settings) -> None:
    if settings.kafka is None:
        raise BridgeError("not set.", "Name the brokers and the topics, or choose another role.", "BRIDGE_KAFKA")
    if not importlib.util.find_spec("confluent_kafka"):
        remedy = "Install the bridge with its extra, `pip install '.[kafka]'`, or run its image."
        raise BridgeError("Kafka needs confluent-kafka, which is not installed.", remedy)
    from bridge.intake.kafka import check_options

    check_options(settings.kafka)
