"""Recognising a secret: by the key that it stands under, or by its own shape."""

import re
from collections.abc import Callable

from bridge.events.text import MASK

_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")
_SECRET = (
    r"pass_?(?:word|wd|phrase|code)s?|pwd|secrets?(?!ar)|tokens?(?!i[sz])|credentials?|signature|authorization"
    r"|(?:api|access|account|private|pvt|secret|shared|master|symmetric|encryption|signing|license|subscription|app"
    r"|client|auth|session|sas|ssh)_?key(?:_?id)?|jaas_config|keyfile_(?:dict|json)|user_?info"
    r"|(?<![a-z])(?:pass|pw|psw|sig|sas|jwt|auth|creds|cookie|bearer)(?![a-z])"
)
_HOLDS_SECRET = re.compile(_SECRET)
_ENDS_IN_SECRET = re.compile(rf"(?:{_SECRET})$")
_ANY_KEY = re.compile(r"(?<![a-z])(?:keys?|pat|salt|pin|webhook|otp)(?![a-z])")
_KEY_OF_DATA = re.compile(r"(?:primary|foreign|unique|partition|sort|dist|cluster|join|merge|row|object|s3)_keys?$")
_LONGEST_KEY = 200

# Every branch starts with fixed text, and none can start again inside a run that it has failed on.
_TOKEN = re.compile(
    r"""
    (?<![A-Za-z0-9])
    (?: AKIA[A-Z0-9]{16}(?![A-Za-z0-9])
      | AIza[\w-]{35} | ya29\.[\w.-]{20,}+ | GOCSPX-[\w-]{20,}+
      | gh[pousr]_[A-Za-z0-9]{30,}+ | github_pat_\w{40,}+ | glpat-[\w-]{20,}+
      | xox[abeprs]-\d[\w-]{10,}+ | [sr]k_(?:live|test)_[A-Za-z0-9]{20,}+ | dapi[0-9a-f]{32}
      | xapp-\d[\w-]{20,}+ | (?:hf|npm)_[A-Za-z0-9]{34,}+ | shp(?:at|ss)_[0-9a-f]{32}
      | sk-(?:ant|proj|svcacct)-[\w-]{30,}+ | sk-[A-Za-z0-9]{40,}+ | pypi-AgE[\w-]{40,}+ | dbt[cu]_[\w-]{40,}+
      | SG\.[\w-]{22}\.[\w-]{43} | hv[sb]\.[\w-]{24,}+ | do[opr]_v1_[0-9a-f]{64} | AGE-SECRET-KEY-1[A-Z0-9]{50,}+
      | (?<![_-]) eyJ[\w-]{8,}+ \. [\w-]{8,}+ \. [\w-]*+
    )
    | (?<=hooks\.slack\.com/services/) [\w/]++
    | (?: (?<=discord\.com/api/webhooks/) | (?<=\.office\.com/webhookb2/) ) [\w/@-]++
    | -----BEGIN[ A-Z]{0,30}PRIVATE\ KEY (?s:.*?) (?: -----END[ A-Z]{0,40}----- | \Z )
    """,
    re.VERBOSE | re.ASCII,
)
_SHORTEST_TOKEN = 16

# The start of a value that no sentence would hold: it has a digit or a sign, or capitals where a word has none.
UNLIKE_A_WORD = (
    r"(?-i:(?=[^\s.,;:)]{4})"
    r"(?:[A-Za-z-]{0,60}+[\d!@#$%^&*+~]|[A-Z]{2,60}+[-_][A-Z]|[a-z]{0,60}+[A-Z][a-z]{1,60}+[A-Z]\w{4}))"
)
# For where the word before it is a weak sign, and a name may as well follow: no number, date, path or identifier.
UNLIKE_A_NAME = (
    r"""(?!(?-i:\d[\d:.TZ+-]*+|[a-z\d]++(?:[_.:-][a-z\d]++)++|[A-Za-z\d]*+_\w*+|(?:[A-Z]?[a-z]{2,60}+|Id)++\d{0,4}+"""
    r"""|[\w.~-]{0,200}+/\S{0,200}?|[\w-]++\.[a-z]{2,7}+|[$%]\w++%?)[.:]?(?![^\s,;)'"`]))""" + UNLIKE_A_WORD
)
_UNLIKE_A_NAME = re.compile(rf"""["'`]?{UNLIKE_A_NAME}""")

