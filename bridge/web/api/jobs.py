"""The routes for jobs and their runs. A view's docstring is its summary in the OpenAPI document."""

from flask import Blueprint

from bridge.errors import NoSuchThing
from bridge.graph import jobs
from bridge.graph.jobs import JobDetail, JobName, JobPage, JobQuery
from bridge.operations import retire
from bridge.operations.retire import RetireAnswer, RetireRequest
from bridge.web.api.graph import not_recorded, with_lag
from bridge.web.auth.access import Role, open_to
from bridge.web.auth.viewers import for_caller
from bridge.web.endpoints import typed
from bridge.web.services import actor, services

jobs_api = Blueprint("jobs_api", __name__, url_prefix="/api/v1")
jobs_api.register_error_handler(NoSuchThing, not_recorded)


@jobs_api.get("/graph/jobs")
@open_to(Role.VIEWER)
@typed
def list_jobs(query: JobQuery) -> JobPage:
    """Jobs with their last runs: all, or the failed, overdue, dormant or retired ones."""
    return with_lag(jobs.list_jobs(services().database, query, services().clock()))


@jobs_api.get("/graph/job")
@open_to(Role.VIEWER)
@typed
def show_job(query: JobName) -> JobDetail:
    """One job, with its runs, reads, writes, parent and children, and what waits on it."""
    return for_caller(with_lag(jobs.show_job(services().database, query, services().clock())))


@jobs_api.post("/jobs/retire")
@typed
def retire_jobs(body: RetireRequest) -> RetireAnswer:
    """End the links of jobs that are gone, and keep their history. A job's next run undoes it."""
    if body.dry_run:
        return retire.preview(services().database, body, services().clock())
    return retire.start(services().database, body, actor(), services().clock())
