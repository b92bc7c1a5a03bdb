"""Parts of a path, other than dates, that differ in every run."""

import re
from collections.abc import Sequence

from bridge.translate.names.dates import DAY_PATTERN

UUID_PATTERN = r"[\da-f]{8}(?:[_-][\da-f]{4}){3}[_-][\da-f]{12}"
# Seconds or milliseconds since 1970.
EPOCH_PATTERN = r"1[5-9]\d{8}(?:\d{3})?"
RANDOM = re.compile(rf"{UUID_PATTERN}|[\da-f]{{32}}", re.IGNORECASE)
IN_FILE_NAME = re.compile(rf"(?<![a-z\d])(?:{RANDOM.pattern}|{DAY_PATTERN}|{EPOCH_PATTERN})(?![a-z\d])", re.IGNORECASE)

_OF_A_RUN = re.compile(
    rf"""
      {EPOCH_PATTERN} | application_\d{{13}}_\d+ | app-\d{{14}}-\d+ | \d{{8}}_\d{{6}}_\d{{5}}_\w{{5}}
    | (?:run|jr|job|batch|attempt|execution)[_-]?
      (?: \d{{4,}} | {UUID_PATTERN} | (?=[a-f]*\d)[\da-f]{{8,}} | {DAY_PATTERN} )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(r"(?:[01]\d|2[0-3])([-_:.]?)[0-5]\d\1[0-5]\d(?:[-_:.]\d{1,9})?Z?")
_HOLDS_RUNS = re.compile(r"(?:run|job|attempt|execution)s?|batch(?:es)?", re.IGNORECASE)
# Unity Catalog and others give each of these a lasting id.
_HOLDS_DATASETS = re.compile(r"(?:table|volume|dataset|model)s|store|__unitystorage", re.IGNORECASE)


def is_of_one_run(folder: str, above: Sequence[str], *, is_dated: bool, is_last: bool) -> bool:
    """`is_dated` says that a date is among the folders above it, and `is_last` that no other folder lies below it.

    A random name may also be a lasting id, as of a lakehouse or a tenant. So it counts only at the end of a path,
    below a date, or in a folder of runs.
    """
    if not above:
        return False
    if _OF_A_RUN.fullmatch(folder) or (is_dated and _TIME_OF_DAY.fullmatch(folder)):
        return True
    if not RANDOM.fullmatch(folder) or any(map(_HOLDS_DATASETS.fullmatch, above)):
        return False
    return is_last or is_dated or _HOLDS_RUNS.fullmatch(above[-1]) is not None
