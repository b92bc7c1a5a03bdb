import pytest

from bridge.settings import Settings, SettingsError, load_settings
from bridge.settings.secrets import check_secrets

ROBOT = "composer@shop.iam.gserviceaccount.com"
AUDIENCE = {"id_token_audience": "https://lineage.example.com"}


def loaded(monkeypatch, **variables):
    for name, value in variables.items():
        monkeypatch.setenv(f"BRIDGE_{name.upper()}", value)
    settings = load_settings()
    check_secrets(settings)
    return settings


@pytest.mark.parametrize(
    ("written", "name"),
    [
        (f"airflow:{ROBOT}", "airflow"),
        (f" airflow : {ROBOT.upper()} ,\r\n", "airflow"),
        (f"airflow:serviceAccount:{ROBOT}", "airflow"),
        ({"airflow": ROBOT}, "airflow"),
        ([f"airflow:{ROBOT}"], "airflow"),
        (ROBOT, "composer"),
        (f"serviceAccount:{ROBOT}", "composer"),
        (f"etl-user:{ROBOT}", "etl-user"),
    ],
)
def test_spellings_of_a_producer_account(written, name):
    assert Settings(producer_accounts=written).producer_names == {ROBOT: name}


def test_members_may_be_pasted_from_iam():
    written = f"user:On-Call@Example.com, serviceAccount:{ROBOT}\nDomain:Example.com"
    assert Settings(viewer_accounts=written).viewer_accounts == ("on-call@example.com", ROBOT, "domain:example.com")


def test_accounts_stand_in_for_keys_and_the_token_off_loopback(monkeypatch):
    accounts = {"producer_accounts": ROBOT, "operator_accounts": "on-call@example.com"}
    settings = loaded(monkeypatch, bind="0.0.0.0:5080", key_namespaces='{"composer": ["prod"]}', **accounts, **AUDIENCE)
    assert (settings.guards_ingest, settings.has_operators) == (True, True)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"producer_accounts": ROBOT}, "BRIDGE_ID_TOKEN_AUDIENCE: not set"),
        (AUDIENCE, "BRIDGE_ID_TOKEN_AUDIENCE: no account is listed"),
        ({"iap_audience": "1234.apps.googleusercontent.com"}, "BRIDGE_IAP_AUDIENCE: it is a path"),
        ({"operator_accounts": "domain:example.com", **AUDIENCE}, "a domain counts only behind IAP"),
        ({"operator_accounts": "group:data@example.com"}, "BRIDGE_OPERATOR_ACCOUNTS: .* groups"),
        ({"viewer_accounts": "*@example.com"}, "BRIDGE_VIEWER_ACCOUNTS: write email addresses"),
        ({"viewer_accounts": "a@example.com b@example.com"}, "commas between"),
        ({"producer_accounts": "airflow:secret"}, "BRIDGE_PRODUCER_ACCOUNTS: write name:email"),
        ({"producer_accounts": f"a:{ROBOT},b:{ROBOT}"}, "two names"),
        ({"iap_keys_url": "http://keys.example.com"}, "BRIDGE_IAP_KEYS_URL: .* https://"),
        ({"viewer_token": "look"}, "BRIDGE_ADMIN_TOKEN: not set"),
        ({"viewer_token": "same", "admin_token": "same"}, "BRIDGE_VIEWER_TOKEN: it is also"),
        ({"viewer_token_file": "missing.txt"}, "BRIDGE_VIEWER_TOKEN_FILE: cannot read"),
        ({"bind": "0.0.0.0:5080", "producer_accounts": ROBOT, **AUDIENCE}, "BRIDGE_BIND"),
    ],
)
def test_a_mistake_stops_the_start_with_its_name(monkeypatch, variables, message):
    with pytest.raises(SettingsError, match=message):
        loaded(monkeypatch, **variables)
