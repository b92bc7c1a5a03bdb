"""The probes. Each tries one assumption, and raises CallFailed if a call keeps it from finding out."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from bridge.dataplex.answers import Answer, Meaning, judge
from bridge.dataplex.catalog_api import LABEL, LABEL_VALUE, may_be_missing
from bridge.dataplex.catalog_client import INSTALL, has_catalog_client
from bridge.dataplex.selftest_calls import CallFailed
from bridge.health.selftest import delivery
from bridge.health.selftest.experiment import PREFIX, Experiment, ignoring, recording
from bridge.health.selftest.observations import (
    REPORT_IT,
    WAIT_LONGER,
    Observation,
    assumed,
    differs,
    refusal_of,
    unknown,
)
from bridge.translate.ids import new_request_id
from bridge.translate.lineage import Column, DatasetDescription, Link
from bridge.wording import duration

OLD_DAYS = 45
# A namespace, a name, and the name that the bridge gives them. {} is the selftest's mark.
SPELLINGS = (
    ("postgres://{}.invalid:5432", "shop.public.Orders", "postgresql:`{}.invalid:5432`.shop.public.Orders"),
    ("mysql://{}.invalid:3306", "shop.orders", "mysql:`{}.invalid:3306`.shop.orders"),
    ("gs://{}", "Raw/orders.v2", "gcs:{}.`Raw/orders.v2`"),
    ("kafka://{}.invalid:9092", "shop.orders", "kafka:`{}.invalid:9092`.`shop.orders`"),
    ("bigquery", PREFIX + ".shop.{}-Orders", "bigquery:" + PREFIX + ".shop.{}-Orders"),
)
KEEP_COLUMNS_BACK = (
    "Set BRIDGE_RULES__SEND_COLUMN_LINKS=false. The ledger keeps them, and they cost no quota or storage."
)
USE_A_REWRITE = "Compare a name from `dataplex-bridge translate` with the catalog's, and fix it in rules.rewrites."


def table_link(experiment: Experiment) -> Observation:
    run, link = experiment.new_run("table-link"), experiment.link("table")
    if loss := _loss(experiment, run, link, "The bridge cannot draw lineage here.", "Set BRIDGE_MODE=passthrough."):
        return loss
    seconds = experiment.seconds_until(partial(experiment.lineage.finds, link), experiment.wait_seconds)
    if seconds is None:
        return unknown(f"It was written and read back, but no search found it in {duration(experiment.wait_seconds)}.")
    return _found(seconds, "Lineage from the bridge arrives. The console can take up to a day longer to draw it.")


def column_link(experiment: Experiment) -> Observation:
    link = experiment.link("column")._replace(source_field=("id",), target_field=("order_id",))
    return _written_and_found(
        experiment,
        experiment.new_run("column-link"),
        link,
        if_so="The API gives them, and bills their storage. The console draws columns only for BigQuery and Google's "
        "own Spark, so unless you read them through the API, set BRIDGE_RULES__SEND_COLUMN_LINKS=false.",
        if_not="Column lineage will not be found in Dataplex. Table links are not affected.",
        remedy=KEEP_COLUMNS_BACK,
    )


def old_event_time(experiment: Experiment) -> Observation:
    if_not = "A backfill of events that are over 30 days old will not show in Dataplex."
    remedy = "Backfill only the last 30 days, or ask the bridge's ledger about older ones: `dataplex-bridge lineage`."
    at = experiment.now - timedelta(days=OLD_DAYS)
    run = experiment.new_run("old-event-time")
    if refusal := refusal_of(partial(experiment.lineage.write_run, run, at)):
        return differs(f"A run of {OLD_DAYS} days ago was refused.", if_not, remedy, answer=refusal)
    if_so = "A backfill of old events shows in Dataplex. For how long, this cannot tell."
    return _written_and_found(experiment, run, experiment.link("old"), if_so=if_so, if_not=if_not, remedy=remedy, at=at)


def repeated_request_id(experiment: Experiment) -> Observation:
    run, request_id = experiment.new_run("repeated-request-id"), new_request_id()
    write = partial(experiment.lineage.write_link, run, None, experiment.link("request"), experiment.now, request_id)
    write()
    with ignoring("ALREADY_EXISTS"):
        refusal_of(write)
    copies = len(experiment.lineage.links(run))
    if copies == 1:
        return assumed("Two calls with one request id made one lineage event.", "A retry adds nothing in either mode.")
    if not copies:
        return unknown("The lineage event was accepted, and is not listed.", REPORT_IT)
    return differs(
        f"Two calls with one request id made {copies} lineage events.",
        "In passthrough mode a retry can store an event's links twice. Translate mode relies on names instead.",
        "Use BRIDGE_MODE=translate.",
    )


def repeated_name(experiment: Experiment) -> Observation:
    run, link = experiment.new_run("repeated-name"), experiment.link("name")
    experiment.write(run, "twice", link)
    if refusal := refusal_of(partial(experiment.write, run, "twice", link)):
        meaning = "A retry of a write that did get through can fail its event, although the links are there."
        return differs("The repeat was refused, and not with ALREADY_EXISTS.", meaning, REPORT_IT, answer=refusal)
    copies = len(experiment.lineage.links(run))
    if copies == 1:
        return assumed("Two calls with one name made one lineage event.", "A retry, however late, repeats no link.")
    if not copies:
        return unknown("The lineage event was accepted, and is not listed.", REPORT_IT)
    meaning = "A retry can store a link twice, if Google has forgotten its request id. No link is lost."
    return differs(f"Two calls with one name made {copies} lineage events.", meaning, REPORT_IT)


def missing_parent(experiment: Experiment) -> Observation:
    run, link = experiment.new_run("missing-parent"), experiment.link("parent")
    # With a parent the same call works, so a denial below is no missing role.
    experiment.write(run, "present", link)
    try:
        experiment.write(f"{run}-absent", "orphan", link)
    except CallFailed as failure:
        answer = failure.answer
        if answer.code == "NOT_FOUND":
            meaning = "When Google has forgotten a run, the bridge notices and writes it again."
            return assumed("A lineage event in a missing run got NOT_FOUND.", meaning)
        if not answer.is_denied_by_iam and judge(answer) is not Meaning.REFUSED:
            raise
        return differs(
            "A lineage event in a missing run did not get NOT_FOUND.",
            "If a run is deleted or expires while it still sends events, they wait or fail with this error.",
            "When that happens, run `dataplex-bridge verify --repair`, which writes the run again.",
            answer=answer,
        )
    meaning = "Links can be stored without their run, and the bridge will not notice."
    return differs("A lineage event in a missing run was accepted.", meaning, "Run `dataplex-bridge verify` regularly.")


def unmapped_namespace(experiment: Experiment) -> Observation:
    namespace = f"duckdb://{experiment.mark}"
    reference = f"{namespace}/shop.orders"
    names: set[str] = set()

    def send(label: str, namespace: str, name: str) -> None:
        names.update(experiment.names_given(label, [{"namespace": namespace, "name": name}]))

    if refusal := refusal_of(partial(send, "as-custom", "custom", reference)):
        meaning = "In passthrough mode, events with a dataset that Google does not map will fail."
        return differs(
            "It was refused in the namespace custom too.", meaning, "Use BRIDGE_MODE=translate.", answer=refusal
        )
    if refusal_of(partial(send, "unmapped", namespace, "shop.orders")):
        meaning = "Passthrough mode sends such datasets as custom, so their events arrive."
        return assumed("An event with a duckdb:// dataset was refused, and accepted as custom.", meaning)
    return differs(
        f"An event with a duckdb:// dataset was accepted. Names given: {', '.join(sorted(names)) or 'none'}.",
        "No harm. Passthrough mode sends such datasets as custom, which is then not needed.",
    )


def name_spelling(experiment: Experiment) -> Observation:
    run, target = experiment.new_run("name-spelling"), experiment.link("spelling").target
    meaning = "Links of such datasets will be missing, or will not join the catalog's entries."
    for number, (_, _, fqn) in enumerate(SPELLINGS):
        link = Link(fqn.format(experiment.mark), target)
        if loss := _loss(experiment, run, link, meaning, USE_A_REWRITE, event_id=f"name-{number}"):
            return loss._replace(observed=f"{link.source}: {loss.observed}")
    observed = f"{len(SPELLINGS)} names with capitals, ports, dots and backticks were kept as written."
    return assumed(observed, "Dataplex shows the names that `dataplex-bridge translate` prints.")


def name_mapping(experiment: Experiment) -> Observation:
    rows = [[text.format(experiment.mark) for text in row] for row in SPELLINGS]
    given = experiment.names_given("mapping", [{"namespace": namespace, "name": name} for namespace, name, _ in rows])
    ours = {fqn for _, _, fqn in rows}
    if given == ours:
        observed = f"Google's own OpenLineage call gave {len(ours)} datasets the names that the bridge gives them."
        return assumed(observed, "For such datasets, the bridge's links join those that are sent to Google directly.")
    if not given:
        return unknown("Google's own OpenLineage call was accepted, and no link is listed.", REPORT_IT)
    return differs(
        f"Google wrote {', '.join(sorted(given - ours)) or 'nothing'} for {', '.join(sorted(ours - given))}.",
        "Such a dataset is two nodes if both the bridge and one of Google's services report it.",
        USE_A_REWRITE,
    )


def deletion(experiment: Experiment) -> Observation:
    run = experiment.new_run("deletion")
    link = experiment.link("deleted")
    wait = experiment.wait_seconds
    finds = partial(experiment.lineage.finds, link)
    experiment.write(run, "deleted", link)
    appeared = experiment.seconds_until(finds, wait)
    left = 0 if appeared is None else max(0, wait - appeared)
    if refusal := refusal_of(partial(experiment.lineage.delete_link, run, "deleted")):
        return differs("It was refused.", "`retract` and `erase` cannot remove links.", REPORT_IT, answer=refusal)
    seconds = experiment.seconds_until(lambda: not experiment.lineage.links(run) and not finds(), left)
    if appeared is None:
        return unknown(f"Its deletion was accepted, but no search had found it in the {duration(wait)} before.")
    if seconds is None and min(appeared, wait) > left:
        return unknown("The deleted link is still found, but it has had less time to go than it took to appear.")
    if seconds is None:
        return differs(
            f"The link was still listed or found {duration(left)} after its deletion.",
            "What `retract` and `erase` remove stays visible for at least that long.",
            WAIT_LONGER,
        )
    observed = f"The link had left lists and searches {duration(seconds)} after its deletion."
    return assumed(observed, "`retract` and `erase` take effect.", seconds=seconds)


def catalog_entry(experiment: Experiment) -> Observation:
    if not has_catalog_client():
        return unknown("google-cloud-dataplex is not installed.", f"{INSTALL}.")
    catalog = experiment.catalog
    entry_id = experiment.mark
    fqn = SPELLINGS[0][2].format(experiment.mark)
    wanted = DatasetDescription(fqn, "PostgreSQL", entry_id, "Safe to delete.", (Column("id", "int4", "The key"),))
    with recording(experiment.traces.groups, PREFIX), ignoring("ALREADY_EXISTS"):
        catalog.create_group()
    answers: list[Answer] = []

    def is_settled() -> bool:
        answers.clear()
        try:
            with recording(experiment.traces.entries, entry_id), ignoring("ALREADY_EXISTS"):
                catalog.create(entry_id, wanted)
        except CallFailed as failure:
            answers.append(failure.answer)
        return not any(map(may_be_missing, answers))

    experiment.seconds_until(is_settled, experiment.group_wait_seconds)
    remedy = "Leave BRIDGE_CATALOG_ENTRIES off, and report it with the output of `dataplex-bridge selftest --json`."
    if answers and judge(answers[0]) is not Meaning.REFUSED:
        raise CallFailed(answers[0])
    if answers:
        meaning = "Such datasets will have no page in Dataplex, or one without a schema."
        return differs("A postgresql: entry with a schema was refused.", meaning, remedy, answer=answers[0])
    name, labels = catalog.read(entry_id)
    if (name, labels.get(LABEL)) != (fqn, LABEL_VALUE):
        meaning = "The bridge's entries would not open their lineage, or could not be kept up to date."
        return differs("The entry came back with another name, or without its label.", meaning, remedy)
    meaning = "With BRIDGE_CATALOG_ENTRIES=true, datasets outside Google Cloud get a page."
    return assumed("A postgresql: entry with a schema was written and read back.", meaning)


def _loss(
    experiment: Experiment,
    run: str,
    link: Link,
    meaning: str,
    remedy: str,
    event_id: str = "subject",
    at: datetime | None = None,
) -> Observation | None:
    """Writes the link. None if it is read back."""
    if refusal := refusal_of(partial(experiment.write, run, event_id, link, at)):
        return differs("It was refused.", meaning, remedy, answer=refusal)
    if link.identity not in experiment.lineage.links(run):
        return differs("It was accepted, but is not there as written when read back.", meaning, remedy)
    return None


def _written_and_found(
    experiment: Experiment, run: str, link: Link, *, if_so: str, if_not: str, remedy: str, at: datetime | None = None
) -> Observation:
    """A search that finds nothing may only be slow. So a plain link, written later, shows how slow it is."""
    if loss := _loss(experiment, run, link, if_not, remedy, at=at):
        return loss
    began = time.monotonic()
    plain = Link(f"{link.source}/plain", f"{link.target}/plain")
    wait = experiment.wait_seconds
    experiment.write(run, "plain", plain)
    finds = experiment.lineage.finds
    is_prompt = experiment.seconds_until(lambda: finds(link) or finds(plain), wait / 2) is not None
    if experiment.seconds_until(partial(finds, link), began + wait - time.monotonic()) is not None:
        return _found(time.monotonic() - began, if_so)
    if not is_prompt:
        return unknown(f"It was written and read back, but searches are too slow to tell in {duration(wait)}.")
    observed = (
        f"It was read back, but no search found it in {duration(wait)}, though one found a plain link written later."
    )
    return differs(observed, if_not, remedy)


def _found(seconds: float, meaning: str) -> Observation:
    return assumed(
        f"It was written, read back, and found by search after {duration(seconds)}.", meaning, seconds=seconds
    )


class AssumptionProbe(NamedTuple):
    run: Callable[[Experiment], Observation]
    assumption: str

    @property
    def name(self) -> str:
        """Public: it is in the report."""
        return self.run.__name__


PROBES = (
    AssumptionProbe(table_link, "A table link is kept, and a search finds it."),
    AssumptionProbe(column_link, "A column link is kept, and a search finds it."),
    AssumptionProbe(repeated_request_id, "A repeated request id writes nothing."),
    AssumptionProbe(repeated_name, "A repeated name writes nothing."),
    AssumptionProbe(missing_parent, "A write below a missing run answers NOT_FOUND."),
    AssumptionProbe(old_event_time, f"A link dated {OLD_DAYS} days ago is kept, and a search finds it."),
    AssumptionProbe(
        unmapped_namespace, "Google's OpenLineage call refuses a namespace that it does not map, and takes custom."
    ),
    AssumptionProbe(name_spelling, "Names are kept as they are written."),
    AssumptionProbe(name_mapping, "Google names a dataset as the bridge does."),
    AssumptionProbe(deletion, "A deleted link leaves lists and searches."),
    AssumptionProbe(delivery.largest_attributes, "A process and a run are taken with the bridge's largest attributes."),
    AssumptionProbe(delivery.job_node, "A hundred links through a job's node are kept, and both searches find them."),
    AssumptionProbe(delivery.renewal, "A renewal's run and links are kept."),
    AssumptionProbe(delivery.outage_check, "An update of a missing process answers NOT_FOUND."),
    AssumptionProbe(catalog_entry, "The catalog takes an entry for a dataset outside Google Cloud."),
)
