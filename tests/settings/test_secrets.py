"""Quotes round a secret, and secrets that are too short."""

import pytest

from bridge.settings import Settings
from bridge.settings.secrets import admin_tokens, producer_keys, secret_warnings


@pytest.mark.parametrize(
    ("keys", "working"),
    [
        ('airflow:"fake-key"', ["fake-key", '"fake-key"']),
        ("airflow:'fake-key'", ["fake-key", "'fake-key'"]),
        ('"airflow:fake-key,airflow:fake-new"', ["fake-key", "fake-new"]),
        ('airflow:fake-key"', ['fake-key"']),
        ('airflow:""', ['""']),
    ],
)
def test_a_quoted_key_works_with_its_quotes_and_without(keys, working):
    secrets = producer_keys(Settings(api_keys=keys))
    tried = ["", "fake-key", '"fake-key"', "'fake-key'", "fake-new", 'fake-key"', '""']
    assert [key for key in tried if secrets.holder_of(key) == "airflow"] == working


def test_a_quoted_token_works_with_its_quotes_and_without():
    secrets = admin_tokens(Settings(admin_token='"fake-admin"'))
    assert [secrets.holder_of(token) for token in ("fake-admin", '"fake-admin"', "")] == ["admin", "admin", None]


def test_a_short_secret_is_warned_of_and_not_shown():
    (warning,) = secret_warnings(Settings(admin_token="fake-admin", api_keys="airflow:fake-key-0123456789"))
    assert warning.startswith("BRIDGE_ADMIN_TOKEN has a secret of under 16")
    assert "fake" not in warning
