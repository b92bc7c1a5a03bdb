"""docs/settings.md names every setting and no other, each with its true default. examples/bridge.yaml has all."""

import re
from pathlib import Path

from bridge.settings import Settings, load_settings
from bridge.settings.loading import OTHER_VARIABLES

PAGE = (Path(__file__).parents[2] / "docs/settings.md").read_text()
EXAMPLE = (Path(__file__).parents[2] / "examples/bridge.yaml").read_text()
DEFAULTS = {
    variable: default
    for variables, default in re.findall(r"^\| (`BRIDGE_[^|]+) \| (none|`[^`]+`) \|", PAGE, re.MULTILINE)
    for variable in re.findall(r"BRIDGE_\w+", variables)
}


def test_every_setting_has_a_row_and_nothing_else_is_named():
    assert set(DEFAULTS) == {f"BRIDGE_{name.upper()}" for name in Settings.model_fields}
    assert {name.partition("__")[0] for name in re.findall(r"BRIDGE_\w+", PAGE)} == {*DEFAULTS, *OTHER_VARIABLES}


def test_setting_each_to_its_stated_default_changes_nothing(monkeypatch):
    unset = load_settings()
    for variable, default in DEFAULTS.items():
        if default == "none":
            value = getattr(unset, variable.removeprefix("BRIDGE_").lower())
            assert value in (None, (), {}) or not getattr(value, "model_fields_set", True), variable
        else:
            monkeypatch.setenv(variable, default.strip("`"))
    assert dict(load_settings()) == dict(unset)


def load(text, monkeypatch, tmp_path):
    (tmp_path / "bridge.yaml").write_text(text)
    monkeypatch.setenv("BRIDGE_CONFIG", str(tmp_path / "bridge.yaml"))
    return load_settings()


def test_the_example_loads(monkeypatch, tmp_path):
    settings = load(EXAMPLE, monkeypatch, tmp_path)
    assert [settings.options(place).quota_project for place in settings.destinations] == ["acme-platform", None]


def test_the_example_is_complete_with_its_commented_settings_switched_on(monkeypatch, tmp_path):
    settings = load(re.sub(r"^# (?=\w+:( |$)|  +[-#a-z])", "", EXAMPLE, flags=re.MULTILINE), monkeypatch, tmp_path)
    assert set(Settings.model_fields) - settings.model_fields_set == {"api_keys", "admin_token", "viewer_token"}
    for section in (settings.rules, settings.kafka):
        assert section.model_fields_set == set(type(section).model_fields)
