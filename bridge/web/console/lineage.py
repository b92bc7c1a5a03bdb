"""The console's pages about datasets and their lineage."""

import time
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Literal
from urllib.parse import urlencode

from flask import Blueprint, g, redirect, render_template, request
from pydantic import BaseModel, PositiveInt, StringConstraints
from werkzeug import Response

from bridge.errors import NoSuchThing
from bridge.events.times import moment
from bridge.graph import changes, datasets, impact
from bridge.graph.changes import ChangesQuery
from bridge.graph.datasets import DatasetQuery, OneDatasetQuery
from bridge.graph.impact import ImpactQuery
from bridge.graph.lag import read_lag
from bridge.graph.link import LinkDetail, LinkQuery, show_link
from bridge.graph.neighbourhood import neighbourhood
from bridge.graph.origins import origins
from bridge.graph.questions import Depth
from bridge.graph.reach import ReachQuery
from bridge.health.why.answer import WhyQuery, why
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import Node
from bridge.store.queue.filters import Moment, Words
from bridge.translate.pages import page_of
from bridge.web.api.graph import not_recorded
from bridge.web.auth.access import Role, open_to
from bridge.web.console.forms import form_values, shows_mistakes
from bridge.web.console.lineage_picture import draw, place_of, short_name
from bridge.web.endpoints import validated
from bridge.web.problems import Refusal
from bridge.web.services import services
from bridge.wording import duration

lineage_pages = Blueprint("lineage", __name__)
lineage_pages.register_error_handler(NoSuchThing, not_recorded)

# On each side of the dataset.
MAX_LINKS = {"graph": 150, "list": 1000}
# For the sources and the impact, of which the page lists the nearest.
MAX_LINKS_FOLLOWED = 2000
# Of each table of the page. The templates call it SHOWN.
ROWS_SHOWN = 100
DEPTHS = (1, 2, 3, 5, 10, 100)

Slug = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")]


class View(BaseModel, extra="forbid"):
    view: Literal["graph", "list"] = "graph"
    depth: Depth = 5
    column: Words | None = None
    # Text that the columns on offer have in their names.
    find: Words | None = None
    at: Moment | None = None
    # Whether past links are drawn too.
    past: bool = False
    # The ends of the link that is open.
    source: Slug | None = None
    target: Slug | None = None


class TagPage(ImpactQuery):
    page: PositiveInt = 1


def slug(fqn: str) -> str:
    """A name can be longer than a URL, and proxies rewrite the slashes in it."""
    return dataset_id(fqn).to_bytes(8, signed=True).hex()


def dataset_url(fqn: str, values: Mapping[str, object] | None = None, **changes: object) -> str:
    return _url(f"/datasets/{slug(fqn)}", {**(values or {}), **changes})


@lineage_pages.app_context_processor
def _for_templates() -> dict[str, object]:
    functions = (dataset_url, slug, short_name, place_of, moment, duration)
    return {function.__name__: function for function in functions} | {"url": _url, "jobs_only": datasets.JOBS_ONLY}


@lineage_pages.before_request
def note_lag() -> None:
    g.lag = read_lag(services().database, time.time())


@lineage_pages.get("/datasets")
@open_to(Role.VIEWER)
@shows_mistakes
def list_datasets() -> str:
    values, database = form_values(), services().database
    query = validated(DatasetQuery, values)
    page = datasets.list_datasets(database, query, services().clock())
    is_a_miss = query.search and not page.datasets and not query.cursor
    return render_template(
        "lineage/datasets.html",
        page=page,
        query=query,
        values=values,
        choices=datasets.filter_choices(database),
        suggestions=datasets.suggestions(database, services().settings.rules, query.search or "") if is_a_miss else [],
        dashboard=datasets.find_dashboard(database, query.search) if query.search else None,
    )


@lineage_pages.get("/datasets/named")
@open_to(Role.VIEWER)
def find_dataset() -> Response:
    """For links from elsewhere, which have only a name."""
    name = request.args.get("name", "")
    meant = datasets.suggestions(services().database, services().settings.rules, name, near_misses=False)
    return redirect(dataset_url(meant[0]) if len(meant) == 1 else _url("/datasets", {"search": name}), 303)


