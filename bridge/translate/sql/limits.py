"""Where the reading of SQL stops."""

from dataclasses import dataclass

MAX_CHARACTERS = 200_000
# Of brackets within brackets. The parser would run out of stack a little deeper.
MAX_DEPTH = 32
# For one job's SQL. It is processor time, so a busy machine reads as much as an idle one.
MAX_SECONDS = 2.0
MAX_MEMORY_MIB = 256
# In the result of one query, as many as BigQuery allows.
MAX_COLUMNS = 10_000


class OverLimit(BaseException):
    """Its text says which. It is no Exception, because the parser catches those and tries another reading."""


@dataclass
class Budget:
    """The CPU time that the statements of one run have taken together."""

    spent_seconds: float = 0.0


def quick_seconds(characters: int) -> float:
    """Some ten times what ordinary SQL of this length takes. SQL that takes longer waits behind the rest."""
    return 0.03 + characters / 50_000
