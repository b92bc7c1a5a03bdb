"""Which of a run's links a retraction means."""

from functools import cache
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from bridge.operations.retract.today import Today, today_of
from bridge.plan.amendments import Judge, LinkDecision
from bridge.plan.memory import LinksWrite
from bridge.plan.writes import is_left_to_google
from bridge.store.queue.filters import Moment, Words
from bridge.store.queue.remembered import RememberedRun, RunScope
from bridge.translate.lineage import Link
from bridge.translate.rules import Rules


class Selection(BaseModel):
    """Every field that is given has to hold."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    job: Words | None = Field(None, description="The job's whole name")
    namespace: Words | None = Field(None, description="The job's whole namespace")
    dataset: Words | None = Field(None, description="At either end: a FQN, an OpenLineage name or a unique short name")
    destination: Words | None = Field(None, description="project/location")
    since: Moment | None = Field(None, description="Drawn for events received at or after this time, or age (12h, 7d)")
    until: Moment | None = Field(None, description="Drawn for events received before this time")
    stale: StrictBool = Field(
        False, description="Only what today's rules and routes would not draw. It comes back if they do"
    )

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
    by_the_rules = cache(lambda: stale_judge(today_of(run, rules)))

    def judge(write: LinksWrite, link: Link) -> LinkDecision:
        if not since <= write.planned_at < until or wanted.dataset not in (None, link.source, link.target):
            return LinkDecision.KEEP
        return by_the_rules()(write, link) if wanted.stale else LinkDecision.RETRACT

    return judge


def stale_judge(today: Today | None) -> Judge:
    if today is None:
        return lambda _write, _link: LinkDecision.KEEP
    decisions = {
        link.identity: LinkDecision.LEAVE_TO_GOOGLE
        if today.lineage and is_left_to_google(today.lineage, link)
        else LinkDecision.KEEP
        for link in today.links
    }
    return lambda _write, link: decisions.get(link.identity, LinkDecision.WITHDRAW)