_ASSIGNED = re.compile(
    r"""
    (?<![\w.-]) (?: (?P<flag>--?[A-Za-z][\w.-]*+) [ \t]++ (?: \\\r?\n [ \t]*+ )?+ (?![-=:])
                  | (?P<key>[\w.-]++) (?: \\?["'] )? [ \t]*+ (?P<sign> => | := | = | :(?!//) | (?<=[ ])is[ ] ) \s*+ )
    """,
    re.VERBOSE,
)
_DELIMITED = r"""
      (?P<quote>["'`]) (?: (?!(?P=quote))[^\\] | \\. | (?P=quote){2} )*+ (?: (?P=quote) | \\?\Z )
    | \\" .*? (?: \\" | \Z )
    | \{ (?: [^}] | \}\} )*+ \}?
    | \[ [^\]]*+ \]?
"""
_SCHEME = r"(?i:bearer|basic|token|digest|negotiate|ntlm|oauth|sharedkey)"
_VALUE = re.compile(rf"{_DELIMITED} | (?: {_SCHEME} [ ]++ )? \S++", re.VERBOSE | re.DOTALL)
_VALUE_IN_LOCATION = re.compile(
    _DELIMITED + r"| (?: (?! [;,&)\s] [ (]? [A-Za-z][\w. ]{1,40}+ = | \) (?:/|$) ) . )++", re.VERBOSE | re.DOTALL
)
_SPOKEN = re.compile(
    r"""
    \b (?: bearer \s++ (?=[a-z]*+[\d_.-]\S|\S{20}) | basic \s++ (?=[a-z]*+[\d+/=]|[a-z]{20})(?=\S{12})
         | identified \s++ (?: with \s++ \S++ \s++ )? by \s++ (?: (?:password|values) \s++ )?
         | (?: password | passphrase | secret | token | (?:api|access|secret)[ _]key ) [ ]++
           (?= ["'`] | [a-z]*+ (?: [\d_!@\#$%^&*+] | -\w++-\w ) )
         | (?-i: PASSWORD ) [ ]++ (?![=:])
         | (?<=\s-) u [ ]++ [\w.@-]{1,100}+ :
         | mysql\w{0,10}+ [ ] [^\n]{0,200}? (?<=[ ]) -p (?=\S) )
    """,
    re.VERBOSE | re.IGNORECASE,
)


def _words(key: str) -> str:
    return _WORD_BREAK.sub("_", key[-_LONGEST_KEY:]).lower().strip("_")


def names_secret(key: str) -> bool:
    """Whether a key of this name holds a secret wherever it stands: `password`, `clientSecret`, `fs.s3a.access.key`."""
    return bool(_HOLDS_SECRET.search(_words(key)))


def ends_in_secret(key: str) -> bool:
    """The narrower test for running text and SQL, where `password_resets` is a table."""
    return bool(_ENDS_IN_SECRET.search(_words(key)))


def may_name_secret(key: str) -> bool:
    """The wider test for settings and query strings, where `STRIPE_KEY` and `key` are likely to be secrets too."""
    words = _words(key)
    return bool(_HOLDS_SECRET.search(words) or (_ANY_KEY.search(words) and not _KEY_OF_DATA.search(words)))


def secret_follows(found: re.Match[str]) -> bool:
    """Whether what follows looks like a secret, and like no word or name."""
    return bool(_UNLIKE_A_NAME.match(found.string, found.end()))


def mask_tokens(text: str) -> str:
    """Masks the keys and tokens that their issuers made recognisable."""
    return _TOKEN.sub(MASK, text) if len(text) >= _SHORTEST_TOKEN else text


def mask_assignments(text: str, *, in_location: bool = False) -> str:
    """Masks the value in `password=x`, `"token": "x"`, `--secret x`, `Bearer x` and their like.

    In a location only `=` assigns, a `key=value` folder is left alone, and the pairs after a secret are kept.
    """
    if not in_location:
        text = mask_after(_SPOKEN, text)
    values = _VALUE_IN_LOCATION if in_location else _VALUE
    return mask_after(_ASSIGNED, text, lambda found: _assigns_secret(found, in_location), values)


def mask_after(
    lead: re.Pattern[str],
    text: str,
    is_secret: Callable[[re.Match[str]], bool] = bool,
    values: re.Pattern[str] = _VALUE,
) -> str:
    """Masks the word, or the quoted text, that follows each match of `lead`."""
    pieces, kept_from, position = [], 0, 0
    while found := lead.search(text, position):
        position = found.end()
        if is_secret(found) and (value := values.match(text, position)):
            quote = value["quote"] or ""
            pieces += [text[kept_from:position], quote, MASK, quote]
            kept_from = position = value.end()
    return "".join([*pieces, text[kept_from:]])


def _assigns_secret(found: re.Match[str], in_location: bool) -> bool:
    key, sign = found["flag"] or found["key"], found["sign"]
    if in_location:
        return sign == "=" and found.string[found.start() - 1 : found.start()] != "/" and names_secret(key)
    if found.string.startswith(("** ", "__ ", "* ", "</"), found.end()):
        # The end of **Password:** or <b>Password:</b>, and no value.
        return False
    if sign == "is ":
        # "The password is hunter2", but not "The token is expired".
        word = found.string[found.end() : found.end() + 40].partition(" ")[0].rstrip(".,;:)\n")
        return ends_in_secret(key) and not word.isalpha()
    if sign and not key.isalpha() and secret_follows(found):
        # STRIPE_KEY and password_prod may also be columns, so their values decide.
        return may_name_secret(key)
    if sign == "=":
        return names_secret(key) or (key.isupper() and may_name_secret(key))
    return ends_in_secret(key)
