"""Masking SQL, so that a statement shows its shape and its tables but no values."""

import re
from functools import lru_cache

from bridge.events.scrub.dialects import Dialects, Span, strings_and_comments
from bridge.events.scrub.locations import scrub_embedded_locations
from bridge.events.scrub.prose import mask_credentials
from bridge.events.scrub.secrets import ends_in_secret, mask_tokens, may_name_secret, names_secret
from bridge.events.text import MASK, settled, storable

MAX_SQL_CHARS = 262_144
_LONGEST_CACHED = 32_768

_STRING = f"'{MASK}'"
_COMMENT = f"/* {MASK} */"
# Strings and comments stand aside for these while the code is searched. Storable text holds no NUL of its own.
_STRING_MARK = "'\0'"
_COMMENT_MARK = "/* \0 */"
_MARK = re.compile(r"'\0'|/\* \0 \*/|\0")

_MENTIONS_SECRET = re.compile(r"pass|pwd|secret|token|key|credential|identified|connect|sas|auth")
_BARE = r"""(?:"[^"]*+"|`[^`]*+`|[^\s;'"`]++)"""
_IDENTIFIED = re.compile(
    rf"""
    ( \b identified \s++ (?: with \s++ \S++ \s++ )? by \s++ (?: (?:password|values) \s++ )?+
    | \b connect \s++ (?: (?=\w++/) | to \s++ \S++ \s++ user \s++ \S++ \s++ using \s++ ) )
    (?!/\*) {_BARE} (?: (\s++ replace \s++) {_BARE} )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SETTING = re.compile(r"(?<![\w.-])(?P<key>[\w.-]++)(?P<sign>\s*+=>?\s*+|\s++(?:(?i:to)\s++)?)(?=(?P<value>[^\s;'(]))")
_SETTING_VALUE = re.compile(_BARE)
_NO_VALUE = re.compile(r"[=,)]|(?:for|null|expire)\b", re.IGNORECASE)
# In these, a bare word after `password` is a column, a type or a keyword.
_ABOUT_DATA = re.compile(
    r"(?:\s|\(|/\* \0 \*/)*+(?:select|with|insert|update|delete|merge|from|drop|truncate|analyze|explain|grant|comment"
    r"|(?:create|alter)\s++(?:\w++\s++){0,4}?(?:table|view|index|function|procedure))\b",
    re.IGNORECASE,
)
_LAST_WORD = re.compile(
    r"""(?<![\w.-])([\w.-]++)["'`\]]?\s*+(?:=>?|:=?|<>|!=|,|\(|(?i:to|is|like|in\s*+\()\s)?\s*+[a-zA-Z]?$"""
)
_AFTER_IDENTIFIED = re.compile(
    r"\b(?:identified\b[^;]*\b(?:by|as|values)|set\s++password\b[^;]*=|replace|using)\s*+$", re.IGNORECASE
)
# Functions that take a password or a key by position.
_CALL_WITH_SECRET = re.compile(
    r"\b(?:\w{0,20}crypt\w{0,20}|hmac|password|s3|s3cluster|gcs|azureblobstorage|mysql|postgresql|mongodb|remote"
    r"|remotesecure|openrowset|opendatasource)\s*+\(|\bsp_(?:addlogin|password|addlinkedsrvlogin)\b",
    re.IGNORECASE,
)
_LOOK_BACK = 200


def scrub_sql(sql: str, dialects: Dialects, *, keep_literals: bool = False) -> str | None:
    """`sql` with its strings and comments masked, or only its credentials. None if that cannot be done safely."""
    scrub = _scrub_repeated if len(sql) <= _LONGEST_CACHED else _scrub
    return scrub(sql, dialects, keep_literals)


def _scrub(sql: str, dialects: Dialects, keep_literals: bool) -> str | None:
    return settled(lambda text: _scrub_once(text, dialects, keep_literals), sql)


# Every event of a run repeats its SQL, and so does every run of most jobs.
_scrub_repeated = lru_cache(maxsize=256)(_scrub)


def _scrub_once(sql: str, dialects: Dialects, keep_literals: bool) -> str | None:
    if len(sql) > MAX_SQL_CHARS:
        return None
    sql = storable(sql)
    spans = strings_and_comments(sql, dialects)
    if spans is None:
        return None
    edges = [0, *(edge for span in spans for edge in (span.start, span.end)), len(sql)]
    code = [sql[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    hidden = _without_credentials(sql, spans, code) if keep_literals else [_mask(span) for span in spans]
    marked = "".join(
        piece + (_COMMENT_MARK if span.is_comment else _STRING_MARK) for piece, span in zip(code, spans, strict=False)
    )
    pieces = _MARK.split(_scrub_code(marked + code[-1]))
    if len(pieces) != len(code):
        # A credential took a string with it, so the others can no longer be told apart.
        hidden = [_STRING] * (len(pieces) - 1)
    return "".join(piece + text for piece, text in zip(pieces, [*hidden, ""], strict=True))


def _mask(span: Span) -> str:
    return _COMMENT if span.is_comment else _STRING


def _scrub_code(code: str) -> str:
    """Masks the credentials that stand in no string."""
    code = scrub_embedded_locations(mask_tokens(code))
    if not _MENTIONS_SECRET.search(code.lower()):
        return code
    code = _IDENTIFIED.sub(lambda found: found[1] + MASK + (found[2] + MASK if found[2] else ""), code)
    return ";".join(_mask_settings(statement) for statement in code.split(";"))


def _mask_settings(statement: str) -> str:
    about_data = bool(_ABOUT_DATA.match(statement))
    pieces, kept_from = [], 0
    for found in _SETTING.finditer(statement):
        if found.start() >= kept_from and _sets_secret(found, about_data):
            value = _SETTING_VALUE.match(statement, found.end())
            pieces += [statement[kept_from : found.end()], MASK]
            kept_from = value.end() if value else len(statement)
    return "".join([*pieces, statement[kept_from:]])


def _sets_secret(found: re.Match[str], about_data: bool) -> bool:
    key, assigns, ahead = found["key"], "=" in found["sign"], found.string[found.end() : found.end() + 2]
    if ahead == "/*" or ahead[1:] == "'" or not _MENTIONS_SECRET.search(key.lower()):
        return False
    if about_data:
        # Only a value that cannot be a column: a number, or the "x" that this dialect would call a name.
        return (ahead[0] == '"' or (assigns and ahead[0].isdigit())) and key.lower() in ("password", "pwd", "secret")
    return (
        names_secret(key)
        if assigns
        else key.lower().endswith("password") and not _NO_VALUE.match(found.string, found.end())
    )


def _without_credentials(sql: str, spans: list[Span], code: list[str]) -> list[str]:
    """The text of each string and comment, masked where it is a credential or holds one."""
    texts, in_call = [], False
    for span, before in zip(spans, code, strict=False):
        call = _CALL_WITH_SECRET.search(before[-_LOOK_BACK:])
        in_call = bool(call) or (in_call and ";" not in before and before.count(")") <= before.count("("))
        if not span.is_comment and (in_call or _introduces_secret(sql[max(span.start - _LOOK_BACK, 0) : span.start])):
            texts.append(_STRING)
        else:
            texts.append(_scrub_inside(sql[span.start : span.end], span))
    return texts


def _introduces_secret(before: str) -> bool:
    if _AFTER_IDENTIFIED.search(before):
        return True
    found = _LAST_WORD.search(before)
    if not found:
        return False
    key = found[1]
    # `fs.azure.account.key.lake` is a setting, but `o.customer_key` is a column.
    is_secret_setting = key.count(".") > 1 and may_name_secret(key)
    return is_secret_setting or ends_in_secret(key) or key.lower().endswith(("key_id", "connection_string"))


def _scrub_inside(text: str, span: Span) -> str:
    """Only a plain string is mended in place. Any other that holds a credential is masked whole."""
    plain = text[0] == text[-1] == "'" and "'" not in text[1:-1] and "\\" not in text
    inside = text[1:-1] if plain else text.replace("''", "'").replace("\\'", "'")
    scrubbed = mask_credentials(inside)
    if scrubbed == inside:
        return text
    return f"'{scrubbed}'" if plain else _mask(span)
