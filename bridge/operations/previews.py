"""A preview binds the action: it lists what it found, and the operation goes through that list.

So no clock decides what an operation touches. A request without a preview makes one and confirms it at once.
"""

import secrets
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self

from pydantic import Field, ModelWrapValidatorHandler, PrivateAttr, model_validator

from bridge.errors import InvalidRequest, NotPossible
from bridge.operations.records import BulkAnswer, Operation, show_operation, started
from bridge.operations.requests import Previewable
from bridge.store import operations, previews
from bridge.store.database import Database
from bridge.store.operations import Action
from bridge.store.packing import pack
from bridge.store.previews import PackedPage, StoredPreview
from bridge.translate.ids import digest

TIMES = ("since", "until")


class Confirmable(Previewable):
    preview: str | None = Field(
        None,
        pattern=r"^[0-9A-Za-z_-]{1,100}$",
        description="From a dry run with the same filters. It limits the action to what that showed",
    )
    # An age such as 1h is another time on each reading, so requests are compared by what was typed.
    _typed_times: dict[str, str] = PrivateAttr(default_factory=dict)

    @model_validator(mode="wrap")
    @classmethod
    def _keep_typed_times(cls, values: Any, read: ModelWrapValidatorHandler[Self]) -> Self:
        request = read(values)
        if request.dry_run and request.preview:
            raise ValueError("a dry run makes a new preview. Give either dry_run or preview")
        if isinstance(values, dict):
            request._typed_times = {name: str(values[name]).strip().lower() for name in TIMES if name in values}
        return request


class PreviewAnswer(BulkAnswer):
    preview: str | None = Field(None, description="Send it back with the same filters, to do just what was shown")
    complete: bool = Field(
        description="False if counting was cut short. Its `preview` covers what was counted; a request without, all"
    )


class Filters(Protocol):
    def given(self) -> dict[str, object]: ...


class Listing:
    """The pages of a preview, packed as they come."""

    def __init__(self) -> None:
        self.pages: list[PackedPage] = []
        self._numbers: Counter[str] = Counter()

    def add(self, part: str, content: object, key: bytes | None = None) -> None:
        """Without keys, a part's pages are read in the order in which they were added."""
        self._numbers[part] += 1
        self.pages.append(PackedPage(part, key or self._numbers[part].to_bytes(4, "big"), pack(content)))


class OperationPlan(NamedTuple):
    """What to record as an operation."""

    subject: dict[str, Any]
    matched: int
    # How much it means to go through: what matched, and what has to go along.
    covered: int
    position: object


def save(
    database: Database,
    action: Action,
    wanted: Filters,
    dataset: str | None,
    shown: dict[str, Any],
    listing: Listing,
    now: float,
) -> str:
    """`dataset` is the one that the filters were understood to name. `shown` must hold no name. Gives the id."""
    times = {name: value for name, value in wanted.given().items() if name in TIMES}
    preview = StoredPreview(secrets.token_hex(16), _asked(action, wanted), digest(dataset), shown | {"times": times})
    previews.save(database, preview, listing.pages, now)
    return preview.id


def sent_with(wanted: Filters) -> str | None:
    return wanted.preview if isinstance(wanted, Confirmable) else None


def find(database: Database, action: Action, wanted: Filters, preview_id: str) -> StoredPreview:
    with database.read() as connection:
        preview = _required(previews.get(connection, preview_id))
    if preview.asked != _asked(action, wanted):
        remedy = "Send the filters of its dry run unchanged, or preview again."
        raise InvalidRequest("it was made for another action or other filters.", remedy, "preview")
    return preview


def subject_of(preview: StoredPreview, wanted: Filters, dataset: str | None = None) -> dict[str, Any]:
    """The filters as the preview understood them."""
    if preview.understood != digest(dataset):
        raise NotPossible("it no longer names the dataset that the preview showed.", "Preview again.", "dataset")
    return {**wanted.given(), **preview.shown["times"], **({"dataset": dataset} if dataset else {})}


def confirm(
    database: Database,
    action: Action,
    preview: StoredPreview,
    plan: Callable[[], OperationPlan],
    actor: str,
    now: float,
) -> Operation:
    """Starts the preview's operation, or gives the one that it has started already."""
    if preview.operation_id:
        return show_operation(database, preview.operation_id)
    planned = plan()
    with database.write() as connection:
        earlier = _required(previews.get(connection, preview.id, lock=True)).operation_id
        if not earlier:
            subject, matched, covered, position = planned
            operation_id = operations.record(
                connection, action, actor, subject, matched, now, position, covered=covered, preview_id=preview.id
            )
            previews.confirm(connection, preview.id, operation_id)
    return show_operation(database, earlier) if earlier else started(database, operation_id)


def start_unlisted(database: Database, action: Action, plan: OperationPlan, actor: str, now: float) -> Operation:
    """For a request without a preview that matches too much to list. It covers what the bridge had by `now`."""
    with database.write() as connection:
        operation_id = operations.record(
            connection, action, actor, plan.subject, plan.matched, now, plan.position, covered=plan.covered
        )
    return started(database, operation_id)


def _required(preview: StoredPreview | None) -> StoredPreview:
    if preview is None:
        raise NotPossible("it is unknown or has expired, so nothing was changed.", "Preview again.", "preview")
    return preview


def _asked(action: Action, wanted: Filters) -> str:
    filters = wanted.given() | (wanted._typed_times if isinstance(wanted, Confirmable) else {})
    return digest(action.value, sorted((name, _in_order(value)) for name, value in filters.items()))


def _in_order(value: object) -> object:
    return sorted(set(value)) if isinstance(value, list) else value
