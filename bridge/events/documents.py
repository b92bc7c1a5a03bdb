"""Finding where each event begins and ends in a stream of text, without holding more than one of them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from bridge.events.decode import MAX_BODY_BYTES, decode_text, too_large
from bridge.events.event import InvalidEvent

# Besides white space and commas: the BOMs of joined files, NUL padding, Ctrl-Z and RFC 7464's record separator.
_BETWEEN = re.compile(r"[\s,\ufeff\0\x1a\x1e]*+")
_TO_BRACKET = re.compile(r'(?:[^"{}\[\]]++|"(?:[^"\\]++|\\.)*+")*+', re.DOTALL)
_TO_QUOTE = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_SCALAR_ELEMENT = re.compile(r'(?:null|true|false|-?[\d.]++|"(?:[^"\\]++|\\.)*+")(?=\s*+(?:[,\]]|$))')
_NOT_AN_OBJECT = "is not a JSON object; write one OpenLineage event on each line, or an array of them"


class Found(NamedTuple):
    line: int
    document: object
    error: str | None = None


@dataclass(slots=True)
class _OpenObject:
    """An object whose closing brace is still to come."""

    line: int
    column: int
    pieces: list[str] = field(default_factory=list)
    size: int = 0
    depth: int = 0
    in_string: bool = False
    escaped: bool = False
    indented: bool = False
    last_character: str = ""

    def take(self, text: str, start: int) -> int:
        """Takes text from `start` up to its closing brace, or all of it. Returns where it stopped."""
        end = self._scan(text, start + self.escaped)
        piece = text[start:end]
        self.size += len(piece)
        if self.size <= MAX_BODY_BYTES:
            self.pieces.append(piece)
        else:
            self.pieces.clear()
        self.last_character = piece.rstrip()[-1:] or self.last_character
        return end

    def _scan(self, text: str, position: int) -> int:
        self.escaped = False
        while (position := _skip(_TO_QUOTE if self.in_string else _TO_BRACKET, text, position)) < len(text):
            character = text[position]
            position += 1
            if character == "\\":
                self.escaped = True
            elif character == '"':
                self.in_string = not self.in_string
            else:
                self.depth += 1 if character in "{[" else -1
                if not self.depth:
                    break
        return position

    def is_cut_off_by(self, line: str) -> bool:
        """Whether `line` begins the next event, so that a broken one does not swallow the rest of the file."""
        content = line.lstrip(" \t\ufeff")
        if len(line) - len(content) > self.column:
            self.indented = self.indented or bool(content.strip())
            return False
        if not content.startswith("{"):
            return False
        return self.indented or self.in_string or self.last_character not in "[,:" or '"eventTime"' in content

    def close(self) -> Found:
        try:
            if self.size > MAX_BODY_BYTES:
                raise too_large()
            return Found(self.line, decode_text(" " * min(self.column, 200) + "".join(self.pieces), self.line))
        except InvalidEvent as error:
            return Found(self.line, None, error.explanation)


class _Splitter:
    def __init__(self) -> None:
        self._line = 1
        self._at_line_start = True
        self._skipping_line = False
        self._object: _OpenObject | None = None
        self._open_arrays = 0

    def feed(self, text: str) -> Iterator[Found]:
        if self._at_line_start and self._object and self._object.is_cut_off_by(text):
            yield self._object.close()
            self._object = None
        if not self._skipping_line:
            yield from self._whole_line(text) or self._split(text)
        self._at_line_start = text.endswith("\n")
        if self._at_line_start:
            self._line += 1
            self._skipping_line = False

    def finish(self) -> Iterator[Found]:
        if self._object:
            yield self._object.close()
        elif self._open_arrays:
            last_line = self._line - self._at_line_start
            yield Found(last_line, None, "ends inside an array, so events may be missing; copy the whole file")

    def _whole_line(self, text: str) -> list[Found]:
        """The quick way through JSON Lines."""
        if self._object or not text.startswith("{"):
            return []
        try:
            return [Found(self._line, orjson.loads(text))]
        except orjson.JSONDecodeError:
            return []

    def _split(self, text: str) -> Iterator[Found]:
        position, arrays_before = 0, self._open_arrays
        while position < len(text):
            if self._object:
                position = self._object.take(text, position)
                if not self._object.depth:
                    yield self._object.close()
                    self._object = None
            elif (position := _skip(_BETWEEN, text, position)) == len(text):
                return
            elif text[position] == "{":
                self._object = _OpenObject(self._line, position)
            elif text[position] == "[" or (text[position] == "]" and self._open_arrays):
                self._open_arrays += 1 if text[position] == "[" else -1
                position += 1
            else:
                yield Found(self._line, None, _NOT_AN_OBJECT)
                element = _SCALAR_ELEMENT.match(text, position) if self._open_arrays else None
                if not element:
                    self._skipping_line, self._open_arrays = True, arrays_before
                    return
                position = element.end()


def split_documents(lines: Iterable[str]) -> Iterator[Found]:
    """The objects in a text, whether they stand one after another or in arrays. A long line may come in pieces."""
    splitter = _Splitter()
    for text in lines:
        yield from splitter.feed(text)
    yield from splitter.finish()


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position
