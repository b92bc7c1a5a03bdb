import sys

import pytest

from bridge.dataplex.catalog_client import MissingCatalogClient, require_catalog_client
from bridge.delivery.service import quotas_of
from bridge.settings import Settings, SettingsError, load_settings
from bridge.settings.destinations import DestinationOptions
from bridge.translate.lineage import Destination

US, SALES, EU = Destination("shop", "us"), Destination("sales", "us"), Destination("shop", "eu")
PLACES = """project: shop
location: us
routes:
  - {namespace: sales, project: sales, location: us}
  - {namespace: europe, project: shop, location: eu}
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(text, **variables):
        (tmp_path / "bridge.yaml").write_text(PLACES + text)
        for name, value in {"config": tmp_path / "bridge.yaml", **variables}.items():
            monkeypatch.setenv(f"BRIDGE_{name.upper()}", str(value))
        return load_settings()

    return load


def test_everything_is_off_until_configured(load):
    settings = load("")

    assert [settings.options(place).model_dump(exclude_defaults=True) for place in settings.destinations] == [{}] * 3
    assert [quota.names for quota in quotas_of(settings)] == [["sales/us"], ["shop/eu"], ["shop/us"]]


def test_a_section_overrides_the_environment_key_by_key_and_null_opts_out(load):
    settings = load(
        "per_destination: [{project: shop, location: EU, quota_project: null, catalog_entries: off}]",
        impersonate_service_account=" serviceAccount:Lineage@shop.iam.gserviceaccount.com",
        quota_project="payer",
        regional_endpoint="TRUE",
        catalog_entries="yes",
    )

    common = {"impersonate_service_account": "lineage@shop.iam.gserviceaccount.com", "regional_endpoint": True}
    assert settings.options(US) == DestinationOptions(quota_project="payer", catalog_entries=True, **common)
    assert settings.options(EU) == DestinationOptions(**common)
    assert settings.destinations == (US, SALES, EU)
    assert settings.model_dump()["per_destination"] == [
        {"project": "shop", "location": "eu", "quota_project": None, "catalog_entries": False}
    ]


def test_a_project_may_be_a_bare_number(load):
    assert load("quota_project: 123456789012").options(US).quota_project == "123456789012"


@pytest.mark.parametrize(
    "text",
    [
        "quota_project: payer\nper_destination: [{project: sales, location: us, writes_per_minute: 600}]",
        "per_destination: [{project: sales, location: us, quota_project: shop, writes_per_minute: 600}]",
    ],
)
def test_destinations_with_one_quota_project_and_location_have_one_pace(load, text):
    settings = load(text)

    assert [settings.pace_per_minute(place) for place in (US, SALES, EU)] == [600, 600, 4800]
    paces = {tuple(quota.names): quota.lineage.pace.per_second for quota in quotas_of(settings)}
    assert paces == {("sales/us", "shop/us"): 10, ("shop/eu",): 80}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("per_destination: [{project: shopp, location: us}]", "line 6, per_destination: nothing is sent to shopp/us"),
        ("per_destination: [{project: shop, location: us}, {project: shop, location: US}]", "shop/us is given twice"),
        ("per_destination: [{project: shop}]", r"per_destination\[0\].location: "),
        ("per_destination: [{project: shop, location: us, regional: true}]", r"\[0\].regional: no such setting"),
        ("impersonate_service_account: somebody@example.com", "write the service account's email"),
        ("quota_project: projects/payer", "quota_project: write the project's id or number alone"),
        ("mode: passthrough\ncatalog_entries: true", "need translate mode"),
        ("mode: passthrough\nper_destination: [{project: shop, location: eu, catalog_entries: on}]", "translate mode"),
        (
            "quota_project: payer\nper_destination:\n"
            "- {project: shop, location: us, writes_per_minute: 1}\n"
            "- {project: sales, location: us, writes_per_minute: 2}",
            "shop/us and sales/us share the quota of payer/us",
        ),
    ],
)
def test_a_mistake_stops_start_up_with_its_place(load, text, message):
    with pytest.raises(SettingsError, match=message):
        load(text)


def test_the_missing_extra_is_one_line_and_only_with_entries_on(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.cloud.dataplex_v1", None)

    require_catalog_client(Settings(project="shop", location="us"))
    with pytest.raises(MissingCatalogClient, match=r"^[^\n]*google-cloud-dataplex[^\n]*\[catalog\][^\n]*$"):
        require_catalog_client(Settings(project="shop", location="us", catalog_entries=True))
