"""Resource names. Whatever the request says, stored and returned names hold the project's number."""

import hashlib
import re
from enum import Enum
from functools import cached_property, lru_cache

from bridge.emulator.protocol import BadRequest, require

_ID = r"[a-zA-Z0-9_:.-]{1,200}"
# The list of locations grows, so only the shape is checked.
_LOCATION_ID = re.compile(r"us|eu|asia|[a-z]+(?:-[a-z0-9]+){1,4}")
_SCOPE = re.compile(r"projects/([a-z0-9][a-z0-9.:-]{0,99})/locations/([^/]{1,63})")


class ResourceKind(Enum):
    """A kind of resource, by the collections that lead to it from a location."""

    LOCATION = ()
    PROCESS = ("processes",)
    RUN = ("processes", "runs")
    EVENT = ("processes", "runs", "lineageEvents")
    LINK = ("links",)
    OPERATION = ("operations",)
    ENTRY_GROUP = ("entryGroups",)
    ENTRY = ("entryGroups", "entries")

    def __init__(self, *collections: str) -> None:
        self.collections = collections
        self.pattern = re.compile(_SCOPE.pattern + "".join(f"/{collection}/{_ID}" for collection in collections))

    @cached_property
    def parent(self) -> "ResourceKind":
        return next(kind for kind in ResourceKind if kind.collections == self.collections[:-1])

    def child_of(self, parent: str, resource_id: str) -> str:
        return f"{parent}/{self.collections[-1]}/{resource_id}"


@lru_cache(maxsize=1024)
def project_number(project: str) -> str:
    """Twelve digits that stand for the project from one start of the emulator to the next."""
    if project.isdigit():
        return project
    return str(10**11 + int(digest(project), 16) % (9 * 10**11))


def digest(*parts: str) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def check_location(location: str, field: str) -> None:
    require(_LOCATION_ID.fullmatch(location), f"{field}: {location[:63]!r} is not a location such as us or us-east1")


def canonical(name: str, kind: ResourceKind, field: str) -> str:
    match = kind.pattern.fullmatch(name)
    if not match:
        form = "projects/PROJECT/locations/LOCATION" + "".join(f"/{collection}/ID" for collection in kind.collections)
        rule = ", where an ID is at most 200 characters of a-z A-Z 0-9 _ - : ." if kind.collections else ""
        raise BadRequest(f"{field} must have the form {form}{rule}")
    check_location(match[2], field)
    return f"projects/{project_number(match[1])}{name[match.end(1) :]}"


def scope_of(name: str) -> str:
    """The project and location that a name starts with, or nothing if it is malformed."""
    match = _SCOPE.match(name)
    return f"projects/{project_number(match[1])}/locations/{match[2]}" if match else ""


def location_of(name: str) -> str:
    return name.split("/", 4)[3]


def parent_of(name: str) -> str:
    return name.rsplit("/", 2)[0]
