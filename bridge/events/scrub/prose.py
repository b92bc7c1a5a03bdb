"""Scrubbing text that was written for people: descriptions and error messages."""

import re

from bridge.events.scrub.calls import mask_arguments
from bridge.events.scrub.commands import mask_commands
from bridge.events.scrub.labels import mask_labelled
from bridge.events.scrub.locations import scrub_embedded_locations
from bridge.events.scrub.secrets import ends_in_secret, mask_assignments, mask_tokens
from bridge.events.text import MASK, settled, shorten, storable

MAX_PROSE_CHARS = 16_384
MAX_ERROR_CHARS = 2_000

# A login with no scheme before it: `user:password@host`, or Oracle's `user/password@host:1521`.
_LOGIN = re.compile(
    r"(?<![^\s\"'(=])(?!mailto:|user:|group:|team:)([\w.-]++)"
    r"(?::(?!//)[^\s@]{1,200}+(?:@[^\s@]{1,200}+(?=@)){0,9}+(?=@[\w-])|/[^\s/@]{1,200}+(?=@(?://|[\w.-]++:\d)))"
)

# From here on an error holds only rows, statements, plans or frames, in which values stand unquoted.
_ATTACHMENT = re.compile(
    r"\[SQL:|\[parameters:|== SQL|== Physical Plan|-----Query Job SQL|Failing row contains"
    r"|^[^\n#]*+(?<=\w)#\d++L?(?:[,)\]]| [=<>A-Z])",  # A line of a Spark plan, with columns such as email#12.
    re.MULTILINE,
)
_FRAME = re.compile(
    r"^(?:[ \t]++at [\w$.<>/]++\(.*|[ \t]++\.\.\. \d+ more|Traceback \(most.*|  File \".*(?:\n    .*)*+)(?:\n|\Z)",
    re.MULTILINE,
)
# What follows these, to the end of the line, is data or an excerpt of SQL that may begin inside a literal.
_EXCERPT = re.compile(
    r"(\bLINE \d++:|\bKey \([^\n=]{1,300}+=|\b(?i:values?)(?::| is(?= \()| (?=\())|(?<!\S)--(?= ))[^\n]++"
)
_ENCLOSED = re.compile(
    r"(?<![\w$])(\$\w{0,60}+\$).*?(?:\1|\Z)|/\*(?<![\w/*]/\*).*?(?:\*/(?!.{0,2000}\*/)|\Z)", re.DOTALL
)
_QUOTED = re.compile(
    r"""
      (?P<object> \b (?i: column | relation | table | view | schema | database | function | constraint | index | field
                        | dataset | model | identifier | object | named | attribute | task )
                  :? [ ] (?: (?P<quote>["']) [\w.$ -]{1,200}+ (?P=quote) \.? )++ (?![\w"']) )
    | (?: (?<!\w) | (?<=\b[bBrRuUeEnNxXqQ]) ) ' | " | [\u2018\u201c\u00ab]
    """,
    re.VERBOSE,
)
_ASSIGNED_VALUE = re.compile(r"[ \]]*+(?:[:=>]|is )[^\n]*+")
_APOSTROPHE = re.compile(r"(?<=[A-Za-z]{2})'(?=(?:t|s|re|ve|ll|d)\b)")
_CLOSING = {"\u2018": "\u2019", "\u201c": "\u201d", "\u00ab": "\u00bb"}
_QUOTES = "'\"\u2018\u2019\u201c\u201d\u00ab\u00bb"


def scrub_prose(text: str) -> str:
    """A description, without the credentials in it."""
    return _or_mask(settled(lambda rest: mask_credentials(storable(shorten(rest, MAX_PROSE_CHARS))), text))


def scrub_error(text: str) -> str:
    """An error message, without credentials, quoted values, SQL excerpts or stack frames."""
    # Frames go before the message is cut to size, since Python puts the cause after them.
    text = _FRAME.sub("", storable(shorten(text, 10 * MAX_PROSE_CHARS)))
    return _or_mask(settled(_mask_error, text))


def mask_credentials(text: str) -> str:
    text = mask_logins(scrub_embedded_locations(mask_tokens(text)))
    return mask_assignments(mask_labelled(mask_commands(mask_arguments(text))))


def mask_logins(text: str) -> str:
    return _LOGIN.sub(rf"\1:{MASK}", text) if "@" in text else text


def _or_mask(text: str | None) -> str:
    return MASK if text is None else text


def _mask_error(text: str) -> str:
    text = _FRAME.sub("", shorten(text, MAX_ERROR_CHARS))
    if attachment := _ATTACHMENT.search(text):
        text = text[: attachment.start()]
    # Quotes go first: each later step could remove the quote that opens a value of several lines.
    text = _ENCLOSED.sub(MASK, _mask_quoted(text))
    return mask_credentials(_EXCERPT.sub(rf"\1 {MASK}", text)).strip()


def _mask_quoted(text: str) -> str:
    """Masks from a line's first quoted value to its last, because errors nest quotes without escaping them."""
    pieces, kept_from, position = [], 0, 0
    while found := _QUOTED.search(text, position):
        position = found.end()
        if not found["object"]:
            pieces += [text[kept_from : found.start()], f"'{MASK}'"]
            position = _end_of_quoted(text, found.start())
            # With its quoted key masked, nothing would mark an unquoted secret any more.
            if (value := _ASSIGNED_VALUE.match(text, position)) and ends_in_secret(text[found.start() : position]):
                position = value.end()
            kept_from = position
    return "".join([*pieces, text[kept_from:]])


def _end_of_quoted(text: str, start: int) -> int:
    """Just past the last quote of the line, or the end of the text if a value is still open there."""
    line = _APOSTROPHE.sub("_", text[start:].partition("\n")[0])
    last = max(line.rfind(quote) for quote in _QUOTES)
    unescaped = re.sub(r"\\.", "", line)
    paired = all(unescaped.count(quote) % 2 == 0 for quote in "'\"")
    closed = line[0] not in _CLOSING or _CLOSING[line[0]] in line
    return start + last + 1 if paired and closed and not line[last + 1 : last + 2].isalnum() else len(text)
