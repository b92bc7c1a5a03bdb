import json

import psycopg
import pytest
from click.testing import CliRunner

from bridge.cli.main import main
from bridge.dataplex import connection
from bridge.dataplex.credentials import MissingCredentials
from bridge.emulator import Fault
from bridge.store.migrate import open_database
from tests.support.events import run_event


@pytest.fixture
def doctor(emulator, tmp_path):
    """Gives the findings by check, the last of each, and holds the exit status to them."""

    def run(*flags, **changes):
        settings = {"project": "shop", "location": "us", "emulator_host": emulator.address}
        settings |= {"database_url": f"sqlite:///{tmp_path}/new/bridge.db"} | changes
        environment = {f"BRIDGE_{name.upper()}": value for name, value in settings.items()}
        result = CliRunner().invoke(main, ["doctor", "--json", *flags], env=environment, catch_exceptions=False)
        report = json.loads(result.stdout)
        has_failed = any(finding["result"] == "failed" for finding in report["checks"])
        assert (result.exit_code, report["ok"]) == (int(has_failed), not has_failed)
        return {finding["check"]: finding for finding in report["checks"]}

    return run


def failed(findings):
    return {check: finding["remedy"] for check, finding in findings.items() if finding["result"] == "failed"}


def test_it_checks_everything_and_changes_nothing(doctor, emulator, tmp_path):
    findings = doctor()
    assert list(findings) == ["settings", "database", "credentials", "api", "role"]
    assert failed(findings) == {}
    assert emulator.calls == {"GetProcess": 1}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("fault", "check", "remedy"),
    [
        (Fault("PERMISSION_DENIED", "SERVICE_DISABLED"), "api", "gcloud services enable datalineage.googleapis.com"),
        (Fault("PERMISSION_DENIED", "SECURITY_POLICY_VIOLATED"), "api", "VPC Service Controls"),
        (Fault("PERMISSION_DENIED", "IAM_PERMISSION_DENIED"), "role", "--role=roles/datalineage.producer"),
        (Fault("UNAUTHENTICATED"), "credentials", "gcloud auth application-default login"),
        (Fault("INVALID_ARGUMENT"), "api", "BRIDGE_LOCATION"),
        (Fault("UNAVAILABLE"), "api", "Start `dataplex-bridge emulator`"),
    ],
)
def test_each_answer_of_google_fails_its_own_check(doctor, emulator, fault, check, remedy):
    emulator.inject(fault)
    findings = doctor()
    assert list(failed(findings)) == [check]
    assert remedy in findings[check]["remedy"]
    assert findings[check]["detail"].startswith(f"{fault.code} from GetProcess")


def test_each_destination_is_checked(doctor, emulator):
    emulator.inject(Fault("PERMISSION_DENIED", containing="projects/other"))
    role = doctor(routes='[{"namespace": "eu-*", "project": "other", "location": "eu"}]')["role"]
    assert (role["destination"], role["result"]) == ("other/eu", "failed")
    assert emulator.calls == {"GetProcess": 2}


def test_writing_proves_the_role_and_leaves_nothing(doctor, emulator):
    assert "and deleted it" in doctor("--write")["role"]["detail"]
    assert (emulator.calls["UpdateProcess"], emulator.processes()) == (1, [])

    emulator.inject(Fault("PERMISSION_DENIED", methods=["DeleteLineageEvent", "DeleteProcess"]))
    role = doctor("--write")["role"]
    assert role["result"] == "note"
    assert "roles/datalineage.editor" in role["remedy"]

    emulator.inject(Fault("PERMISSION_DENIED", methods=["UpdateProcess"]))
    assert "roles/datalineage.producer" in failed(doctor("--write"))["role"]


def test_missing_credentials(doctor, monkeypatch):
    def none():
        raise MissingCredentials("No Google credentials: none found.", "Attach a service account.")

    monkeypatch.setattr(connection, "default_credentials", none)
    assert failed(doctor(emulator_host=None)) == {"credentials": "Attach a service account."}


def test_bad_settings(doctor):
    assert failed(doctor(projekt="shop")) == {"settings": "Did you mean BRIDGE_PROJECT?"}
    findings = doctor(project=None)
    assert (list(findings), list(failed(findings))) == (["settings", "database"], ["settings"])


def test_it_finds_what_else_would_stop_the_start(doctor, tmp_path):
    (tmp_path / "notes").touch()
    backend = {"name": "marquez", "url": "http://127.0.0.1:9", "api_key_file": f"{tmp_path}/absent"}
    kafka = {"bootstrap_servers": "127.0.0.1:9", "topics": "lineage", "options": {"sasl.usrname": "me"}}
    for cause, settings in {
        "notes is no writable folder": {"spool_dir": f"{tmp_path}/notes/spool"},
        "cannot read": {"forward": json.dumps([backend])},
        "sasl.usrname": {"kafka": json.dumps(kafka)},
    }.items():
        findings = doctor(**settings)
        assert list(failed(findings)) == ["settings"]
        assert cause in findings["settings"]["detail"]
    assert failed(doctor(spool_dir=f"{tmp_path}/spool")) == {}
    assert not (tmp_path / "spool").exists()


def test_an_sqlite_file_that_cannot_be_used(doctor, tmp_path):
    (tmp_path / "notes").write_text("not a database " * 100)
    for place in ("notes", "notes/bridge.db"):
        assert "BRIDGE_DATABASE_URL" in failed(doctor(database_url=f"sqlite:///{tmp_path}/{place}"))["database"]


def test_a_postgresql_user_needs_its_grants(doctor, postgres):
    url = postgres.new_database()
    guest = url.replace("//test@", "//doctors_guest@")
    with psycopg.connect(url, autocommit=True) as owner:
        owner.execute("CREATE ROLE doctors_guest LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")

    refused = doctor(database_url=guest)["database"]
    assert "may not create tables" in refused["detail"]
    with psycopg.connect(url, autocommit=True) as owner:
        owner.execute(refused["remedy"].partition("run: ")[2])
    assert failed(doctor(database_url=guest)) == {}
    assert "will bring its schema up to date" in doctor(database_url=url)["database"]["detail"]
    open_database(url).close()
    assert "permission denied" in doctor(database_url=guest)["database"]["detail"]
    assert failed(doctor(database_url=url)) == {}


def test_it_names_the_datasets_that_will_have_no_page(doctor, in_process, database, database_url):
    tables = [{"namespace": "postgres://db:5432", "name": f"shop.public.t{n}"} for n in range(4)]
    in_process().deliver().settle(run_event("load") | {"inputs": tables})

    pages = doctor(database_url=database_url)["pages"]

    assert pages["result"] == "note"
    assert pages["detail"].startswith("4 datasets will have no page in Dataplex: postgresql:`db:5432`.shop.public.t0")
    assert "BRIDGE_CATALOG_ENTRIES" in pages["remedy"]
    assert "pages" not in doctor(database_url=database_url, catalog_entries="true")
