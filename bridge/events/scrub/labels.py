"""Credentials as people write them: under a label of several words, in Markdown or XML, in a sentence or a table."""

import re

from bridge.events.scrub.secrets import (
    UNLIKE_A_NAME,
    UNLIKE_A_WORD,
    ends_in_secret,
    mask_after,
    names_secret,
    secret_follows,
)
from bridge.events.text import MASK

# Most text has none of these, and is spared the rest.
_HINT = re.compile(
    r"pass|pw|secret|token|key|cred(?:s|ential)|login|cookie|pin\b|salt|auth|log in"
    r"|kennwort|contrase|senha|wachtwoord|пароль|密码|パスワード"
)
_PASSWORD = (
    r"pass[ _-]?(?:word|wd|phrase|code)|pwd|pw|passwort|kennwort|contraseña|senha|wachtwoord|mot[ ]de[ ]passe|пароль"
)
_KEY = (
    r"(?:api|access|account|private|secret|shared|master|encryption|signing|licen[cs]e|subscription|app|application"
    r"|client|auth|session|sas|ssh|storage|admin|write)[ _-]?key(?:[ _-]?id)?"
)
_LABEL = rf"(?:(?<![^\W_])(?:{_PASSWORD}|{_KEY}|secret|token|credentials?|creds|(?-i:PIN))(?![^\W_])|密码|パスワード)"
_MARKUP = r"(?:[*_`]{1,2}+(?!\*)|</\w{1,10}>)"
# Password (prod), or the password for user etl on db.
_WHOSE = (
    r"(?:[ ](?:provided|given|used|supplied|value)"
    r"""|[ ]\([^()\n]{1,40}\)|[ ](?:for|of|to|on|in)(?:[ ][\w.@'"`/-]{1,60}+){1,5}?)?"""
)
# What follows a label where a description explains a credential and does not give one.
_EXPLAINS = (
    r"(?:an?|the|this|that|your|our|its|one|see|ask|in|from|for|to|of|by|as|not?|none|null|n/a|yes|true|false|same|set"
    r"|kept|sent|empty|blank|wrong|(?:in)?(?:valid|correct)|optional|mandatory|unique|unknown|weak|too|secret|sensitive"
    r"|hash|text|string|bytes|[a-z]{1,20}(?:ed|ing|ble|ly)|(?:n?var)?char2?\(\w+\)|(?:sha|md|aes|base|utf|int|v)-?\d+)"
    r"(?![^\s.,;:)|])|\.{3}|[$<{]\{?\w[\w. ]{0,60}+[>}]|https?://"
)
_FLAGS = re.VERBOSE | re.IGNORECASE

