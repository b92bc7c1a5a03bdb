"""The console's pages about jobs and their runs, and its search."""

from flask import Blueprint, redirect, render_template, request
from werkzeug import Response

from bridge.errors import InvalidRequest, NoSuchThing
from bridge.graph import jobs
from bridge.graph.jobs import JobName, JobQuery
from bridge.graph.name_search import LookupQuery, look_up
from bridge.operations import retire
from bridge.operations.retire import RetireRequest
from bridge.web.auth.access import Role, open_to
from bridge.web.console.charts import run_chart
from bridge.web.console.forms import form_values, shows_mistakes
from bridge.web.console.lineage import note_lag
from bridge.web.endpoints import flattened, validated
from bridge.web.problems import status_of
from bridge.web.services import actor, services

job_pages = Blueprint("job_pages", __name__)
job_pages.before_request(note_lag)


@job_pages.get("/jobs")
@open_to(Role.VIEWER)
@shows_mistakes
def list_jobs() -> str:
    values = form_values()
    now = services().clock()
    page = jobs.list_jobs(services().database, validated(JobQuery, values), now)
    counts = jobs.count_jobs(services().database, now)
    return render_template("jobs/list.html", page=page, values=values, counts=counts)


@job_pages.get("/jobs/show")
@open_to(Role.VIEWER)
def show_job() -> tuple[str, int]:
    wanted = validated(JobName, flattened(request.args))
    try:
        job = jobs.show_job(services().database, wanted, services().clock())
    except (NoSuchThing, InvalidRequest) as problem:
        # A job whose events are pending, skipped or rejected has links to this page, and no run in the ledger.
        return render_template("jobs/unknown.html", wanted=wanted, problem=problem), status_of(problem)
    return render_template("jobs/job.html", job=job, chart=run_chart(job.runs)), 200


@job_pages.get("/jobs/retire")
def preview_retirement() -> str:
    wanted = validated(JobName, flattened(request.args))
    answer = retire.preview(services().database, RetireRequest(jobs=[wanted]), services().clock())
    return render_template("jobs/retire.html", wanted=wanted, answer=answer)


@job_pages.post("/jobs/retire")
def retire_job() -> Response:
    # The name stays in the address, since a form would change its line ends.
    wanted = validated(RetireRequest, {"jobs": [flattened(request.args)], "preview": request.form.get("preview", "")})
    operation = retire.start(services().database, wanted, actor(), services().clock()).operation
    return redirect(f"/operations/{operation.id}" if operation else "/jobs", 303)


@job_pages.get("/search")
@open_to(Role.VIEWER)
def search() -> str:
    values = form_values()
    found = look_up(services().database, validated(LookupQuery, values), services().clock()) if values else None
    return render_template("jobs/search.html", words=values.get("search"), found=found)
