"""The emulator as a Python object: start it, steer it, and look at what it holds."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import grpc
from google.cloud import datacatalog_lineage_v1 as lineage
from google.cloud.datacatalog_lineage_v1.services.lineage.transports import LineageGrpcTransport
from google.protobuf.json_format import MessageToDict

from bridge.emulator import names, options
from bridge.emulator.address import ListenAddress
from bridge.emulator.api import COLUMN_LINKS, Api
from bridge.emulator.behaviour import Behaviour
from bridge.emulator.faults import Fault
from bridge.emulator.gateway import Gateway
from bridge.emulator.link_index import LinkEnd
from bridge.emulator.names import ResourceKind
from bridge.emulator.protocol import LineageEvent
from bridge.emulator.quotas import GOOGLE_QUOTAS, Quotas
from bridge.errors import BridgeError

if TYPE_CHECKING:
    from google.cloud.dataplex_v1 import CatalogServiceClient

# A delayed call holds a thread. They are made only as needed.
MAX_CALLS_IN_FLIGHT = 1024

_SERVER_OPTIONS = [
    # By default a second server shares the port in silence, and takes half of the calls.
    ("grpc.so_reuseport", 0),
    # Above the API's own limits, so that an oversized request gets as far as being counted.
    ("grpc.max_receive_message_length", 64 * 1024 * 1024),
]
_CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", -1),
    # A client finds a restarted emulator at once, and a new client inherits no backoff from an old one.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 100),
    ("grpc.use_local_subchannel_pool", 1),
]


class StoredLink(NamedTuple):
    """One link of one lineage event. `run` is a resource name; a column is written `fqn#a.b`."""

    run: str
    source: str
    target: str


class Emulator:
    """The Data Lineage API over gRPC, in memory. As a context manager it serves for the length of the block."""

    def __init__(
        self,
        bind: str = "127.0.0.1:0",
        latency: float = 0.0,
        quotas: Quotas | None = GOOGLE_QUOTAS,
        *,
        column_links: str = "store",
        seed: int = 0,
        allow_remote: bool = False,
        behaviour: Behaviour | None = None,
    ) -> None:
        self._address = ListenAddress.parse(bind, allow_remote)
        self._api = Api()
        self._gateway = Gateway(self._api, seed)
        self._lock = self._gateway.lock
        self._serving: tuple[grpc.Server, ThreadPoolExecutor] | None = None
        self._channels: list[grpc.Channel] = []
        self.latency = latency
        self.quotas = quotas
        self.column_links = column_links
        self.behaviour = behaviour or Behaviour()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        while self._channels:
            self._channels.pop().close()
        self.stop()

    def start(self) -> None:
        """Opens the port: after a stop, the same one."""
        if self._serving:
            return
        self._address.check_free()
        threads = ThreadPoolExecutor(MAX_CALLS_IN_FLIGHT, thread_name_prefix="emulator")
        server = grpc.server(threads, handlers=self._gateway.handlers(), options=_SERVER_OPTIONS)
        try:
            self._address = self._address._replace(port=server.add_insecure_port(str(self._address)))
        except RuntimeError as error:
            raise self._address.unusable(error) from None
        self._gateway.closing.clear()
        server.start()
        self._serving = server, threads

    def stop(self) -> None:
        """Closes the port and breaks off the calls in flight. Nothing is written after it returns; the data stays."""
        if not self._serving:
            return
        (server, threads), self._serving = self._serving, None
        self._gateway.closing.set()
        server.stop(grace=None).wait()
        threads.shutdown()

    @property
    def serving(self) -> bool:
        return self._serving is not None

    @property
    def address(self) -> str:
        return str(self._address)

    def client(self) -> lineage.LineageClient:
        """Google's client. It is given a channel, so it looks for no credentials."""
        channel = grpc.insecure_channel(self.address, options=_CHANNEL_OPTIONS)
        self._channels.append(channel)
        return lineage.LineageClient(transport=LineageGrpcTransport(channel=channel))

    def catalog_client(self) -> "CatalogServiceClient":
        """Google's client for catalog entries. It needs the `catalog` extra."""
        from google.cloud.dataplex_v1.services.catalog_service import CatalogServiceClient, transports

        channel = grpc.insecure_channel(self.address, options=_CHANNEL_OPTIONS)
        self._channels.append(channel)
        return CatalogServiceClient(transport=transports.CatalogServiceGrpcTransport(channel=channel))

    @property
    def latency(self) -> float:
        """Seconds that every call waits before it is carried out."""
        return self._gateway.latency

    @latency.setter
    def latency(self, seconds: float) -> None:
        options.check_number("latency", seconds, options.MAX_SECONDS)
        self._gateway.latency = seconds

    @property
    def quotas(self) -> Quotas | None:
        return self._gateway.quotas

    @quotas.setter
    def quotas(self, quotas: Quotas | None) -> None:
        with self._lock:
            self._gateway.quotas = quotas

    @property
    def column_links(self) -> str:
        """What CreateLineageEvent does with column links: store, drop or refuse."""
        return self._api.column_links

    @column_links.setter
    def column_links(self, treatment: str) -> None:
        if treatment not in COLUMN_LINKS:
            raise BridgeError(f"column_links must be one of: {', '.join(COLUMN_LINKS)}.")
        with self._lock:
            self._api.column_links = treatment

    @property
    def behaviour(self) -> Behaviour:
        return self._api.records.behaviour

    @behaviour.setter
    def behaviour(self, behaviour: Behaviour) -> None:
        with self._lock:
            self._api.records.behaviour = behaviour

    def inject(self, fault: Fault) -> None:
        with self._lock:
            self._gateway.faults.add(fault)

    def clear_faults(self) -> None:
        with self._lock:
            self._gateway.faults.clear()

    def expire(self) -> None:
        """Forgets all processes, runs and events, as Google does after 30 days. Request ids are still remembered."""
        with self._lock:
            self._api.records.clear()

    def reset(self) -> None:
        """Forgets data, request ids, faults, counters and quota used. The settings stay."""
        with self._lock:
            self._api.clear()
            self._gateway.clear()

    @property
    def faults(self) -> list[Fault]:
        """The faults that are not used up."""
        with self._lock:
            return self._gateway.faults.in_force()

    @property
    def calls(self) -> Counter[str]:
        """Calls received, by method, whatever their answer."""
        with self._lock:
            return self._gateway.calls.copy()

    @property
    def throttled(self) -> int:
        """Calls refused for quota."""
        return self._gateway.throttled

    @property
    def refusals(self) -> list[str]:
        """Why each malformed or oversized request was refused. Faults, NOT_FOUND and ALREADY_EXISTS are not here."""
        with self._lock:
            return self._gateway.refusals.copy()

    def counts(self) -> dict[str, int]:
        with self._lock:
            count = self._api.records.count
            return {
                "processes": count(ResourceKind.PROCESS),
                "runs": count(ResourceKind.RUN),
                "lineage_events": count(ResourceKind.EVENT),
            }

    def processes(self) -> list[lineage.Process]:
        return [lineage.Process.deserialize(body) for body in self._bodies(ResourceKind.PROCESS)]

    def runs(self) -> list[lineage.Run]:
        return [lineage.Run.deserialize(body) for body in self._bodies(ResourceKind.RUN)]

    def lineage_events(self) -> list[lineage.LineageEvent]:
        return [lineage.LineageEvent.deserialize(body) for body in self._bodies(ResourceKind.EVENT)]

    def links(self) -> list[StoredLink]:
        """Every link of every event, in the order written. A link written twice is here twice."""
        return [
            StoredLink(names.parent_of(event.name), str(LinkEnd.of(link.source)), str(LinkEnd.of(link.target)))
            for event in map(LineageEvent.FromString, self._bodies(ResourceKind.EVENT))
            for link in event.links
        ]

    def messages(self) -> list[dict[str, Any]]:
        """The events that ProcessOpenLineageRunEvent carried out, in order. A repeated request id adds none."""
        with self._lock:
            accepted = self._api.run_events.accepted.copy()
        return [json.loads(text) for text in accepted]

    def entries(self) -> list[dict[str, Any]]:
        """The catalog's entries as the REST API would show them, in the order of their making."""
        with self._lock:
            return [MessageToDict(stored.entry) for stored in self._api.catalog.entries.values()]

    def _bodies(self, kind: ResourceKind) -> list[bytes]:
        with self._lock:
            return self._api.records.bodies(kind)
