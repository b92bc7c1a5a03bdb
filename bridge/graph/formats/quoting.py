"""How any name stays text in each format, and how it is read back. No control character is written as it is."""

import re
import sys
from functools import lru_cache

# The control characters, and the marks that break a line of text or reorder it.
_CONTROL = r"\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
# What makes a spreadsheet compute a cell, in either width.
_COMPUTES = r"=+\-@\uff1d\uff0b\uff0d\uff20"
# An apostrophe before the cell prevents it.
_FORMULA = re.compile(rf"\s*['{_COMPUTES}]|[\t\r\n]")
# Where the list separator is a semicolon, a spreadsheet begins a new cell after one, whatever the quotes.
_CELL_ESCAPE = re.compile(rf'[{_CONTROL}]|\\(?=u[0-9a-f]{{4}})|;(?=[\s"]*[{_COMPUTES}])')
# Anything else means something somewhere in Mermaid: Markdown, HTML, icons, formulas, directives.
_MERMAID_ESCAPE = re.compile(
    r"[^\w./ :-]|(?<![^\W_])_|_(?![^\W_])|:(?=fa-|//)|(?<=www)\.|\A[ -]| \Z|(?<=[ .]) |(?<=direction) "
)
_DOT_ESCAPE = re.compile(rf"[&{_CONTROL}]")
# Graphviz reads 16,384 bytes of a string at most.
_DOT_PIECE = 2000
_DBML_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0"}


def json_text(document: str) -> str:
    """JSON itself leaves the control characters above 0x7e as they are."""
    is_plain = "\x7f" not in document if document.isascii() else document.isprintable()
    return document if is_plain else re.sub(f"[{_CONTROL}]", _code_point, document)


# Neighbouring rows share most of their cells.
@lru_cache(maxsize=1024)
def cell(text: str) -> str:
    if "\\" in text or ";" in text or not text.isprintable():
        text = _CELL_ESCAPE.sub(_code_point, text)
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(text: str) -> str:
    if text.startswith("'") and _FORMULA.match(text, 1):
        text = text[1:]
    return re.sub(r"\\u([0-9a-f]{4})", lambda escape: chr(int(escape[1], 16)), text)


def mermaid(text: str) -> str:
    escaped = _MERMAID_ESCAPE.sub(lambda found: f"#{ord(found[0])};", text)
    # Mermaid takes `style...:...#...;` and the same with classDef for a colour, and drops the semicolon.
    if "#" in escaped:
        escaped = escaped.replace("style", "#115;tyle").replace("classDef", "#99;lassDef")
    return f'"{escaped}"'


def from_mermaid(label: str) -> str:
    return re.sub(r"#(\d{1,7});", _entity, label[1:-1])


def dot(text: str) -> str:
    pieces = (text[start : start + _DOT_PIECE] for start in range(0, len(text), _DOT_PIECE))
    escaped = (_DOT_ESCAPE.sub(lambda found: f"&#{ord(found[0])};", piece) for piece in pieces)
    return " + ".join('"' + piece.replace("\\", "\\\\").replace('"', '\\"') + '"' for piece in escaped)


def from_dot(label: str) -> str:
    text = "".join(re.sub(r"\\(.)", r"\1", piece) for piece in re.findall(r'"((?:[^"\\]|\\.)*)"', label))
    return re.sub(r"&#(\d{1,7});", _entity, text)


def dbml_name(text: str) -> str:
    return _dbml(text, '"')


def dbml_string(text: str) -> str:
    return _dbml(text, "'")


def from_dbml(quoted: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _DBML_ESCAPES.get(escape[2], escape[2])

    return re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", character, quoted[1:-1])


def _dbml(text: str, quote: str) -> str:
    text = text.replace("\\", "\\\\").replace(quote, f"\\{quote}")
    return quote + (text if text.isprintable() else re.sub(f"[{_CONTROL}]", _code_point, text)) + quote


def _entity(found: re.Match[str]) -> str:
    return chr(min(int(found[1]), sys.maxunicode))


def _code_point(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"
