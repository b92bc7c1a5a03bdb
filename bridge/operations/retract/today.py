"""What a remembered run would draw under a set of rules."""

from typing import NamedTuple

import structlog

from bridge.plan.memory import Progress, RunMemory
from bridge.plan.writes import LinkTiming, link_timing, without_retracted
from bridge.store.database import StoreUnavailable
from bridge.store.knowledge import FactBook
from bridge.store.queue.remembered import RememberedRun
from bridge.translate.filters import job_dropped_reason
from bridge.translate.fold import FoldedRun
from bridge.translate.knowledge import Knowledge
from bridge.translate.lineage import Lineage, Link
from bridge.translate.rules import Rules
from bridge.translate.translation import translate

log = structlog.get_logger(__name__)


class Today(NamedTuple):
    # None if the run is left out, or has moved to another destination.
    lineage: Lineage | None = None
    timing: LinkTiming = LinkTiming.NEVER

    @property
    def links(self) -> tuple[Link, ...]:
        if self.lineage is None or self.timing is LinkTiming.NEVER:
            return ()
        return *self.lineage.table_links, *self.lineage.column_links

    @property
    def datasets(self) -> set[str]:
        if self.lineage is None or self.timing is LinkTiming.NEVER:
            return set()
        return {*self.lineage.inputs, *self.lineage.outputs, *(end for link in self.links for end in link.ends)}

    def undrawn(self, memory: RunMemory) -> list[Link]:
        """The links that a replay would add."""
        if self.timing is LinkTiming.HOLD and not (memory.lineage_events or memory.withdrawn):
            return []
        writes = (
            write for write in memory.lineage_events if write.of_columns or write.progress is not Progress.REFUSED
        )
        drawn = {link.identity for write in writes for link in write.links}
        return [link for link in self.links if link.identity not in drawn]


def today_of(run: RememberedRun, rules: Rules, book: FactBook | None = None) -> Today | None:
    """None if that cannot be known, and then nothing of the run is stale.

    With a `book`, it asks about the names that new rules give, as a replay would.
    """
    memory = run.memory()
    if memory.has_moved or job_dropped_reason(run.job_namespace, run.job_name, rules):
        return Today()
    if run.is_dbt_noise and rules.skip_dbt_statements_and_tests:
        return Today()
    if (folded := run.folded()) is None or memory.has_lost_events:
        return None
    return translated(folded, memory, rules, book)


def translated(folded: FoldedRun, memory: RunMemory, rules: Rules, book: FactBook | None) -> Today | None:
    knowledge = Knowledge(folded.answers, book.recall) if book else None
    try:
        lineage = without_retracted(translate(folded, rules, knowledge), memory)
    except StoreUnavailable:
        raise
    except Exception:  # noqa: BLE001 - one run's fault must not stop the others
        log.warning("a run cannot be translated, so none of its links is stale", job=folded.job_name[:200])
        return None
    return Today(lineage, link_timing(lineage, rules))
