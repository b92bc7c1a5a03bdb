"""DuckDB says which outputs move with which inputs. `python -m benchmarks sql` runs many more jobs."""

import pytest

from benchmarks.sql_oracle import NAMESPACES, drawn_by_bridge, jobs


@pytest.fixture(scope="module")
def cases():
    return list(jobs(range(12)))


@pytest.mark.parametrize("dialect", NAMESPACES)
def test_generated_jobs_get_their_true_links_and_without_schemas_only_fewer(cases, dialect):
    for job, true in cases:
        assert true
        assert drawn_by_bridge(dialect, job, with_schemas=True) == true, job.statements
        assert drawn_by_bridge(dialect, job, with_schemas=False) <= true, job.statements
