"""Producers that send a request until it is acknowledged, and never again: what is lost after that stays lost."""

import http.client
import queue
import threading
from collections import Counter
from itertools import count

THREADS = 8
RETRY_SECONDS = 0.1


class Producers:
    def __init__(self, ports):
        self._ports, self._to_send = ports, queue.SimpleQueue()
        self._stopping, self._lock = threading.Event(), threading.Condition()
        self._threads = [threading.Thread(target=self._produce, args=(n,), daemon=True) for n in range(THREADS)]
        self.outstanding = 0
        self.acknowledged = set()
        # By HTTP status, or by the name of the error.
        self.answers = Counter()
        # Events that were not taken, by the blow that was falling and the answer. Each try counts.
        self.blow, self.not_taken = None, Counter()

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for _ in self._threads:
            self._to_send.put(None)
        for thread in self._threads:
            thread.join()

    def release(self, requests):
        with self._lock:
            self.outstanding += len(requests)
        for events in requests:
            self._to_send.put(events)

    def await_some(self, requests):
        """Returns the moment that so many more are acknowledged. Polling would miss it."""
        with self._lock:
            goal = max(0, self.outstanding - requests)
            assert self._lock.wait_for(lambda: self.outstanding <= goal, 120), "waited 120 s for an acknowledgement"

    def _produce(self, first):
        connections = [http.client.HTTPConnection("127.0.0.1", port, timeout=5) for port in self._ports]
        turns = count(first)
        while events := self._to_send.get():
            while not self._stopping.is_set() and not self._send(connections[next(turns) % len(connections)], events):
                self._stopping.wait(RETRY_SECONDS)
        for connection in connections:
            connection.close()

    def _send(self, connection, events):
        blow, body = self.blow, b",".join(event.json for event in events)
        path, body = ("/api/v1/lineage", body) if len(events) == 1 else ("/api/v1/lineage/batch", b"[%b]" % body)
        try:
            connection.request("POST", path, body)
            with connection.getresponse() as response:
                response.read()
            answer = response.status
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            answer = type(error).__name__
        with self._lock:
            self.answers[answer] += 1
            if answer == 200:
                self.acknowledged.update(event.key for event in events)
                self.outstanding -= 1
                self._lock.notify()
            else:
                self.not_taken[blow, answer] += len(events)
        return answer == 200
