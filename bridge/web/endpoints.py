"""Routes declared by their type hints: `query` and `body` are validated, and the returned model is the answer.

The OpenAPI document is made from the same hints, so the two cannot drift apart.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar, get_type_hints

from flask import Response, request
from pydantic import BaseModel, ValidationError
from werkzeug.datastructures import MultiDict

from bridge.events.decode import decode_text
from bridge.web.bodies import inflated, text_of
from bridge.web.problems import Refusal, invalid

Model = TypeVar("Model", bound=BaseModel)
View = TypeVar("View", bound=Callable[..., object])


def validated(model: type[Model], values: object) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise invalid(error, list(model.model_fields)) from None


def flattened(arguments: MultiDict[str, str]) -> Mapping[str, object]:
    return {name: values[0] if len(values) == 1 else values for name, values in arguments.lists()}


def answers_with(*media_types: str) -> Callable[[View], View]:
    """Tells the OpenAPI document what a view sends that returns a Response."""

    def mark(view: View) -> View:
        view.media_types = media_types  # type: ignore[attr-defined]
        return view

    return mark


def typed(view: Callable[..., BaseModel | Response]) -> Callable[..., Response]:
    hints = get_type_hints(view)

    @wraps(view)
    def handle(**arguments: Any) -> Response:
        if "query" in hints:
            arguments["query"] = validated(hints["query"], flattened(request.args))
        elif request.args:
            # Above all `?dry_run=true`: to ignore it would be to do the real thing.
            raise Refusal(400, "this route takes no query parameters. Filters go in the JSON body.", "query")
        if "body" in hints:
            body = inflated(request.get_data(), request.headers.get("Content-Encoding", ""))
            text = text_of(body, request.content_type or "")
            arguments["body"] = validated(hints["body"], decode_text(text) if text.strip() else {})
        answer = view(**arguments)
        if isinstance(answer, Response):
            return answer
        return Response(answer.model_dump_json(by_alias=True), content_type="application/json")

    return handle
