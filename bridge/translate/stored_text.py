"""Scrubs stored SQL and errors again, since an earlier release kept more of them. A second time changes nothing."""

from bridge.events.event import Payload
from bridge.events.scrub.dialects import Dialects, Syntax, strings_and_comments
from bridge.events.scrub.scrubber import sql_dialects, with_error
from bridge.events.scrub.sql import MASKS, scrub_sql
from bridge.translate.details import CUT

# The number of today's rules for scrubbing. A stored event or run with a lower one, or none, is scrubbed again.
SCRUBBING = 2


def scrub_stored_event(payload: Payload) -> Payload:
    """A stored event of a job, with its SQL and its error as this release would have stored them."""
    job, run = payload["job"], payload.get("run", {})
    facets, run_facets = job.get("facets", {}), run.get("facets", {})
    datasets = [*payload.get("inputs", ()), *payload.get("outputs", ())]
    if "query" in (sql := facets.get("sql", {})) and "literals" not in sql:
        query = scrub_stored_sql(sql["query"], sql_dialects(sql, run_facets, facets, datasets))
        job = job | {"facets": facets | {"sql": sql | {"query": query}}}
    if "errorMessage" in run_facets:
        payload = payload | {"run": run | {"facets": with_error(run_facets, run_facets, job, datasets)}}
    return payload | {"job": job}


def scrub_stored_sql(sql: str, dialects: Dialects | None = None) -> str:
    """Stored SQL, scrubbed again. It may end in CUT, in the midst of a string. Empty if none of it can be kept."""
    if not sql.endswith(CUT):
        return _scrub_whole(sql, dialects) or ""
    # The last quote or comment may be open.
    start = sql.removesuffix(CUT)
    for end in (len(start), start.rfind("'"), start.rfind('"'), start.rfind("`"), start.rfind("/*")):
        if end > 0 and (scrubbed := _scrub_whole(start[:end], dialects)):
            return scrubbed + CUT
    return ""


def _scrub_whole(sql: str, dialects: Dialects | None) -> str | None:
    """A string that masking would change shows that it was stored as `full`."""
    # If the dialect is not known any more, double quotes that were left stand around names.
    guesses = (
        {Syntax.BACKTICKS},
        {Syntax.BRACKETS},
        {Syntax.BACKTICKS, Syntax.BACKSLASH_ESCAPES, Syntax.DOLLAR_QUOTES},
    )
    for guess in [dialects] if dialects else [frozenset({frozenset(syntax)}) for syntax in guesses]:
        if (masked := scrub_sql(sql, guess)) == sql:
            return sql
        if (spans := strings_and_comments(sql, guess)) is not None:
            is_full = any(sql[start:end] not in MASKS for start, end, _ in spans)
            return scrub_sql(sql, guess, "full") if is_full else masked
    return None
