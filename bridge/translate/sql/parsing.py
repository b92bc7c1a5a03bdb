"""From text to sqlglot's trees, within the limits."""

import logging
import re
from functools import cache, lru_cache
from typing import NamedTuple

from sqlglot import Dialect, exp

from bridge.translate.sql.limits import MAX_CHARACTERS, MAX_DEPTH, OverLimit
from bridge.translate.sql.plainer import plainer_forms
from bridge.translate.sql.rewriting import rewritten
from bridge.translate.sql.splitting import Branch, Jump, Script, Statement, split_script, words
from bridge.translate.sql.table_names import Defaults, with_names_from_strings

# Its warnings quote the statement.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

SCRIPTS_KEPT = 100

# These move no data, whatever follows.
_HARMLESS = words(
    "commit rollback start savepoint release grant revoke analyze vacuum optimize comment show describe desc explain "
    "print raise raiserror throw assert lock unlock refresh msck reindex cluster reset uncache use open close "
    "deallocate"
)
_OTHER_OBJECTS = words("index function schema database sequence stage format statistics role user type extension")
_RUNS_OTHER_SQL = words("call exec execute do")
# Drivers fill these in, so they are values.
_PLACEHOLDER = re.compile(r"%(?<![\w)]%)(?:\(\w+\))?s\b")
# As in `(SELECT ... FOR XML PATH, TYPE).value('.', 'text')`. sqlglot takes the columns before it for parts of a name.
_XML_VALUE = re.compile(r"\.(?<=\)\.)value\((?:\s*+N?'[^']*+'\s*+,?){2}\)", re.IGNORECASE)
# sqlglot takes the value of `SET a = row.b` for the keyword `b`, unless it is in brackets.
_SET_TO_NAME = re.compile(r"\A(set\s++[\w@]++\s*+=\s*+)([^\W\d][\w.]*+)(?=\s*+(?:\Z|/\*))", re.IGNORECASE)
_TEMPORARY_FUNCTION = re.compile(r"create (?:or replace )?temp(?:orary)? function")
_NAMES_IN_STRINGS = ("identifier", "external_query", "table('", "table ('")


class ParsedStatement(NamedTuple):
    # None if it cannot be read.
    tree: exp.Expr | None
    words: tuple[str, ...]
    branches: tuple[Branch, ...] = ()
    jump: Jump | None = None


class ParsedScript(NamedTuple):
    statements: list[ParsedStatement]
    script: Script
    # Whether it runs SQL whose text is elsewhere, as CALL does.
    runs_other_sql: bool
    # Whether it changes the database or schema that a short name means.
    changes_defaults: bool
    too_deep: bool


# By their texts and dialect. Together they have at most MAX_CHARACTERS.
_kept: dict[tuple[tuple[str, ...], str], ParsedScript] = {}


@cache
def load_dialect(dialect: str) -> None:
    """sqlglot imports a dialect when it is first used, which should not count as a statement's time."""
    _tree("SELECT CAST(a AS INT), COALESCE(b[1], 0) FROM c JOIN d ON e", dialect)


def parse_script(texts: tuple[str, ...], dialect: str, *, keep: bool = False) -> ParsedScript:
    """Scripts are shared, so nothing may change one. With `keep`, it outlasts the next calls."""
    if sum(map(len, texts)) > MAX_CHARACTERS:
        raise OverLimit(f"it has over {MAX_CHARACTERS:,} characters")
    parsed = _kept.get((texts, dialect)) or _parse_script(texts, dialect)
    if keep:
        _kept[texts, dialect] = parsed
        characters = 0
        for age, key in enumerate(reversed(list(_kept))):
            characters += sum(map(len, key[0]))
            if age >= SCRIPTS_KEPT or characters > MAX_CHARACTERS:
                _kept.pop(key, None)
    return parsed


def forget_scripts() -> None:
    _kept.clear()
    _parse_script.cache_clear()


