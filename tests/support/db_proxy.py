"""A proxy on loopback before the tests' PostgreSQL, which fails in the ways that networks and proxies do."""

import contextlib
import socket
import threading


class DatabaseProxy:
    def __init__(self, port):
        self._target, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._flowing, self._is_cut = threading.Event(), False
        self._ends, self._silenced = set(), set()

    def __enter__(self):
        self._flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.cut()
        _end(self._listener)

    def before(self, url):
        return url.replace(f":{self._target}/", f":{self.port}/")

    def freeze(self):
        """Connections open, old and new, and nothing moves until `mend`."""
        self._flowing.clear()

    def cut(self):
        """Connections end, and new ones are closed at once until `mend`."""
        self._is_cut = True
        self._flowing.set()
        for end in self._ends.copy():
            _end(end)

    def silence(self):
        """As after a failover: today's connections stay open and carry nothing ever again. New ones work."""
        self._silenced |= self._ends.copy()

    def mend(self):
        self._is_cut = False
        self._flowing.set()

    def _accept(self):
        with self._listener, contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        with client, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self._target)) as server:
            self._ends |= {client, server}
            if not self._is_cut:
                answers = threading.Thread(target=self._carry, args=(server, client), daemon=True)
                answers.start()
                self._carry(client, server)
                answers.join()
            self._ends -= {client, server}

    def _carry(self, source, sink):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 18):
                self._flowing.wait()
                if source not in self._silenced:
                    sink.sendall(data)
        # On a silent connection, not even its end is passed on.
        if source not in self._silenced:
            _end(sink)


def _end(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
