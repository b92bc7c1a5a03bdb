"""Reads the settings, and turns any mistake into one line that gives its place."""

import difflib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pydantic_settings
import yaml
from pydantic import ValidationError

from bridge.settings.model import Settings, SettingsError

# Read elsewhere: the file's name here, the others by the commands that talk to a running bridge.
OTHER_VARIABLES = ("BRIDGE_CONFIG", "BRIDGE_URL", "BRIDGE_API_KEY", "BRIDGE_API_KEY_FILE")
# Kubernetes sets such variables in every pod beside a Service whose name begins with "bridge".
SERVICE_LINK = re.compile(r"BRIDGE_(\w+_)?(SERVICE_(HOST|PORT\w*)|PORT_\d+_(TCP|UDP)\w*)")


class _TextLoader(yaml.SafeLoader):
    """Leaves values as text for each setting to read, as in a variable. To YAML 1.1, 12:00 is 720 and 010 is 8."""

    yaml_implicit_resolvers = {  # noqa: RUF012 - PyYAML's own attribute
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def load_settings() -> Settings:
    _refuse_unknown_variables()
    path = os.environ.get("BRIDGE_CONFIG")
    values, tree = _read_file(Path(path)) if path else ({}, None)
    try:
        return Settings(**values)
    except ValidationError as error:
        first, *others = error.errors(include_input=False, include_url=False)
        more = f" ({len(others)} more after this one)" if others else ""
        where = _place(first["loc"], path, tree)
        if first["type"] == "extra_forbidden":
            raise SettingsError("no such setting.", f"Check its spelling and indentation.{more}", where) from None
        raise SettingsError(first["msg"].removeprefix("Value error, ").rstrip(".") + f".{more}", field=where) from None
    except pydantic_settings.SettingsError as error:
        field = re.search(r'field "(\w+)"', str(error))
        where = f"BRIDGE_{field[1].upper()}" if field else str(error)
        raise SettingsError("write it as JSON, or move it to the file that BRIDGE_CONFIG names.", field=where) from None


def _refuse_unknown_variables() -> None:
    known = [*OTHER_VARIABLES, *(f"BRIDGE_{name.upper()}" for name in Settings.model_fields)]
    for name, value in os.environ.items():
        if not name.startswith("BRIDGE_") or SERVICE_LINK.fullmatch(name) or value.startswith("tcp://"):
            continue
        if name.partition("__")[0] not in known:
            raise _unknown(name, known, name)


def _unknown(name: str, known: Iterable[str], where: str) -> SettingsError:
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=0.75)
    remedy = f"Did you mean {close[0]}?" if close else "Remove it; docs/settings.md lists all."
    return SettingsError("no such setting.", remedy, where)


def _read_file(path: Path) -> tuple[dict[str, Any], yaml.Node | None]:
    try:
        content = path.read_bytes()
        tree, values = yaml.compose(content, _TextLoader), yaml.load(content, _TextLoader)
    except OSError as error:
        raise SettingsError(
            f"cannot read {path}: {error.strerror}.", "Name a YAML file.", field="BRIDGE_CONFIG"
        ) from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SettingsError(f"not valid YAML: {error.problem}.", field=f"{path}{line}") from None
    except (yaml.YAMLError, ValueError):
        raise SettingsError("not valid YAML.", "Save it as UTF-8 text.", field=str(path)) from None
    if values is None:
        return {}, None
    if not isinstance(values, dict):
        raise SettingsError("write the settings as `name: value` lines.", field=str(path))
    _refuse_repeated_keys(tree, path, seen=set())
    for name in values:
        if name not in Settings.model_fields:
            where = _place((str(name),), str(path), tree)
            raise _unknown(str(name).lower().removeprefix("bridge_"), Settings.model_fields, where)
    # A section whose entries are all commented out reads as null.
    return {name: value for name, value in values.items() if value is not None}, tree


def _refuse_repeated_keys(node: yaml.Node | None, path: Path, seen: set[int]) -> None:
    """YAML parsers keep the last of two equal keys, which would drop a block of rules in silence."""
    if id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeated_keys(item, path, seen)
    elif isinstance(node, yaml.MappingNode):
        names = set()
        for key, value in node.value:
            if str(key.value) in names:
                raise SettingsError(
                    f"{key.value} is given twice.", "Join the two.", field=f"{path}, line {key.start_mark.line + 1}"
                )
            names.add(str(key.value))
            _refuse_repeated_keys(value, path, seen)


def _place(location: Sequence[int | str], path: str | None, tree: yaml.Node | None) -> str:
    for depth in range(len(location), 0, -1):
        variable = "BRIDGE_" + "__".join(map(str, location[:depth])).upper()
        if os.environ.get(variable):
            # A list with commas has no fields, and the bare number of an item would only puzzle.
            has_field = any(isinstance(step, str) for step in location[depth:])
            return f"{variable}, {_dotted(location[depth:])}" if has_field else variable
    dotted = _dotted(location)
    return f"{path}, line {_line(location, tree)}, {dotted}" if tree else f"BRIDGE_{dotted.upper()}"


def _dotted(location: Sequence[int | str]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")


def _line(location: Sequence[int | str], node: yaml.Node) -> int:
    """The line of the deepest part of `location` that the file has."""
    line = node.start_mark.line
    for step in location:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode) and (found := [pair for pair in node.value if pair[0].value == step]):
            key, node = found[0]
            line = key.start_mark.line
    return int(line) + 1
