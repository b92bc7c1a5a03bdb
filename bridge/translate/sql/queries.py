"""From a query to its result: WITH, FROM, the select list, and unions."""

from collections.abc import Callable

from sqlglot import exp

from bridge.translate.lineage import Gap, UseKind
from bridge.translate.sql.expressions import ExpressionReader
from bridge.translate.sql.reading import UNSEEN_TABLE, KnownTable
from bridge.translate.sql.rewriting import PIPE_STEP
from bridge.translate.sql.row_functions import (
    array_joined,
    element_rows,
    function_rows,
    matched,
    passed_through,
    pivoted,
    semantic_rows,
)
from bridge.translate.sql.scopes import FromItem, Scope, TableContent
from bridge.translate.sql.script_tables import ScriptTables, table_name
from bridge.translate.sql.uses import is_taken_by_name
from bridge.translate.sql.values import UNKNOWN, UNKNOWN_RELATION, UNSEEN, Relation, Value, by_name, by_position, merged

_READ_APART = ("with_", "from_", "joins", "laterals", "expressions", "into", "this", "expression")
# These may name a column of the result, as well as one of a source.
_AFTER_SELECT = ("group", "having", "qualify", "distinct", "order", "sort", "cluster", "distribute")
# A recursive query can pass a value on by one column with each round.
_ROUNDS = 8


