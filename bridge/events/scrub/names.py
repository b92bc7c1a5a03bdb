"""Names that are more than names. Engines call a job by its statement or its command line, a source by its subquery,
and a column by its expression.

Whatever changes here renames a job or a dataset, so a name is touched only where it shows a value.
"""

import re

from bridge.events.scrub.calls import mask_arguments
from bridge.events.scrub.commands import mask_commands
from bridge.events.scrub.dialects import ANY_DIALECT, Dialects, Syntax
from bridge.events.scrub.labels import mask_labelled_in_name
from bridge.events.scrub.locations import scrub_name
from bridge.events.scrub.prose import mask_logins
from bridge.events.scrub.secrets import UNLIKE_A_NAME, UNLIKE_A_WORD, ends_in_secret, mask_after, may_name_secret
from bridge.events.scrub.sql import scrub_sql
from bridge.events.text import MASK

_FLAGS = re.VERBOSE | re.IGNORECASE | re.DOTALL
_MORE_THAN_A_NAME = re.compile(r"[\s(\[{']")
_QUERY = re.compile(r"[\s(]*+(?:select|with)\s.*?\bfrom\b", _FLAGS)
_STATEMENT = re.compile(
    r"""
    \b (?: insert \s++ (?: into | overwrite | \S{1,300}+ \s++ (?:values|select|\() ) | explain \s++ select
         | (?:merge|replace|upsert|copy) \s++ into | delete \s++ from | comment \s++ on \s++ (?:table|column)
         | merge \s++ \S{1,300}+ \s++ (?:\w++\s++){0,2}? using (?= \s .{0,2000}? \s on \s )
         | update \s++ \S{1,300}+ \s++ (?:\w++\s++){0,2}? set | copy \s++ \S{1,300}+ \s++ (?:from|to)
         | (?:create|alter) \s++ (?:\w++\s++){0,4}?
           (?: table | view | schema | user | role | login | stage | secret | server | credential | database | function
             | procedure | key | (?:system|session) \s++ set | (?:connection|catalog) (?= \s [^(]{1,200}+ \( ) )
         | load \s++ data \s++ (?:local|inpath|infile|into|overwrite) | export \s++ data \s++ (?:options|with)
         | unload \s*+ \( | (?:call|exec|execute) \s++ [\w.`\[\]-]++ \s*+ (?: [(@'] | n' )
         | declare \s++ \S{1,300}+ \s++ \S{1,40}+ \s++ default | where \s++ [\w.]++ \s*+ [=<>!]
         | grant \s [^\n]{1,200}? \s to ) (?: \b | (?<=\W) )
    | (?: ^ | [(;:"/\n] ) \s{0,40}+
      (?: select \s | with \s++ \w++ \s++ as \b | values \s*+ \(
        | set \s++ (?: [\w.@]++ \s*+ = | \w++\.[\w.]++ \s++ to \s ) )
    # OpenLineage's Java client puts the database before a query.
    | (?<=\w\.) select \s (?= .{0,2000}? \s from \s )
    """,
    _FLAGS,
)
# A quote where SQL has a value. That leaves out "Pat's report", and "Create table 'orders'".
_STRING = re.compile(
    r"(?<!\w)(?<!table[ ])(?<!view[ ])(?<!into[ ])(?<!database[ ])(?<!schema[ ])[bnerux]?'|\$\w{0,30}+\$", _FLAGS
)
# Where backticks quote the names, double quotes do not.
_DOUBLE_QUOTED_STRING = re.compile(
    r"""(?: [=<>] | \blike | \bdefault | \b (?: in | values | call\s++\S{1,300}? ) \s*+ \( [^()"]{0,200}+ | `[^`"]*+ )
        \s*+ "[^"]*+" (?!\.)""",
    _FLAGS,
)
_BARE_SECRET = re.compile(r"\bidentified\s|password|secret|token|\s--\s[^=]{0,200}+=|/\*[^=:]{0,200}+[=:]", _FLAGS)
# aes_encrypt(ssn, 'x'), (email = 'x'), CASE WHEN a THEN 'x'. Not payload['id'] or payload->>'id', which name a field.
_EXPRESSION = re.compile(
    r"""\w\( (?: [^']{0,300}[\s,(] )? '
      | (?: = | [ ][<>~] | <> | \|\| | \b(?:[ri]?like|when|then|else)\s | \bin\s?\( | \barray\[ ) \s*+ '
      | ' [ ]?\|\|""",
    _FLAGS,
)
_QUOTED_PARTITION = re.compile(r"(?:^|/)\w++='[^'/]*+'(?:/|$)")
_QUOTED_ARGUMENT = re.compile(r"""(?:^|\s)-{1,2}[\w-]++[ =](?P<quote>["'])""")
# Only before a host is a:b a login: "run dag:task@2026-12-19" holds none.
_AT_HOST = re.compile(r"@(?:[\w-]++\.[a-z]|[\w.-]++:\d{4}|tcp\()")
_SECRET_WORD = re.compile(r"pass|pw|psw|secret|token|key|cred|auth|bearer|sig|sas|jwt|cookie")
_FLAG = re.compile(r"""(?<![^\s'"])(?P<key>--?[A-Za-z][\w.-]*+)(?:["'],[ ]?|\s++(?:\\\s++)?+)(?![-=:])""")
_ASSIGNMENT = re.compile(
    r"""(?: ^(?=(?:[A-Z_]++=\S++|[^\s/]++)\s) | (?<=[(\[{]) | (?<=,)[ ]? ) (?P<key>[\w.-]++) =
      | (?P<quote>\\?["']) (?P<quoted>[\w.-]++) (?P=quote) [ ]?:[ ]?""",
    re.VERBOSE,
)
_LABELLED = re.compile(
    rf"""(?<![a-z]) (?: authorization:[ ]?+ | cookie:[ ](?=[\w.-]++=) | bearer[ ](?={UNLIKE_A_WORD})
             | (?: pass(?:word|wd) | pwd | api[ _-]?key | (?:private|auth|access|api)-token )
               [ ]?:[ ]?+ (?={UNLIKE_A_WORD}) )""",
    _FLAGS,
)
# A setting in a name without spaces. `token=ERC20` is a partition, and `auth:V2` a job.
_SETTING = re.compile(
    r"(?:^|(?<=[,|:]))(?P<key>[\w.-]{0,200}?(?i:password|passwd|pwd|secret|key|(?:api|access|auth)[_-]?token))"
    rf"[=:](?={UNLIKE_A_NAME})"
)
_IDENTIFIERS_IN_QUOTES = frozenset(
    syntax & ~Syntax.DOUBLE_QUOTED_STRINGS & ~Syntax.HASH_COMMENTS for syntax in ANY_DIALECT
)


