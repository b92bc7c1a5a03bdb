"""Reads pipes that stay open, so that nothing that was read waits for what has not been written yet."""

import io
import os
import select
import signal
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

POLL_SECONDS = 0.2
# After a signal, for a writer that does not stop.
LAST_SECONDS = 5
# The most that Linux lets a pipe hold.
PIPE_BYTES = 1024 * 1024
STOPPING = (signal.SIGTERM, signal.SIGINT)


class Pipes:
    def __init__(self, when_empty: Callable[[], None], clock: Callable[[], float] = time.monotonic) -> None:
        """`when_empty` is called before each wait for the writer."""
        self._when_empty = when_empty
        self._clock = clock
        self._signalled_at: float | None = None
        self._late_reads = 0

    def followed(self, stream: IO[bytes]) -> IO[bytes]:
        """Anything but a pipe is given back as it is."""
        try:
            is_file = stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
        except io.UnsupportedOperation:
            return stream
        return stream if is_file else io.BufferedReader(_Pipe(stream.fileno(), self._read))

    @contextmanager
    def ending_on_signal(self) -> Iterator[None]:
        """The first signal ends a pipe as soon as it is empty. A second has its usual effect."""

        def restore() -> None:
            for number, handler in before.items():
                signal.signal(number, handler)

        def note(*_: object) -> None:
            self._signalled_at = self._clock()
            restore()

        before = {number: signal.getsignal(number) for number in STOPPING}
        for number in STOPPING:
            signal.signal(number, note)
        try:
            yield
        finally:
            restore()

    def _wait(self, descriptor: int) -> bool:
        """Says whether to read on."""
        if not _is_readable(descriptor, 0):
            self._when_empty()
        while not _is_readable(descriptor, POLL_SECONDS):
            if self._signalled_at:
                return False
        return True

    def _read(self, descriptor: int) -> bytes:
        """All that the pipe holds, or nothing at its end."""
        data = b"" if self.was_cut_short or not self._wait(descriptor) else os.read(descriptor, PIPE_BYTES)
        if data and self._signalled_at:
            self._late_reads += self._clock() > self._signalled_at + LAST_SECONDS
        return data

    @property
    def was_cut_short(self) -> bool:
        """The first late read may hold only what was written before the signal, if the bridge was slow to answer."""
        return self._late_reads > 1


class _Pipe(io.RawIOBase):
    def __init__(self, descriptor: int, read: Callable[[int], bytes]) -> None:
        self._descriptor = descriptor
        self._read = read
        self._unread = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        held = self._unread or self._read(self._descriptor)
        data, self._unread = held[: len(buffer)], held[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)


def _is_readable(descriptor: int, seconds: float) -> bool:
    return bool(select.select([descriptor], [], [], seconds)[0])
