"""Where the reading of SQL stops."""

import time

MAX_CHARACTERS = 200_000
# Of brackets within brackets. The parser would run out of stack a little deeper.
MAX_DEPTH = 32
# For one job's SQL. It is processor time, so a busy machine reads as much as an idle one.
MAX_SECONDS = 2.0
# In the result of one query, as many as BigQuery allows.
MAX_COLUMNS = 10_000


class OverLimit(BaseException):
    """Its text says which. It is no Exception, because the parser catches those and tries another reading."""


class Deadline:
    def __init__(self) -> None:
        self._at, self._steps = 0.0, 0

    def step(self) -> None:
        """The time counts from the first step."""
        self._at = self._at or time.thread_time() + MAX_SECONDS
        self._steps += 1
        # The clock costs a system call.
        if not self._steps % 64 and time.thread_time() > self._at:
            raise OverLimit(f"it takes over {MAX_SECONDS:g} s to read")
