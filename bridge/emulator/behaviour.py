"""What the emulator does where Google's documents leave more than one reading."""

from dataclasses import dataclass

from bridge.emulator import options
from bridge.errors import BridgeError

RETENTION_SECONDS = 30 * 86_400
CHOICES = {
    "request_ids": ("remembered", "ignored"),
    "existing_names": ("refused", "renamed"),
    "missing_parents": ("not_found", "denied"),
    "old_events": ("found", "hidden", "refused"),
    "unmapped_namespaces": ("refused", "custom"),
    "names": ("exact", "lower_case"),
    "deleted_links": ("gone", "searchable"),
    "missing_entries": ("denied", "not_found"),
}


@dataclass(frozen=True)
class Behaviour:
    request_ids: str = "remembered"
    existing_names: str = "refused"
    missing_parents: str = "not_found"
    old_events: str = "found"
    unmapped_namespaces: str = "refused"
    names: str = "exact"
    deleted_links: str = "gone"
    missing_entries: str = "denied"
    search_delay_seconds: float = 0

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise BridgeError(f"{name} must be one of: {', '.join(choices)}.")
        options.check_number("search_delay_seconds", self.search_delay_seconds, options.MAX_SECONDS)
