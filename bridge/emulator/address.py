"""Where the emulator listens. It checks no credentials, so leaving loopback takes an explicit choice."""

import errno
import ipaddress
import socket
from typing import NamedTuple

from bridge.errors import BridgeError


class ListenAddress(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, bind: str, allow_remote: bool) -> "ListenAddress":
        host, _, port = bind.rpartition(":")
        try:
            # gRPC would take localhost for two addresses, and be content with whichever is free.
            ip = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host.strip("[]"))
            number = range(65536).index(int(port))
        except ValueError:
            raise BridgeError(f"Cannot listen on {bind!r}. Give an IP address and a port: 127.0.0.1:5081.") from None
        if not ip.is_loopback and not allow_remote:
            raise BridgeError(
                f"{bind} is not a loopback address, and the emulator checks no credentials. "
                "Use 127.0.0.1, or add --allow-remote on a network that you trust."
            )
        return cls(str(ip), number)

    @property
    def family(self) -> socket.AddressFamily:
        return socket.AF_INET6 if ":" in self.host else socket.AF_INET

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def check_free(self) -> None:
        """gRPC logs a failed bind over several lines and raises without the cause, so it is tried here first."""
        try:
            with socket.socket(self.family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind(self)
        except OSError as error:
            raise self.unusable(error) from None

    def unusable(self, error: Exception) -> BridgeError:
        if isinstance(error, OSError) and error.errno != errno.EADDRINUSE:
            return BridgeError(f"Cannot listen on {self}: {error.strerror}. Choose another address.")
        return BridgeError(f"{self} is already in use. Stop what listens there, or choose another port.")