class QueryReader:
    """For one statement. `tables` gathers those that it reads, in any clause."""

    def __init__(
        self,
        dialect: str,
        script: ScriptTables,
        change: Callable[[exp.Expr, Scope], TableContent],
    ) -> None:
        self._dialect, self._change = dialect, change
        self._script = script
        self._uses = script.uses
        self.expressions = ExpressionReader(dialect, script, self._variable, self.query)
        self.tables: set[str] = set()
        # By the name of a pipe's step: the sources whose aliases the next step can still use.
        self._piped: dict[str, list[FromItem]] = {}

    def query(self, node: exp.Expr, outer: Scope) -> Relation:
        scope = self.scope_of(node, outer)
        if isinstance(node, exp.Subquery | exp.Paren | exp.SetOperation):
            result = self._combined(node, scope) if isinstance(node, exp.SetOperation) else self.query(node.this, scope)
            if order := node.args.get("order"):
                scope.add(FromItem(("",), result, result))
                self._read_after_select(order, result, scope, has_star=False)
            return result
        if isinstance(node, exp.Select):
            if source := node.args.get("from_"):
                self.add_source(source.this, scope)
            return self.select(node, scope)
        if isinstance(node, exp.Values):
            rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
            values = [[self.expressions.value(cell, scope) for cell in row] for row in rows]
            return Relation(
                tuple((f"column{n}", merged(cells)) for n, cells in enumerate(zip(*values, strict=False), 1))
            )
        if isinstance(node, exp.Table):
            self.add_source(node, scope)
            if not is_taken_by_name(node):
                self._uses.use_all(scope.joined, UseKind.SELECT)
            return scope.joined
        if isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge):
            return self._use(self._change(node, scope))
        return self._unseen(node, scope)

    def select(self, node: exp.Expr, scope: Scope) -> Relation:
        """The rest of a SELECT whose first source is in the scope."""
        self.add_joins(node, scope)
        if clause := node.args.get("match"):
            scope = self._matched(clause, scope)
        scope.windows = {window.name.lower(): window for window in node.args.get("windows") or ()}
        if node.args.get("connect"):
            scope.add(FromItem(("",), Relation(), Relation((("level", Value()),))))
        result = self.expressions.select_list(node.expressions, scope)
        self._read_clauses(node, result, scope)
        if isinstance(step := node.parent, exp.CTE) and step.alias.startswith(PIPE_STEP):
            keeps_aliases = isinstance(node.expressions[0], exp.Star)
            self._piped[step.alias] = [item for item in scope.items if keeps_aliases and not _is_step(item)]
        if node.args.get("kind") == "VALUE" and len(result.columns) == 1:
            return result.columns[0][1].as_relation()
        return result

    def scope_of(self, node: exp.Expr, outer: Scope) -> Scope:
        """A scope for the node's own sources, in which its WITH clauses are known."""
        scope = outer.inner()
        if clause := node.args.get("with_"):
            scope.common_tables = known = dict(outer.common_tables)
            for common in clause.expressions:
                known[common.alias.lower()] = self._common_table(common, clause, scope, known)
        return scope

    def add_source(self, node: exp.Expr, scope: Scope, join: exp.Expr | None = None) -> None:
        if isinstance(node, exp.Subquery) and not node.alias and isinstance(node.this, exp.Table):
            # Joins in brackets.
            self.add_source(node.this, scope, join)
        elif isinstance(join, exp.Join) and join.kind == "ARRAY":
            scope.add(array_joined(join, scope, self.expressions))
        else:
            item = self._item(node, scope)
            for pivot in node.args.get("pivots") or ():
                relation = pivoted(pivot, item, self.expressions, self._dialect).renamed(self._column_aliases(pivot))
                item = FromItem((pivot.alias.lower(),) if pivot.alias else item.names, relation, relation)
            self._join(item, scope, join)
            scope.items += self._piped.get(item.names[0], ())
        self.add_joins(node, scope)

    def add_joins(self, node: exp.Expr, scope: Scope) -> None:
        # LATERAL VIEW may come before a join or after it, and the tree does not say which.
        for join in node.args.get("joins") or ():
            self.add_source(join.this, scope, join)
        for lateral in node.args.get("laterals") or ():
            self.add_source(lateral, scope)

    def _matched(self, clause: exp.MatchRecognize, sources: Scope) -> Scope:
        """After a join, the tree does not say whether MATCH_RECOGNIZE reads the last source or them all."""
        rows = matched(clause, sources.joined, self.expressions) if len(sources.items) == 1 else UNKNOWN_RELATION
        rows = rows.renamed(self._column_aliases(clause))
        scope = Scope(sources.outer, sources.common_tables)
        scope.add(FromItem((clause.alias.lower(),), rows, rows))
        return scope

    def _join(self, item: FromItem, scope: Scope, join: exp.Expr | None) -> None:
        if not isinstance(join, exp.Join):
            scope.add(item)
            return
        left, right = scope.joined, item.unqualified
        using = join.args.get("using") or ()
        shared = [self.expressions.name(name) for name in using]
        if join.method == "NATURAL":
            shared = [name for name in left.names if right.listed(name)]
            if left.unlisted or right.unlisted:
                self._uses.doubt([UNSEEN], Gap.STAR)
        self._uses.settle(*using)
        for name in shared:
            self._uses.use(merged(side.find(name) or UNKNOWN for side in (left, right)), UseKind.JOIN)
        scope.add(item, shared, join.side)
        for condition in filter(None, map(join.args.get, ("on", "match_condition"))):
            self.expressions.read_clause(condition, scope)
        if join.kind in ("SEMI", "ANTI"):
            scope.joined = left

    def _item(self, node: exp.Expr, scope: Scope) -> FromItem:
        # A pipe's AS leaves a bare alias where its table would stand.
        node = exp.Table(this=node.this.copy()) if isinstance(node, exp.TableAlias) else node
        node = node.this if isinstance(node, exp.Final) else node
        inner = node.this if isinstance(node, exp.Lateral | exp.TableFromRows | exp.Table) else node
        aliased = node if node.args.get("alias") or not isinstance(inner, exp.Expr) else inner
        alias, columns = aliased.alias.lower(), self._column_aliases(aliased)
        names: tuple[str, ...] = (alias,)
        self._script.note_aliases([alias, *columns])
        if isinstance(node, exp.Table) and isinstance(inner, exp.Identifier | exp.Dot | exp.Parameter):
            path = [part.name for part in node.parts]
            self._uses.settle(inner)
            if self._is_array(path, scope):
                array = self._uses.refer(inner, self.expressions.path(path, scope))
                return element_rows(self.expressions.structs.opened(array.part()), alias or path[-1], Relation())
            names = names if alias else tuple(map(str.lower, path))
            common = scope.common_tables.get(path[0].lower()) if len(path) == 1 else None
            relation = self._use(common or self._script.content(table_name(node)))
            if columns:
                self._uses.use_all(relation, UseKind.SELECT)
            elif not alias and node.meta.get("quoted_table"):
                return FromItem(names, relation, relation, needs_whole_name=True)
        elif isinstance(inner, exp.SemanticView):
            relation = semantic_rows(inner, self._item(inner.this, scope).qualified, self.expressions)
        elif isinstance(inner, exp.Query | exp.Values):
            # Only a lateral subquery sees the sources before it. In DuckDB any is.
            sees_others = isinstance(node, exp.Lateral) or isinstance(inner, exp.Values) or self._dialect == "duckdb"
            relation = self.query(inner, scope if sees_others else Scope(scope.outer, scope.common_tables))
        elif isinstance(inner, exp.Expr) and (
            item := function_rows(inner, alias, columns, scope, self.expressions, self._dialect)
        ):
            return item
        else:
            relation = self._function_result(inner, scope)
            if columns:
                relation = Relation(tuple((name, UNKNOWN) for name in columns))
        relation = relation.renamed(columns)
        return FromItem(names, relation, relation)

    def _is_array(self, path: list[str], scope: Scope) -> bool:
        """As in `FROM orders o, o.items`, unless the first part is the schema of another source."""
        first = (path[0].lower(),)
        is_schema = any(item.names[-2:-1] == first for item in scope.items)
        return self._dialect in ("bigquery", "redshift") and len(path) > 1 and bool(scope.item(first)) and not is_schema

    def _column_aliases(self, node: exp.Expr) -> list[str]:
        alias = node.args.get("alias")
        return [self.expressions.name(name) for name in alias.columns] if isinstance(alias, exp.TableAlias) else []

    def _combined(self, node: exp.SetOperation, scope: Scope) -> Relation:
        """With no recursion, as a union of hundreds of tables is a tree that deep."""
        steps = [node]
        while isinstance(steps[-1].this, exp.SetOperation) and not steps[-1].this.args.get("with_"):
            steps.append(steps[-1].this)
        branches = [self.query(steps[-1].this, scope)]
        for step in reversed(steps):
            branch = self.query(step.expression, scope)
            if step.args.get("by_name"):
                sides = [self._stacked(branches), branch]
                is_strict = self._dialect == "bigquery" and not any(map(step.args.get, ("side", "kind", "on")))
                for side in sides if is_strict else ():
                    self._uses.use_all(side, UseKind.SELECT)
                branches = [by_name(sides, is_strict=is_strict)]
            elif not isinstance(step, exp.Except):
                branches.append(branch)
        return self._stacked(branches)

    def _stacked(self, branches: list[Relation]) -> Relation:
        return by_position(self.expressions.structs.aligned(branches)) if branches[1:] else branches[0]

    def _common_table(
        self, node: exp.Expr, clause: exp.Expr, scope: Scope, known: dict[str, TableContent]
    ) -> TableContent:
        name, columns, body = node.alias.lower(), self._column_aliases(node), node.this.unnest()
        self._script.note_aliases([name])
        outside, self.tables = self.tables, set()
        # T-SQL and Oracle have no word RECURSIVE, and Snowflake does without it.
        may_recur = clause.args.get("recursive") or self._dialect in ("tsql", "oracle", "snowflake")
        if may_recur and isinstance(body, exp.Union) and _reads(body.expression, name):
            anchor = body
            while isinstance(anchor, exp.Union):
                anchor = anchor.this
            relation = self.query(anchor, scope).renamed(columns)
            for _ in range(_ROUNDS):
                known[name] = TableContent(relation)
                before, relation = relation, self.query(body, scope).renamed(columns)
                if relation.columns == before.columns:
                    break
        else:
            relation = self.query(node.this, scope).renamed(columns)
        read, self.tables = self.tables, outside
        return TableContent(relation, frozenset(read))

    def _read_clauses(self, node: exp.Expr, result: Relation, scope: Scope) -> None:
        clauses = [clause for clause in node.iter_expressions() if clause.arg_key not in _READ_APART]
        for clause in clauses:
            if clause.arg_key not in _AFTER_SELECT:
                self.expressions.read_clause(clause, scope)
        has_star = any(selected.is_star for selected in node.expressions)
        if has_star and (node.args.get("kind") or not is_taken_by_name(node)):
            self._uses.use_all(result, UseKind.SELECT)
        for clause in clauses:
            if clause.arg_key in _AFTER_SELECT:
                self._read_after_select(clause, result, scope, has_star=has_star)

    def _read_after_select(self, clause: exp.Expr, result: Relation, scope: Scope, *, has_star: bool) -> None:
        """A term of GROUP BY or ORDER BY may be the name or the position of a column of the result."""
        scope.aliases |= {name.lower(): value for name, value in result.columns}
        kind = UseKind.ORDER if isinstance(clause, exp.Order) else UseKind.GROUP
        listed = clause.args.get("on") or clause
        terms = [term.this if isinstance(term, exp.Ordered) else term for term in listed.iter_expressions()]
        if has_star and (not terms or any(isinstance(term, exp.Var) for term in terms)):
            # DISTINCT, GROUP BY ALL or ORDER BY ALL.
            self._uses.use_all(result, kind)
        for term in terms:
            name = self.expressions.name(term) if isinstance(term, exp.Column) and not term.table else ""
            prefers_result = kind is UseKind.ORDER or self._dialect == "bigquery" or not scope.listed(name)
            if term.is_int:
                position = int(term.to_py())
                needed = result.columns[0 if has_star else position - 1 : position]
                self._uses.use_all(result if result.unlisted else Relation(needed), kind)
            elif name and prefers_result and (value := result.listed(name)):
                self._uses.refer(term, value)
            else:
                self.expressions.read_clause(term, scope)

    def _use(self, common: TableContent) -> Relation:
        self.tables |= common.tables
        return common.relation

    def _variable(self, name: str) -> Value | None:
        if not (found := self._script.session.variables.get(name)):
            return None
        self.tables |= found.tables
        return found.value

    def _function_result(self, call: object, scope: Scope) -> Relation:
        """A table function may need any column of the tables that it is given."""
        unknown = self._unseen(call, scope)
        if not isinstance(call, exp.Func):
            return unknown
        given = (one for one in call.iter_expressions() if isinstance(one, exp.TableArgument | exp.Subquery))
        tables = [self.query(one.this, Scope(scope.outer, scope.common_tables)) for one in given]
        for table in tables:
            self._uses.use_all(table, UseKind.SELECT)
        return passed_through(call, tables[0]) if tables else unknown

    def _unseen(self, node: object, scope: Scope) -> Relation:
        if isinstance(node, exp.Expr):
            for child in node.iter_expressions():
                self.expressions.read_clause(child, scope)
        self._uses.read(KnownTable(UNSEEN_TABLE))
        self.tables.add(UNSEEN_TABLE)
        return UNKNOWN_RELATION


def _is_step(item: FromItem) -> bool:
    return item.names[0].startswith(PIPE_STEP)


def _reads(node: exp.Expr, name: str) -> bool:
    return any(table.name.lower() == name and not table.db for table in node.find_all(exp.Table))
