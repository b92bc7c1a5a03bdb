"""Counts and durations as people read them, the same in the terminal and in the console."""

from collections.abc import Mapping

LEFT_ALONE = "What was left alone changed or went after the preview. Preview again to see what matches now."
_UNITS = ((86_400, "d"), (3600, "h"), (60, "min"))


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def and_more(total: int, listed: int) -> str:
    """Returns the end of a list that shows only its first items. Empty if it shows them all."""
    return f" and {total - listed:,} more" if total > listed else ""


def duration(seconds: float) -> str:
    """In the largest unit of which there are at least two."""
    for size, unit in _UNITS:
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def run_time(seconds: float) -> str:
    """As `duration`, but a quick run's is not rounded away."""
    return f"{seconds:.1f} s" if seconds < 10 else duration(seconds)


def effect_in_words(action: str, effect: Mapping[str, int]) -> str:
    """What an operation has done, such as "3 delivered, 2 failed again". Empty if nothing."""
    words = {
        "delivered": "delivered",
        "removed": "removed",
        "failed": "failed again" if action == "replay" else "failed",
        "skipped": "skipped",
        "waiting": "still waiting",
        "left_alone": "left alone",
    }
    return ", ".join(f"{effect[name]:,} {text}" for name, text in words.items() if effect.get(name))
