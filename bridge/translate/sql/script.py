"""Follows a script from statement to statement. What flows through its own temporary tables is linked end to end."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from sqlglot import exp

from bridge.translate.names.identifiers import Identifier
from bridge.translate.sql.changes import ChangeReader, combined
from bridge.translate.sql.limits import MAX_DEPTH, Deadline
from bridge.translate.sql.parsing import ParsedScript, ParsedStatement
from bridge.translate.sql.queries import QueryReader
from bridge.translate.sql.reading import (
    UNSEEN_TABLE,
    KnownTable,
    KnownTables,
    Reading,
    TableName,
    TableWrite,
    is_nameless,
    nameless,
)
from bridge.translate.sql.scopes import CommonTable, FromItem, Scope
from bridge.translate.sql.values import (
    CONSTANT,
    UNKNOWN,
    UNKNOWN_RELATION,
    Flow,
    Origin,
    Relation,
    Value,
    merged,
    side_by_side,
)

_SESSION_SCHEMAS = ("_session", "pg_temp", "global_temp")
_CHANGES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)


class ScriptReader:
    def __init__(self, parsed: ParsedScript, dialect: str, catalog: KnownTables, deadline: Deadline) -> None:
        self._parsed, self._dialect, self._catalog, self._deadline = parsed, dialect, catalog, deadline
        self._reading = Reading(
            runs_other_sql=parsed.runs_other_sql,
            changes_defaults=parsed.changes_defaults,
            defines_routine=parsed.script.defines_routine,
        )
        # Temporary tables by their names, and other tables that will not outlast the script by their keys.
        self._passing: dict[str, CommonTable] = {}
        # Tables that it has created or altered, so that the catalog no longer describes them.
        self._reshaped: dict[str, KnownTable] = {}
        self._variables = dict.fromkeys(parsed.script.variables, (UNKNOWN, frozenset[str]()))
        self._results: list[CommonTable] = []
        # The columns that T-SQL's INSERT skips, by table.
        self._generated: dict[str, set[str]] = {}
        self._position = 0
        # For each key, the last statement that drops the table or renames it.
        self._ends: dict[str, int] = defaultdict(int)

    def read(self) -> Reading:
        for position, (tree, _) in enumerate(self._parsed.statements):
            for name in _dropped(tree) + [old for old, _ in _renamed(tree)]:
                self._ends[self._in_catalog(name).key] = position
        for position, statement in enumerate(self._parsed.statements):
            self._position = position
            self._reading.words.update(statement.words)
            if not self._was_read(statement):
                self._give_up(statement)
        self._write_result()
        self._reading.gone -= self._reading.writes.keys()
        return self._reading

    def table(self, node: exp.Table) -> CommonTable:
        return self._content(_name(node))

    def known(self, node: exp.Table) -> KnownTable:
        """As an INSERT sees it."""
        name = _name(node)
        key, known = self._key(name), self._shape(name)
        if passing := self._passing.get(key):
            columns = tuple(column for column, _ in passing.relation.columns)
            known = KnownTable(key, columns, complete=not passing.relation.unlisted)
        return known._replace(columns=tuple(c for c in known.columns if c not in self._generated.get(key, ())))

    def note_aliases(self, names: list[str]) -> None:
        self._reading.aliases.update(map(str.lower, names))

    def variable(self, name: str) -> tuple[Value, frozenset[str]] | None:
        return self._variables.get(name)

    def _was_read(self, statement: ParsedStatement) -> bool:
        try:
            return statement.tree is not None and self._statement(statement.tree)
        except Exception:  # noqa: BLE001 - sqlglot accepts much that no database does, in trees of any shape
            return False

    def _give_up(self, statement: ParsedStatement) -> None:
        reading = self._reading
        reading.unread_words.update(part for word in statement.words for part in word.split("."))
        reading.problem = (
            f"a statement has over {MAX_DEPTH} brackets within each other"
            if self._parsed.too_deep
            else "a statement is in a form that the bridge does not know"
        )
        for key, passing in self._passing.items():
            self._deadline.step()
            if key.lstrip("?").rpartition(".")[2].lower() in reading.unread_words:
                self._passing[key] = _added(passing, UNKNOWN_RELATION, {UNSEEN_TABLE})

    def _statement(self, node: exp.Expr) -> bool:
        readers: tuple[tuple[tuple[type, ...], Callable[[Any], object]], ...] = (
            (_CHANGES, lambda change: self._change(change, Scope())),
            ((exp.MultitableInserts,), self._inserts),
            ((exp.Create, exp.Cache), self._create),
            ((exp.Query,), self._select),
            ((exp.Export,), lambda export: self._select(export.this)),
            ((exp.Copy,), self._copy),
            ((exp.Declare, exp.Set), self._assign_all),
            ((exp.Alter,), self._alter),
            ((exp.TruncateTable,), self._truncate),
            ((exp.Drop,), self._drop),
        )
        read = next((read for kinds, read in readers if isinstance(node, kinds)), None)
        if read:
            read(node)
        return read is not None

    def _queries(self) -> QueryReader:
        return QueryReader(self._dialect, self._deadline, self, self._change)

    def _query(self, node: exp.Expr, scope: Scope | None = None) -> CommonTable:
        queries = self._queries()
        return CommonTable(queries.query(node, scope or Scope()), frozenset(queries.tables))

    def _change(self, node: exp.Expr, outer: Scope) -> CommonTable:
        """Gives what the statement returns."""
        queries = self._queries()
        scope = queries.scope_of(node, outer) if not node.parent else outer
        if isinstance(node.this, exp.Directory):
            self._results.append(self._query(node.expression, scope))
            return self._results[-1]
        change = ChangeReader(queries, self, self._dialect).changes(node, scope)
        self._write(_name(change.target), change.rows, queries.tables)
        returning = node.args.get("returning")
        if returning and (into := returning.args.get("into")):
            self._give_up(ParsedStatement(None, tuple(f"{mark}{into.name.lower()}" for mark in ("", "#", "@"))))
        scope = Scope()
        scope.add(FromItem((change.target.alias_or_name.lower(),), change.returned, change.returned))
        returned = queries.expressions.select_list(returning.expressions, scope) if returning else Relation()
        return CommonTable(returned, frozenset(queries.tables))

    def _inserts(self, node: exp.MultitableInserts) -> None:
        """Snowflake's INSERT ALL, and Hive's FROM with several INSERTs."""
        for branch in node.expressions:
            insert = branch.this if isinstance(branch, exp.ConditionalInsert) else branch
            queries = self._queries()
            scope, source, body = queries.scope_of(node, Scope()), node.args["source"], insert.expression
            if isinstance(body, exp.Select):
                queries.add_source(source, scope)
                result = queries.select(body, scope)
            else:
                result = queries.query(source, scope)
                scope.add(FromItem(("",), result, result))
                result = queries.query(body, scope) if body else result
            change = ChangeReader(queries, self, self._dialect).insert(insert, result, scope)
            self._write(_name(change.target), change.rows, queries.tables)

    def _create(self, node: exp.Expr) -> None:
        target, definitions = node.this, []
        if isinstance(target, exp.Schema):
            target, definitions = target.this, target.expressions
        queries = self._queries()
        options = node.args.get("properties") or exp.Properties()
        partitions = options.find(exp.PartitionedByProperty)
        # Hive defines its partition columns apart from the others.
        definitions = [
            *definitions,
            *(partitions.find_all(exp.ColumnDef) if partitions and not node.expression else ()),
        ]
        names = [queries.expressions.name(d) for d in definitions if isinstance(d, exp.ColumnDef | exp.Identifier)]
        clone, like = node.args.get("clone"), node.this.find(exp.LikeProperty) or options.find(exp.LikeProperty)
        if body := node.expression or (clone and clone.this):
            made = self._query(body, queries.scope_of(node, Scope()))
            made = made._replace(relation=made.relation.renamed(names))
            # A materialized view gets its rows from the same query when it is refreshed.
            if (data := options.find(exp.WithDataProperty)) and data.args.get("no") and node.args["kind"] != "VIEW":
                made = _emptied(made)
        elif like:
            made = _emptied(self.table(like.this))
        else:
            is_external = options.find(exp.ExternalProperty, exp.LocationProperty) or not names
            made = CommonTable(Relation(tuple((name, CONSTANT) for name in names)), frozenset())
            made = _added(made, UNKNOWN_RELATION, {UNSEEN_TABLE}) if is_external else made
        is_temporary = isinstance(node, exp.Cache) or bool(options.find(exp.TemporaryProperty, exp.VolatileProperty))
        if body or not isinstance(node, exp.Cache):
            self._make(_name(target), made, is_temporary=is_temporary, may_exist=bool(node.args.get("exists")))
        self._note_positions(_name(target), definitions, is_reordered=bool(partitions))

    def _note_positions(self, name: TableName, definitions: list[exp.Expr], *, is_reordered: bool) -> None:
        key, write = self._key(name), self._reading.writes.get(self._key(name))
        if self._dialect == "tsql":
            generated = (exp.GeneratedAsIdentityColumnConstraint, exp.AutoIncrementColumnConstraint)
            self._generated[key] = {column.name for column in definitions if column.find(*generated)}
        elif is_reordered and self._dialect in ("spark", "databricks", "hive") and write and write.created:
            # Some table formats move the partition columns to the end.
            write.created = (write.created[0], False)
            self._reshaped[key] = KnownTable(key, *write.created)

    def _select(self, node: exp.Expr) -> None:
        first = node
        while isinstance(first, exp.SetOperation | exp.Subquery):
            first = first.this
        made = self._query(node)
        variables = [one.this for one in first.expressions if isinstance(one, exp.EQ)]
        if into := first.args.get("into"):
            self._make(_name(into.this), made, is_temporary=bool(into.args.get("temporary")))
        elif variables and all(isinstance(variable, exp.Parameter) for variable in variables):
            for variable, (_, value) in zip(variables, made.relation.columns, strict=False):
                self._variables[f"@{variable.name.lower()}"] = (value, made.tables)
        elif made.tables:
            self._results.append(made)

    def _copy(self, node: exp.Copy) -> None:
        target = node.this.this if isinstance(node.this, exp.Schema) else node.this
        is_table = isinstance(target, exp.Table) and isinstance(target.this, exp.Identifier)
        if is_table and node.args.get("kind"):
            self._write(_name(target), UNKNOWN_RELATION, {UNSEEN_TABLE})
        elif isinstance(node.this, exp.Schema):
            raise NotImplementedError("COPY of some columns")
        else:
            self._results.append(
                self._query(target if is_table or isinstance(target, exp.Query) else node.args["files"][0])
            )

    def _assign_all(self, node: exp.Expr) -> None:
        for item in node.expressions:
            self._assign(item)

    def _assign(self, item: exp.Expr) -> None:
        if isinstance(item, exp.DeclareItem):
            targets, given = item.this if isinstance(item.this, list) else [item.this], item.args.get("default")
        elif isinstance(item.this, exp.EQ):
            left, given = item.this.this, item.this.expression
            targets = left.expressions if isinstance(left, exp.Tuple) else [left]
        else:
            return
        queries = self._queries()
        if isinstance(columns := item.args.get("kind"), exp.Schema):
            empty = Relation(tuple((column.name, CONSTANT) for column in columns.find_all(exp.ColumnDef)))
            self._make((Identifier(f"@{targets[0].name}"),), CommonTable(empty, frozenset()), is_temporary=True)
            return
        value = queries.expressions.value(given, Scope()).changed() if given else CONSTANT
        if len(targets) > 1 and value.origins:
            value = UNKNOWN
        for target in targets:
            # Snowflake sets `x` and reads `$x`, so a column `x` is not that variable.
            is_marked = isinstance(target, exp.Parameter) or self._dialect != "bigquery"
            name = ("@" if is_marked else "") + target.name.lower()
            before, read = self._variables.get(name, (CONSTANT, frozenset()))
            self._variables[name] = (merged([before, value]), read | queries.tables)

    def _alter(self, node: exp.Alter) -> None:
        """A table that is renamed takes along what the script has put in it."""
        renamed, writes = _renamed(node), self._reading.writes
        if node.kind == "VIEW" and (body := node.find(exp.Query)) and isinstance(node.this, exp.Table):
            self._make(_name(node.this), self._query(body), is_temporary=False)
            return
        taken = [self._passing.pop(self._key(old), None) or writes.pop(self._key(old), None) for old, _ in renamed]
        for (old, new), content in zip(renamed, taken, strict=True):
            self._reading.names.add(old)
            if isinstance(content, CommonTable):
                self._make(new, content, is_temporary=self._is_temporary(old))
            elif content:
                self._reading.names.add(new)
                self._reading.written_names.add(new)
                self._reading.gone.add(self._in_catalog(old).key)
                writes[self._in_catalog(new).key] = content
        for action in () if renamed else node.args.get("actions") or ():
            if action.find(exp.ColumnDef, exp.RenameColumn, exp.Drop):
                self._change_columns(_name(node.this), action)

    def _change_columns(self, name: TableName, action: exp.Expr) -> None:
        key = self._key(name)
        added = Relation(tuple((column.name, CONSTANT) for column in action.find_all(exp.ColumnDef)))
        if passing := self._passing.get(key):
            relation = side_by_side([passing.relation, added]) if added.columns else UNKNOWN_RELATION
            self._passing[key] = passing._replace(relation=relation)
            return
        self._reshaped[key] = KnownTable(key)
        if write := self._reading.writes.get(key):
            write.created, write.writes_more = ((), False), True
            for identifier in action.find_all(exp.Identifier):
                write.columns.pop(identifier.name.lower(), None)

    def _truncate(self, node: exp.TruncateTable) -> None:
        for key in self._passing.keys() & {self._key(_name(table)) for table in node.expressions}:
            self._passing[key] = _emptied(self._passing[key])

    def _drop(self, node: exp.Drop) -> None:
        for name in _dropped(node):
            self._passing.pop(self._key(name), None)

    def _make(self, name: TableName, made: CommonTable, *, is_temporary: bool, may_exist: bool = False) -> None:
        known = self._in_catalog(name)
        if is_temporary or name[-1].text.startswith("#"):
            self._reading.temporary.add(name[-1].text.lower())
            self._passing[nameless(name).key] = made
            return
        self._reading.names.add(name)
        self._reading.written_names.add(name)
        if self._ends[known.key] > self._position or is_nameless(known.key):
            self._reading.gone.add(known.key)
            self._passing[known.key] = made
            return
        write = self._record(known, made.relation, set(made.tables))
        if not may_exist or not known.columns:
            columns = tuple(column for column, _ in made.relation.columns)
            write.created = (tuple(filter(None, columns)), all(columns) and not made.relation.unlisted)
            if write.created[1] or known.remembered:
                self._reshaped[known.key] = KnownTable(known.key, *write.created)

    def _write(self, name: TableName, rows: Relation, sources: set[str]) -> None:
        if name[-1].text.startswith("#") and self._key(name) not in self._passing:
            # It was made where the script does not show.
            self._make(name, CommonTable(UNKNOWN_RELATION, frozenset({UNSEEN_TABLE})), is_temporary=True)
        if passing := self._passing.get(key := self._key(name)):
            self._passing[key] = _added(passing, rows, sources)
        else:
            self._reading.names.add(name)
            self._reading.written_names.add(name)
            self._record(self._shape(name), rows, sources)

    def _record(self, known: KnownTable, rows: Relation, sources: set[str]) -> TableWrite:
        write = self._reading.writes.setdefault(known.key, TableWrite())
        # `SELECT *` from a table of unknown shape has the columns that the target is said to have.
        implied = [(name, value) for name in known.written if not rows.listed(name) and (value := rows.possible(name))]
        # A column that is computed from others of its table also comes from what the script has put in those.
        earlier = [
            (name, write.columns[origin.field[0].lower()][1].changed())
            for name, value in rows.columns
            for origin in value.origins
            if origin.table == known.key and name.lower() != origin.field[0].lower() in write.columns
        ]
        write.columns = combined((*write.columns.values(), *rows.columns, *implied, *earlier))
        write.sources |= sources
        write.writes_more |= bool(rows.unlisted or rows.unexpected) or not all(name for name, _ in rows.columns)
        return write

    def _write_result(self) -> None:
        target = self._catalog.result
        if target and len(self._results) == 1 and target.key not in self._reading.writes:
            relation, tables = self._results[0]
            columns = tuple(column for column, _ in relation.columns)
            write = self._record(target, relation, set(tables))
            write.created = (tuple(filter(None, columns)), target.complete and all(columns) and not relation.unlisted)

    def _content(self, name: TableName) -> CommonTable:
        if passing := self._passing.get(self._key(name)):
            return passing
        self._reading.names.add(name)
        known = self._shape(name)

        def column(name: str) -> Value:
            return UNKNOWN if is_nameless(known.key) else Value(frozenset({Origin(known.key, (name,), Flow.COPY)}))

        relation = Relation(
            tuple((name, column(name)) for name in known.columns),
            () if known.complete else (column,),
            (column,) if known.complete and known.remembered else (),
        )
        return CommonTable(relation, frozenset({known.key}))

    def _is_temporary(self, name: TableName) -> bool:
        return len(name) == 1 and name[0].text.lower() in self._reading.temporary

    def _key(self, name: TableName) -> str:
        own = nameless(name).key
        return own if own in self._passing else self._in_catalog(name).key

    def _in_catalog(self, name: TableName) -> KnownTable:
        return self._catalog.tables.get(name) or nameless(name)

    def _shape(self, name: TableName) -> KnownTable:
        known = self._in_catalog(name)
        return self._reshaped.get(known.key, known)


def _name(table: exp.Table) -> TableName:
    parts = [Identifier(part.name, bool(part.args.get("quoted"))) for part in table.parts]
    last = table.this
    # The parser takes T-SQL's marks off.
    if isinstance(last, exp.Parameter):
        return (Identifier(f"@{last.name}"),)
    if last.args.get("temporary") or last.args.get("global_"):
        return (Identifier(f"#{last.name}"),)
    if table.catalog and not table.db:
        parts.insert(1, Identifier(""))
    return tuple(parts[1:] if len(parts) == 2 and parts[0].text.lower() in _SESSION_SCHEMAS else parts)


def _dropped(node: exp.Expr | None) -> list[TableName]:
    tables = (node.args.get("tables") or []) if isinstance(node, exp.Drop) else []
    return [_name(table) for table in tables if isinstance(table, exp.Table) and isinstance(table.this, exp.Expr)]


def _renamed(node: exp.Expr | None) -> list[tuple[TableName, TableName]]:
    """The old name and the new. A swap moves the first table's rows to the second, and back."""
    action = node.find(exp.AlterRename, exp.SwapTable) if isinstance(node, exp.Alter) else None
    if not node or not action or not all(isinstance(end.this, exp.Table) and end.this.this for end in (node, action)):
        return []
    old, new = _name(node.this), _name(action.this)
    if isinstance(action, exp.SwapTable):
        return [(old, new), (new, old)]
    return [(old, old[: -len(new)] + new)]


def _added(table: CommonTable, rows: Relation, sources: set[str]) -> CommonTable:
    """A passing table after a write."""
    before = table.relation
    new = combined(rows.columns)
    columns = [
        (name, merged([value, new.pop(name.lower(), (name, rows.possible(name) or CONSTANT))[1]]))
        for name, value in before.columns
    ]
    columns += [(name, merged([value, before.possible(name) or CONSTANT])) for name, value in new.values()]

    def unlisted(name: str) -> Value | None:
        return (value := before.possible(name)) and merged([value, rows.possible(name) or CONSTANT])

    is_open = before.unlisted or (rows.unlisted and not before.columns)
    relation = Relation(
        tuple(columns), (unlisted if before.unlisted else rows.possible,) if is_open else (), before.unexpected
    )
    return CommonTable(relation, table.tables.union(sources))


def _emptied(table: CommonTable) -> CommonTable:
    columns = tuple((name, CONSTANT) for name, _ in table.relation.columns)
    return CommonTable(Relation(columns, (lambda _: CONSTANT,) if table.relation.unlisted else ()), frozenset())
