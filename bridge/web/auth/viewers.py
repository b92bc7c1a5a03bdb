"""What a viewer may not read. Masking leaves a statement's numbers, and they can be as private as its strings."""

from typing import Any, TypeVar

from pydantic import BaseModel

from bridge.web.services import may_operate

Model = TypeVar("Model", bound=BaseModel)

# A backend that refuses an event may quote its SQL.
WITHHELD_FIELDS = ("sql", "backend_answer")
# In a process's attributes: the bridge's statement, and the one that Google's own services record.
SQL_ATTRIBUTES = ("sql", "query")


def for_caller(answer: Model) -> Model:
    """Returns the answer as the request's caller may read it."""
    return answer if may_operate() else _without_sql(answer)


def _without_sql(answer: Model) -> Model:
    """At any depth, the fields that may hold SQL become null, and a process's attributes lose their statement."""
    return answer.model_copy(update={name: _withheld(name, value) for name, value in answer})


def _withheld(name: str, value: Any) -> Any:
    if name in WITHHELD_FIELDS:
        return None
    if name == "attributes" and value:
        return {key: inner for key, inner in value.items() if key not in SQL_ATTRIBUTES}
    if isinstance(value, list):
        return [_withheld("", item) for item in value]
    return _without_sql(value) if isinstance(value, BaseModel) else value