def scrub_any_name(text: str) -> str:
    """The name of a job, a dataset or a column."""
    if not _MORE_THAN_A_NAME.search(text):
        name = scrub_name(text)
        may_assign = ("=" in name or ":" in name) and _SECRET_WORD.search(name.lower())
        return mask_after(_SETTING, name, _assigns_secret) if may_assign else name
    if ("'" in text or '"' in text) and _QUERY.match(text):
        return _masked_sql(text, ANY_DIALECT)
    return _mask_command_line(scrub_name(mask_statement(text)))


def mask_statement(text: str) -> str:
    """Without the values of the statement or the expression that it holds, if it holds one."""
    text = mask_arguments(text, f"'{MASK}'")
    if statement := _STATEMENT.search(text):
        head, sql = text[: statement.start()], text[statement.start() :]
        if (argument := _QUOTED_ARGUMENT.search(text[: statement.start() + 1])) and sql.endswith(argument["quote"]):
            # psql -c "insert into ...": these quotes are the shell's.
            return text[: argument.end()] + _mask_values(text[argument.end() : -1]) + text[-1]
        return _mask_expression(head) + _mask_values(sql) if '"' not in head + sql[0] else _mask_values(text)
    return _mask_expression(text)


def _mask_expression(text: str) -> str:
    if "'" in text and _EXPRESSION.search(text) and not ("/" in text and _QUOTED_PARTITION.search(text)):
        return _mask_values(text)
    return text


def _mask_values(sql: str) -> str:
    if _DOUBLE_QUOTED_STRING.search(sql):
        return _masked_sql(sql, ANY_DIALECT)
    return _masked_sql(sql, _IDENTIFIERS_IN_QUOTES) if _STRING.search(sql) or _BARE_SECRET.search(sql) else sql


def _masked_sql(sql: str, dialects: Dialects) -> str:
    """An engine may have cut the statement inside a string. Then all from the first quote goes."""
    if masked := scrub_sql(sql, dialects):
        return masked
    return re.split(r"""['"]|/\*|\$\w*\$""", sql, maxsplit=1)[0].removesuffix(MASK) + MASK


def _mask_command_line(text: str) -> str:
    text = mask_labelled_in_name(mask_commands(mask_logins(text) if _AT_HOST.search(text) else text))
    if not _SECRET_WORD.search(text.lower()):
        return text
    text = mask_after(_FLAG, text, lambda found: ends_in_secret(found["key"]))
    return mask_after(_LABELLED, mask_after(_ASSIGNMENT, text, _assigns_secret))


def _assigns_secret(found: re.Match[str]) -> bool:
    key = found["key"] or found["quoted"]
    return ends_in_secret(key) or (key.isupper() and key.endswith("_KEY") and may_name_secret(key))
