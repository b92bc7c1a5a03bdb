"""Secrets among the arguments of a function, where only the function's name and their position mark them."""

import re

from bridge.events.scrub.secrets import UNLIKE_A_NAME, mask_after
from bridge.events.text import MASK

_FLAGS = re.VERBOSE | re.IGNORECASE | re.DOTALL
# Spark prints a string without its quotes. The key is the second argument.
_KEY_ARGUMENT = re.compile(
    r"""(\b (?:try_)? (?: aes_(?:en|de)crypt | pgp_sym_(?:en|de)crypt | (?:en|de)crypt | hmac\w{0,10}+ )
        \( (?: [^(),]++ | \( (?: [^()]++ | \([^()]*+\) )*+ \) ){1,20}+ , [ ]?+ )
        (?! '\*\*\*' ) (?: [^(),]++ | \( [^()]*+ \) )++""",
    _FLAGS,
)
# login("etl", "x"), and auth=("etl", "x").
_AFTER_USER = re.compile(
    r"""(?: (?: login | auth | credentials? ) (?: [ ]?=[ ]? )? \( | getConnection \( [^,\n]{1,300}+ , )
        [ ]?+ (["']) [^"'\n]{1,200}+ \1 , [ ]?+ (?=["'])""",
    _FLAGS,
)
# Spark puts spaces around its operators, so an operand that has a sign within it was a string.
_BARE_STRING = re.compile(
    rf"""(?: (?<=\w\() | (?<=\bIN[ ]\() | (?<=,[ ]) | (?<=[ ]=[ ]) | (?<=LIKE[ ]) | (?<=THEN[ ]) | (?<=ELSE[ ]) )
        (?= [\w.%+-]++@\w | (?={UNLIKE_A_NAME}) \w++ [!#$%&^-] ) (?! \w++ \# \d++ L? [,) ] )
        [^\s(),'"`=]++ (?= [,)] | [ ](?:ELSE|END|WHEN)\b )""",
    re.VERBOSE,
)
_SPARK_EXPRESSION = re.compile(r"(?:\(|\w++\(|CASE ).*(?:\)|END)", re.DOTALL)


def mask_arguments(text: str, mask: str = MASK) -> str:
    if "(" not in text:
        return text
    if "crypt" in (lowered := text.lower()) or "hmac" in lowered:
        text = _KEY_ARGUMENT.sub(rf"\1{mask}", text)
    return mask_after(_AFTER_USER, text) if "'," in text or '",' in text else text


def mask_bare_strings(name: str) -> str:
    """In the name that Spark gives to a column that has no alias: (email = pat@example.com)."""
    return _BARE_STRING.sub(f"'{MASK}'", name) if _SPARK_EXPRESSION.fullmatch(name) else name
