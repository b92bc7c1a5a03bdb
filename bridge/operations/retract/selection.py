"""Which of a run's links a retraction means."""

from functools import cache
from typing import Self

import structlog
from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from bridge.plan.amendments import Judge, LinkDecision
from bridge.plan.memory import LinksWrite
from bridge.plan.writes import LinkTiming, is_left_to_google, link_timing
from bridge.store.queue.filters import Moment, Words
from bridge.store.queue.remembered import RememberedRun, RunScope
from bridge.translate.filters import job_dropped_reason
from bridge.translate.lineage import Link, LinkIdentity
from bridge.translate.rules import Rules
from bridge.translate.translation import translate

log = structlog.get_logger(__name__)


class Selection(BaseModel):
    """Every field that is given has to hold."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    job: Words | None = Field(None, description="The job's whole name")
    namespace: Words | None = Field(None, description="The job's whole namespace")
    dataset: Words | None = Field(None, description="At either end: a FQN, an OpenLineage name or a unique short name")
    destination: Words | None = Field(None, description="project/location")
    since: Moment | None = Field(None, description="Drawn for events received at or after this time, or age (12h, 7d)")
    until: Moment | None = Field(None, description="Drawn for events received before this time")
    stale: StrictBool = Field(False, description="Only links that today's rules would not draw")

    @model_validator(mode="after")
    def _narrows(self) -> Self:
        if not self.given():
            raise ValueError('give at least one filter, such as {"job": "NAME"} or {"stale": true}')
        return self

    def given(self) -> dict[str, object]:
        return self.model_dump(mode="json", exclude_defaults=True, include=set(Selection.model_fields))

    @property
    def is_by_name_alone(self) -> bool:
        """Only such a filter can be applied to the ledger's history, whose runs are long forgotten."""
        return not (self.stale or self.since or self.until)

    def scope(self, destination: str) -> RunScope:
        return RunScope(destination, self.namespace, self.job, self.since.timestamp() if self.since else None)


def judge_of(wanted: Selection, run: RememberedRun, rules: Rules, asked_at: float) -> Judge:
    """Links drawn for events that came after the operator asked are not among those that were meant."""
    since = wanted.since.timestamp() if wanted.since else 0
    until = min(wanted.until.timestamp(), asked_at) if wanted.until else asked_at
    decisions = cache(lambda: _decisions_today(run, rules))

    def judge(write: LinksWrite, link: Link) -> LinkDecision:
        if not since <= write.planned_at < until or wanted.dataset not in (None, link.source, link.target):
            return LinkDecision.KEEP
        if not wanted.stale:
            return LinkDecision.RETRACT
        today = decisions()
        return LinkDecision.KEEP if today is None else today.get(link.identity, LinkDecision.RETRACT)

    return judge


def _decisions_today(run: RememberedRun, rules: Rules) -> dict[LinkIdentity, LinkDecision] | None:
    """The links that the run would draw today. None if that cannot be known, and then nothing of it is stale."""
    if job_dropped_reason(run.job_namespace, run.job_name, rules):
        return {}
    if run.is_dbt_noise and rules.skip_dbt_statements_and_tests:
        return {}
    if (folded := run.folded()) is None or run.memory().has_lost_events:
        return None
    try:
        lineage = translate(folded, rules)
    except Exception:  # noqa: BLE001 - one run's fault must not stop the others
        log.warning("a run cannot be translated, so none of its links is stale", job=run.job_name[:200])
        return None
    if link_timing(lineage, rules) is LinkTiming.NEVER:
        return {}
    return {
        link.identity: LinkDecision.LEAVE_TO_GOOGLE if is_left_to_google(lineage, link) else LinkDecision.KEEP
        for link in (*lineage.table_links, *lineage.column_links)
    }