_LABELLED = re.compile(
    rf"""
    (?<![a-z]) (?: {_LABEL} (?:
        {_MARKUP}?+ {_WHOSE} {_MARKUP}?+ [ \t]*+ (?: :(?![/:=]) | \uff1a | =(?![=>]) )
        (?: {_MARKUP}(?=\s) | </\w{{1,10}}> )?+ [ \t]*+
        (?: (?:[|>]-?)? \r?\n \s*+ )?+ (?: <(?:code|pre|b|strong)> | [|-][ ] (?= {UNLIKE_A_WORD} ) )?+
      | {_MARKUP}?+ {_WHOSE} [ ]++
        (?: (?: is | was | (?:(?:is|was|has[ ]been)[ ])? (?:set|reset|changed|rotated)[ ]to
               | of | -+>? | [\u2013\u2014\u2192] )
            (?:[ ]now)? :? [ ]++ ) (?= ["'`] | {UNLIKE_A_WORD} )
      | {_MARKUP}?+ [ \t]++ (?= {UNLIKE_A_WORD} )
      | {_MARKUP}?+ [ ]*+ \| [ ]*+ (?= `?{UNLIKE_A_WORD} \S*+ [ ]*+ (?:\||$) )
      | :?+ (?: </\w{{1,10}}> )++ \s*+ <td> (?= {UNLIKE_A_WORD} )
    ) (?! {_EXPLAINS} )
    # The more words lie between, the more the value itself has to look like a secret.
    | (?<![^\W_]) (?:{_PASSWORD}|{_KEY}) (?:[ ][a-z]{{1,12}}+){{0,3}}?
      [ ](?:is|was|be|as) (?:[ ](?:currently|still))? [ ] (?= ["'`]? {UNLIKE_A_NAME} ) (?! {_EXPLAINS} )
    | (?:set|with)?password \( (?=["'])
    | (?<![^\W_]) (?:{_PASSWORD}) {_WHOSE} [ ]is[ ] (?= [a-z]++ (?: [.,;](?!\S) | $ ) ) (?! {_EXPLAINS} )
    # These label much that is no secret.
    | (?<![\w.-]) (?<!primary[ ]) (?<!foreign[ ]) (?<!partition[ ]) (?: keys? | salt | pass | auth ) {_MARKUP}?+
      (?: ["']? [ ]?+ [:=] | [ ]is[ ] ) {_MARKUP}?(?<!`) [ ]*+ (?= ["'`]? {UNLIKE_A_NAME} )
    | \b log[ ]?in [ ] (?:with|as|using) [ ] [\w.@-]{{1,100}}+ [ ]?/[ ]? (?= {UNLIKE_A_NAME} )
    # A heading, and the secret on the next line.
    | (?<=\#[ ]) {_LABEL} [ ]*+ \r?\n \s*+ (?= `?{UNLIKE_A_WORD} )
    | use [ ] (?= [^\s]{{4,200}}+ [ ] (?:as|for) [ ] (?:(?:the|your|its)[ ])? {_LABEL} ) (?= ["'`] | {UNLIKE_A_WORD} )
    # A user and a password: "credentials: etl / x".
    | \b (?: login | credentials? | creds | user(?:name)?[ ]?/[ ]?pass(?:word)? ) {_MARKUP}?+ (?: : | [ ](?:is|are) )?
      {_MARKUP}?+ [ ]++ [\w.@-]{{1,100}}+ (?: [ ]/[ ] | [/:] (?![\d/]) (?= {UNLIKE_A_WORD} ) ) )
    """,
    _FLAGS | re.MULTILINE,
)
# These may hold spaces, so the rest of the line goes.
_TO_LINE_END = re.compile(
    rf"(\b(?:pass[ ]?phrase|(?:set-)?cookie(?=:[ ][\w.-]++=)){_MARKUP}?+:(?:{_MARKUP}(?=\s))?+[ ]++)"
    rf"(?![\"']|{_EXPLAINS})[^\n\"']++",
    _FLAGS,
)
# A setting's name beside its value: .option("password", "x"), env["TOKEN"] = "x", <password>x</password>, and
# Hadoop's <name>…</name><value>x</value>.
_SETTING = re.compile(
    r"""
      (?: [(\[] \s{0,4}+ | (?=["']--) ) (?P<q>["']) (?P<quoted> (?P<flag>--)?+ [\w.-]{1,200}+ ) (?P=q)
      # Three or more are a list of columns, unless they are a command's arguments.
      (?: , [ ]? (?(flag) (?!["']-) | (?= ["'][^"'\n]{1,300}+["'] [ ]?\) ) ) | \] [ ]?=[ ]? )
      ["'] (?P<argument> [^"'\n]++ )
    | < (?P<tag>[\w.:-]{1,200}+) (?: [ ]\w{1,20}+=["'] (?P<about>[^"'<>\n]{1,200}+) ["'] )?+ >
      \s*+ (?P<content> [^<>\n]{1,1000}+ ) (?= \s*+ </(?P=tag)> ) (?<!\s)
      (?: </name> \s*+ <value> (?P<element> [^<]++ ) )?
    | \b (?:name|key) ["']? [ ]?[=:][ ]? ["']? (?P<named>[\w.-]{1,200}+) ["']? ,? \s++ ["']? value ["']? [ ]?[=:][ ]?
      ["']? (?P<attribute> (?<=["'])[^"'\n]++ | [^\s"']++ )
    """,
    re.VERBOSE,
)
_SETTING_GROUPS = (
    ("quoted", "argument"),
    ("content", "element"),
    ("tag", "content"),
    ("about", "content"),
    ("named", "attribute"),
)
_SETTING_HINT = re.compile(r"""["'][,\]]|</|value""")
_TABLE = re.compile(r"^([ ]*+\|.*+\n[ ]*+\|[ :|-]++\r?\n)((?:[ ]*+\|.*+\n?)++)", re.MULTILINE)
_HEADING = re.compile(rf"[ *_`]*+{_LABEL}[ *_`\r]*+", _FLAGS)
_CELL = re.compile(rf"[ `]*+(?!(?i:{_EXPLAINS})){UNLIKE_A_WORD}\S*+\s*+")


def mask_labelled(text: str) -> str:
    if not _HINT.search(lowered := text.lower()):
        return text
    if "phrase" in lowered or "cookie" in lowered:
        text = _TO_LINE_END.sub(rf"\1{MASK}", text)
    if _SETTING_HINT.search(text):
        text = _SETTING.sub(_mask_setting, text)
    if "|" in text:
        text = _TABLE.sub(_mask_columns, text)
    return mask_after(_LABELLED, text)


def mask_labelled_in_name(name: str) -> str:
    """A job may be called "Rotate secret: billing", so here the value too has to look like a secret."""
    if not _HINT.search(name.lower()):
        return name
    return mask_after(_LABELLED, name, secret_follows)


def _mask_setting(found: re.Match[str]) -> str:
    for key, value in _SETTING_GROUPS:
        # In fs.azure.account.key.lake, the account comes last.
        if found[value] and (word := found[key]) and (names_secret if word.count(".") > 2 else ends_in_secret)(word):
            return (
                found.string[found.start() : found.start(value)] + MASK + found.string[found.end(value) : found.end()]
            )
    return found[0]


def _mask_columns(table: re.Match[str]) -> str:
    """In a Markdown table, the label may head a column."""
    secret = {index for index, heading in enumerate(table[1].split("|")) if _HEADING.fullmatch(heading)}
    rows = (
        "|".join(
            f" {MASK} " if at in secret and _CELL.fullmatch(cell) else cell for at, cell in enumerate(row.split("|"))
        )
        for row in table[2].split("\n")
    )
    return table[1] + "\n".join(rows)
