import socket

import pytest

from bridge.settings import Settings
from tests.support.google_identity import GoogleIdentity
from tests.support.site import create_whole_app


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    """Whatever a setting or google-auth defaults to, nothing here gets as far as another host."""
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"a test reached for {host}")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(scope="session")
def _google():
    stand_in = GoogleIdentity()
    yield stand_in
    stand_in.close()


@pytest.fixture
def google(_google):
    _google.reset()
    return _google


@pytest.fixture
def build_app(sqlite_database):
    """Each call is another worker or replica on the same database."""
    built = []

    def build(**settings):
        built.append(
            create_whole_app(Settings(project="shop", location="us", min_free_disk_mb=0, **settings), sqlite_database)
        )
        return built[-1]

    yield build
    for app in built:
        app.extensions["bridge"].inbox.close()
