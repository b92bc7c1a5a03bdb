"""Publishes OpenLineage events to Pub/Sub. It needs google-cloud-pubsub, and has not been run against Pub/Sub."""

from google.cloud import pubsub_v1
from openlineage.client.serde import Serde
from openlineage.client.transport import Config, Transport


class PubSubConfig(Config):
    @classmethod
    def from_dict(cls, params):
        config = cls()
        config.topic = params["topic"]
        return config


class PubSubTransport(Transport):
    kind, config_class = "pubsub", PubSubConfig

    def __init__(self, config):
        self.topic, self.publisher = config.topic, pubsub_v1.PublisherClient()

    def emit(self, event):
        self.publisher.publish(self.topic, Serde.to_json(event).encode()).result(timeout=10)
