import os
import shutil

import psycopg
import pytest
from hypothesis import HealthCheck, settings

from bridge.store.migrate import open_database
from bridge.store.urls import sqlite_path
from tests.support.postgres import Postgres
from tests.support.server import Server

pytest_plugins = ["tests.support.commands", "tests.support.run_queue"]

# A developer's own settings must not reach the tests.
for variable in [name for name in os.environ if name.startswith("BRIDGE_")]:
    del os.environ[variable]
os.environ["NO_GCE_CHECK"] = "true"
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/bridge.db"
    url = request.getfixturevalue("_reused_postgresql_url")
    with psycopg.connect(url, autocommit=True) as connection:
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        connection.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return url


@pytest.fixture(scope="session")
def _reused_postgresql_url(postgres):
    """A new database for each test would be hundreds of files to copy and to delete."""
    return postgres.new_database()


@pytest.fixture
def database(database_url, _migrated_file):
    if path := sqlite_path(database_url):
        shutil.copy(_migrated_file, path)
    opened = open_database(database_url)
    yield opened
    opened.close()


@pytest.fixture
def emulator():
    from bridge.emulator import Emulator

    with Emulator() as running:
        yield running


@pytest.fixture
def sqlite_database(tmp_path, _migrated_file):
    """For tests of what is the same on both databases."""
    opened = open_database(f"sqlite:///{shutil.copy(_migrated_file, tmp_path / 'bridge.db')}")
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def _migrated_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("migrated") / "bridge.db"
    open_database(f"sqlite:///{path}").close()
    return path


@pytest.fixture
def in_process(request, emulator, monkeypatch):
    """Builds the bridge inside this process, with short waits. It uses `database` if the test does, else SQLite."""
    from tests.support.in_process import QUICK, InProcess, set_constants

    set_constants(monkeypatch, **QUICK)
    store = request.getfixturevalue("database" if "database" in request.fixturenames else "sqlite_database")
    built = []

    def build(**settings):
        built.append(InProcess(store, emulator.address, **settings))
        return built[-1]

    yield build
    for bridge in built:
        bridge.close()


@pytest.fixture
def serve(tmp_path, emulator):
    """Starts `dataplex-bridge serve` with the given arguments and settings, and kills it after the test."""
    servers = []

    def start(*arguments, wait=True, **settings):
        servers.append(Server(tmp_path / f"bridge{len(servers)}", emulator.address, *arguments, **settings))
        return servers[-1].start(wait)

    yield start
    for server in servers:
        server.kill()
