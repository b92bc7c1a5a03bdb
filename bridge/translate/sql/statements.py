"""Questions that a job's SQL can settle by its words alone. Wherever it is unclear, it settles nothing."""

import re
from collections.abc import Mapping

from bridge.translate.details import CUT

_WORD = re.compile(r"[\w$#]+")
_QUOTES = str.maketrans("", "", '"`[]')
_COMMON_TABLE = re.compile(r"(?:\bwith\s+(?:recursive\s+)?|\)\s*,\s*)(\w+)\s+as\s*\(")
_QUALIFIED = re.compile(r"\.(\w+)")
_DOTTED = re.compile(r"(?<![\w.:-])[\w-]++(?:[.:][\w-]++)++")
_READ = re.compile(r"\b(?:from|join)\s+(\w+)")


def common_table_names(sql: str) -> set[str]:
    """The names of WITH clauses, in lower case, unless the query may also mean a real table by them.

    SQL parsers report nested ones as source tables: https://github.com/OpenLineage/OpenLineage/issues/3374
    """
    if sql.endswith(CUT):
        return set()
    sql = sql.lower().translate(_QUOTES)
    clauses = list(_COMMON_TABLE.finditer(sql))
    if not clauses:
        return set()
    first_read = {match[1]: match.start() for match in reversed(list(_READ.finditer(sql)))}
    names = set()
    for clause, following in zip(clauses, [*clauses[1:], None], strict=True):
        # In `with orders as (select * from orders)` the first one read is the real table.
        end = following.start() if following else _closing(sql, clause.end())
        if first_read.get(clause[1], end) >= end:
            names.add(clause[1])
    return names - set(_QUALIFIED.findall(sql))


def projects_of_tables(sql: str) -> dict[tuple[str, ...], str]:
    """For each (dataset, table) that BigQuery SQL always writes with the same project, that project."""
    projects: dict[tuple[str, ...], set[str]] = {}
    for name in _DOTTED.findall(sql.replace("`", "")):
        *project, dataset, table = name.replace(":", ".").split(".")
        projects.setdefault((dataset, table), set()).add(project[0] if len(project) == 1 else "")
    return {table: min(found) for table, found in projects.items() if len(found) == 1 and "" not in found}


def sources_by_statement(sql: str, inputs: Mapping[str, str], outputs: Mapping[str, str]) -> dict[str, set[str]] | None:
    """For each output, the inputs that share a statement with it. Both map an FQN to its table's own name.

    None unless every dataset is accounted for, and every statement that reads has exactly one output.
    """
    readers = {table.lower(): fqn for fqn, table in inputs.items()}
    writers = {table.lower(): fqn for fqn, table in outputs.items()}
    if sql.endswith(CUT) or len(readers | writers) < len(inputs) + len(outputs):
        return None
    sources: dict[str, set[str]] = {}
    for statement in sql.lower().split(";"):
        words = set(_WORD.findall(statement))
        read = {readers[word] for word in words if word in readers}
        written = [writers[word] for word in words if word in writers]
        if read and len(written) != 1:
            return None
        if read:
            sources.setdefault(written[0], set()).update(read)
    complete = len(sources) == len(outputs) and len(set().union(*sources.values())) == len(inputs)
    return sources if complete else None


def _closing(sql: str, start: int) -> int:
    depth = 1
    for index in range(start, len(sql)):
        depth += {"(": 1, ")": -1}.get(sql[index], 0)
        if not depth:
            return index
    return len(sql)