# A script is read twice in a row: for its names, and then with their schemas.
@lru_cache(maxsize=1)
def _parse_script(texts: tuple[str, ...], dialect: str) -> ParsedScript:
    script = split_script("\n;".join(texts), dialect)
    statements = [statement for statement in script.statements if statement.words]
    parsed, defaults = [], Defaults(dialect)
    for statement in script.statements:
        if not statement.words:
            parsed += [ParsedStatement(None, (), statement.branches, statement.jump)] if statement.jump else []
        elif _changes_defaults(statement.words):
            defaults.choose(_tree(statement.text, dialect))
        elif not _is_harmless(statement.words) and statement.words[0] not in _RUNS_OTHER_SQL:
            for found in _parsed(statement, dialect):
                if found.tree:
                    defaults.complete(found.tree)
                if found.tree or not _may_stay_unread(statement.words):
                    parsed.append(found._replace(branches=statement.branches))
    return ParsedScript(
        parsed,
        script,
        runs_other_sql=any(statement.words[0] in _RUNS_OTHER_SQL for statement in statements),
        changes_defaults=any(_changes_defaults(statement.words) for statement in statements),
        too_deep=any(statement.depth > MAX_DEPTH for statement in statements),
    )


def _is_harmless(statement: tuple[str, ...]) -> bool:
    if statement[0] in ("create", "alter", "drop", "update") and not _TEMPORARY_FUNCTION.match(" ".join(statement[:5])):
        kinds = (word for word in statement[1:5] if word in _OTHER_OBJECTS or word in ("table", "view", "session"))
        kind = next(kinds, "table")
        return statement[1:2] == ("statistics",) if statement[0] == "update" else kind not in ("table", "view")
    return statement[0] in _HARMLESS


def _may_stay_unread(statement: tuple[str, ...]) -> bool:
    """It most likely sets an option of the session, or defines a function in another language."""
    is_setting = statement[0] in ("set", "declare") and "select" not in statement
    return is_setting or bool(_TEMPORARY_FUNCTION.match(" ".join(statement[:5])))


def _changes_defaults(statement: tuple[str, ...]) -> bool:
    if statement[0] == "use":
        return statement[1:2] not in (("warehouse",), ("role",), ("secondary",))
    return statement[0] in ("set", "alter") and not {"search_path", "current_schema"}.isdisjoint(statement[:5])


def _parsed(statement: Statement, dialect: str) -> list[ParsedStatement]:
    if statement.depth > MAX_DEPTH:
        return [ParsedStatement(None, statement.words)]
    text = _XML_VALUE.sub("", _PLACEHOLDER.sub("NULL", statement.text))
    text = _SET_TO_NAME.sub(r"\1(\2)", text)
    if "|>" in text and dialect in ("bigquery", "spark", "databricks"):
        text = rewritten(text)
    if tree := _tree(text, dialect):
        return [ParsedStatement(tree, statement.words)]
    texts, unread = plainer_forms(text, dialect)
    trees = [_tree(plainer, dialect) if plainer != text else None for plainer in texts]
    parsed = [ParsedStatement(tree, statement.words) for tree in trees or [None]]
    return [*parsed, ParsedStatement(None, unread)] if unread else parsed


def _tree(text: str, name: str) -> exp.Expr | None:
    try:
        (tree,) = Dialect.get_or_raise(name).parse(text)
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 - on broken text, the parser raises errors of every class
        return None
    if isinstance(tree, exp.Command) or not isinstance(tree, exp.Expr):
        return None
    lowered = text.lower()
    # In brackets, the clause lands on a table or a subquery, where the reader would pass over it.
    if "match_recognize" in lowered and not all(
        isinstance(clause.parent, exp.Select) for clause in tree.find_all(exp.MatchRecognize)
    ):
        return None
    return with_names_from_strings(tree, _tree) if any(word in lowered for word in _NAMES_IN_STRINGS) else tree
