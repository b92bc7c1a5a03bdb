"""One destination's way to Google, or to the emulator. Build it after any fork: gRPC does not survive one."""

from typing import Any

import grpc
from google.api_core import grpc_helpers, grpc_helpers_async

from bridge.dataplex.credentials import SCOPES, default_credentials, impersonating, service_account
from bridge.settings import Settings
from bridge.translate.lineage import Destination

LINEAGE, CATALOG = "datalineage", "dataplex"
OPTIONS = [
    # gRPC would wait up to two minutes before it reconnects, and fail every probe meanwhile without trying.
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # A call's deadline ends the call and keeps the connection, so a silent one would fail every later call too.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    # A full page of lineage events can pass gRPC's 4 MiB, which it reports with the code that means "over quota".
    ("grpc.max_receive_message_length", -1),
]
EMULATOR_OPTIONS = [*OPTIONS, ("grpc.enable_http_proxy", 0)]


class Connection:
    def __init__(self, settings: Settings, destination: Destination, location: str | None = None) -> None:
        """With `location`, it goes there instead, with the destination's project, identity and kind of endpoint."""
        self.destination = destination._replace(location=location or destination.location)
        self.options = settings.options(destination)
        # Google's client sets no deadline of its own.
        self.timeout = settings.call_timeout_seconds
        self._emulator = settings.emulator_host
        self._own = self._credentials = None if self._emulator else default_credentials()
        if self._own and self.options.impersonate_service_account:
            self._credentials = impersonating(self._own, self.options.impersonate_service_account)

    @property
    def service_account(self) -> str | None:
        """Whom Google sees calling."""
        return self.options.impersonate_service_account or self.own_account

    @property
    def own_account(self) -> str | None:
        """Whom the bridge runs as, before any impersonation."""
        return service_account(self._own)

    def endpoint(self, service: str = LINEAGE) -> str:
        """The only address that is ever tried."""
        return str(self._emulator or f"{self.options.host(service, self.destination)}:443")

    def lineage_channel(self) -> grpc.Channel:
        return self._channel(LINEAGE)

    def catalog_channel(self) -> grpc.Channel:
        return self._channel(CATALOG)

    def _channel(self, service: str) -> grpc.Channel:
        if self._emulator:
            return grpc.insecure_channel(self.endpoint(), options=EMULATOR_OPTIONS)
        channel: grpc.Channel = grpc_helpers.create_channel(self.endpoint(service), **self._security(service))
        return channel

    def async_lineage_channel(self) -> grpc.aio.Channel:
        """Call it inside the event loop."""
        return self._async_channel(LINEAGE)

    def async_catalog_channel(self) -> grpc.aio.Channel:
        return self._async_channel(CATALOG)

    def _async_channel(self, service: str) -> grpc.aio.Channel:
        if self._emulator:
            return grpc.aio.insecure_channel(self.endpoint(), options=EMULATOR_OPTIONS)
        channel: grpc.aio.Channel = grpc_helpers_async.create_channel(self.endpoint(service), **self._security(service))
        return channel

    def _security(self, service: str) -> dict[str, Any]:
        return {
            "credentials": self._credentials,
            "quota_project_id": self.options.quota_project,
            "ssl_credentials": grpc.ssl_channel_credentials(),
            "default_scopes": SCOPES,
            # The audience of a self-signed token, which is the same whichever endpoint is called.
            "default_host": f"{service}.googleapis.com",
            "options": OPTIONS,
        }