@lineage_pages.get("/datasets/dashboard")
@open_to(Role.VIEWER)
def show_dashboard() -> str:
    name = f"exposure:{request.args.get('name', '')}"
    reach = validated(ReachQuery, {"name": name, "max_results": MAX_LINKS_FOLLOWED})
    found = origins(services().database, services().settings.rules, reach, services().clock(), listed=ROWS_SHOWN + 1)
    return render_template("lineage/dashboard.html", origins=found)


@lineage_pages.get("/datasets/changes")
@open_to(Role.VIEWER)
@shows_mistakes
def list_changes() -> str:
    values = {"since": "7d", **form_values()}
    query = validated(ChangesQuery, values)
    found = changes.changes(services().database, services().settings.rules, query)
    return render_template("lineage/changes.html", changes=found, query=query, values=values)


@lineage_pages.get("/datasets/tagged")
@open_to(Role.VIEWER)
@shows_mistakes
def follow_tag() -> str:
    values = form_values()
    found, miss = None, None
    query = validated(TagPage, values).whole()
    try:
        if query.tag:
            found = impact.impact(services().database, services().settings.rules, query, services().clock())
    except NoSuchThing as error:
        miss = error.remedy
    return render_template(
        "lineage/tag.html", impact=found, miss=miss, page=query.page, values={**values, "page": None}
    )


@lineage_pages.get("/datasets/why")
@open_to(Role.VIEWER)
@shows_mistakes
def explain_dataset() -> str:
    answer = None
    if values := form_values():
        answer = why(services().database, services().settings, validated(WhyQuery, values), services().clock())
    return render_template("lineage/why.html", name=values.get("name"), answer=answer)


@lineage_pages.get("/datasets/<dataset>")
@open_to(Role.VIEWER)
@shows_mistakes
def show_dataset(dataset: str) -> str:
    database, settings = services().database, services().settings
    values = form_values()
    view, at = validated(View, values), values.get("at")
    centre = Node(_name(dataset), view.column or "")
    asked = {"name": str(centre), "max_results": MAX_LINKS_FOLLOWED, "at": at}
    reach = validated(ReachQuery, asked)
    now = services().clock()
    is_list, limit = view.view == "list", MAX_LINKS[view.view]
    around = neighbourhood(
        database, settings.rules, centre, view.depth, limit, now, reach.period, past=view.past, links_only=is_list
    )
    wanted = validated(OneDatasetQuery, {"name": centre.fqn, "at": at})
    detail = datasets.show_dataset(database, settings.rules, wanted, now, look_upstream=False)
    used_in = {job.destination for job in (*detail.written_by, *detail.read_by, *detail.past_readers)}
    has_entries = any(
        settings.options(known).catalog_entries for known in settings.destinations if str(known) in used_in
    )
    return render_template(
        "lineage/dataset.html",
        dataset=detail,
        centre=centre,
        view=view,
        kept=view.model_dump(include={"view", "depth", "column", "past"}, exclude_defaults=True) | {"at": at},
        depths=sorted({*DEPTHS, view.depth}),
        matching_columns=[column for column in detail.columns if (view.find or "").casefold() in column.casefold()],
        around=around,
        picture=None if is_list else draw(around),
        link=_link(view, at),
        impact=impact.impact(database, settings.rules, validated(ImpactQuery, asked), now, in_full=ROWS_SHOWN),
        origins=origins(database, settings.rules, reach, now, listed=ROWS_SHOWN + 1),
        dataplex_page=page_of(centre.fqn, catalog_entries=has_entries),
    )


def _name(text: str) -> str:
    try:
        id_ = int.from_bytes(bytes.fromhex(text), signed=True) if len(text) == 16 else None
    except ValueError:
        id_ = None
    if id_ is None:
        raise Refusal(404, "This is not a dataset's address. Find the dataset in the list.")
    return datasets.name_of(services().database, id_)


def _link(view: View, at: object) -> LinkDetail | None:
    if not (view.source and view.target):
        return None
    ends = {"source": _name(view.source), "target": _name(view.target)}
    show = partial(show_link, services().database, services().settings.rules, now=services().clock())
    try:
        return show(validated(LinkQuery, ends | {"at": at}))
    except NoSuchThing:
        # It did not hold at the page's time, but it can be opened there as a past link.
        return show(validated(LinkQuery, ends))


def _url(path: str, values: Mapping[str, object]) -> str:
    given = {name: value for name, value in values.items() if value}
    return f"{path}?{urlencode(given)}" if given else path
