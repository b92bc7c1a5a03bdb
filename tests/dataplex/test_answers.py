import itertools

import grpc
import pytest

from bridge.dataplex.answers import CREDENTIALS_ERROR, ENCODING_ERROR, REMEDIES, Answer, Meaning, Method, judge, remedy
from bridge.settings.destinations import DestinationOptions
from bridge.translate.lineage import Destination

PLACE = Destination("shop", "europe-west1")
ACCOUNT = "lineage@shop.iam.gserviceaccount.com"
PLAIN, REGIONAL = DestinationOptions(), DestinationOptions(regional_endpoint=True)
PAID, BORROWED = DestinationOptions(quota_project="payer"), DestinationOptions(impersonate_service_account=ACCOUNT)


@pytest.mark.parametrize(
    ("method", "code", "reason", "meaning"),
    [
        ("CreateRun", "OK", "", Meaning.WRITTEN),
        ("CreateLineageEvent", "ALREADY_EXISTS", "", Meaning.WRITTEN),
        ("DeleteLineageEvent", "NOT_FOUND", "", Meaning.WRITTEN),
        ("DeleteProcess", "NOT_FOUND", "", Meaning.WRITTEN),
        ("CreateRun", "NOT_FOUND", "", Meaning.PARENT_GONE),
        ("CreateRun", "RESOURCE_EXHAUSTED", "RATE_LIMIT_EXCEEDED", Meaning.THROTTLED),
        *[("CreateRun", code, "", Meaning.RETRY) for code in ("UNAVAILABLE", "ABORTED", "UNIMPLEMENTED", "NEW_CODE")],
        *[("UpdateRun", code, "", Meaning.REFUSED) for code in ("INVALID_ARGUMENT", "OUT_OF_RANGE", ENCODING_ERROR)],
        ("UpdateRun", "FAILED_PRECONDITION", "", Meaning.REFUSED),
        ("UpdateProcess", "INVALID_ARGUMENT", "", Meaning.REFUSED),
        *[("UpdateRun", code, "", Meaning.BLOCKED) for code in ("UNAUTHENTICATED", "PERMISSION_DENIED")],
        ("UpdateRun", CREDENTIALS_ERROR, "", Meaning.BLOCKED),
        *[("UpdateProcess", code, "", Meaning.BLOCKED) for code in ("NOT_FOUND", "FAILED_PRECONDITION")],
        ("ProcessOpenLineageRunEvent", "UNIMPLEMENTED", "", Meaning.BLOCKED),
        ("CreateLineageEvent", "FAILED_PRECONDITION", "BILLING_DISABLED", Meaning.BLOCKED),
        ("CreateLineageEvent", "FAILED_PRECONDITION", "SECURITY_POLICY_VIOLATED", Meaning.BLOCKED),
        ("CreateLineageEvent", "INVALID_ARGUMENT", "USER_PROJECT_DENIED", Meaning.BLOCKED),
    ],
)
def test_what_each_answer_means(method, code, reason, meaning):
    assert judge(Answer(Method(method), code, reason)) is meaning


@pytest.mark.parametrize(
    ("method", "role"),
    [
        ("CreateRun", "datalineage.producer"),
        ("DeleteLineageEvent", "datalineage.editor"),
        ("DeleteProcess", "datalineage.editor"),
        ("GetRun", "datalineage.viewer"),
        ("ListLineageEvents", "datalineage.viewer"),
        ("DeleteEntry", "dataplex.entryOwner"),
        ("CreateEntryGroup", "dataplex.entryGroupOwner"),
    ],
)
def test_a_denial_names_the_role_that_the_call_needs(method, role):
    assert remedy(Answer(Method(method), "PERMISSION_DENIED"), PLACE, ACCOUNT).endswith(
        f"gcloud projects add-iam-policy-binding shop --member=serviceAccount:{ACCOUNT} --role=roles/{role}"
    )


@pytest.mark.parametrize(
    ("method", "code", "reason", "options", "advice"),
    [
        ("CreateRun", "PERMISSION_DENIED", "SECURITY_POLICY_VIOLATED", PLAIN, f"{ACCOUNT} call datalineage.google"),
        ("GetEntry", "PERMISSION_DENIED", "SECURITY_POLICY_VIOLATED", PLAIN, "call dataplex.googleapis.com"),
        ("CreateRun", "PERMISSION_DENIED", "SECURITY_POLICY_VIOLATED", PAID, "payer, has to be inside"),
        ("CreateRun", "PERMISSION_DENIED", "USER_PROJECT_DENIED", PAID, "add-iam-policy-binding payer "),
        ("CreateRun", "PERMISSION_DENIED", "SERVICE_DISABLED", PAID, "datalineage.googleapis.com --project=payer"),
        ("CreateEntry", "PERMISSION_DENIED", "SERVICE_DISABLED", PLAIN, "dataplex.googleapis.com --project=shop"),
        ("CreateRun", "RESOURCE_EXHAUSTED", "RATE_LIMIT_EXCEEDED", PAID, "Data Lineage quota in payer"),
        ("CreateEntry", "RESOURCE_EXHAUSTED", "", PLAIN, "entry quota in shop"),
        ("CreateRun", CREDENTIALS_ERROR, "", PLAIN, "Renew the bridge's credentials"),
        ("CreateRun", CREDENTIALS_ERROR, "", BORROWED, "serviceAccountTokenCreator"),
        ("CreateRun", "UNAVAILABLE", "", PLAIN, "network path to datalineage.googleapis.com:443"),
        ("CreateRun", "INTERNAL", "", REGIONAL, "network path to datalineage.europe-west1.rep.googleapis.com:443"),
        ("UpdateProcess", "UNIMPLEMENTED", "", REGIONAL, "never the global endpoint"),
        ("CreateEntry", "UNAVAILABLE", "", REGIONAL, "dataplex.europe-west1.rep.googleapis.com"),
        ("UpdateProcess", "NOT_FOUND", "", REGIONAL, "Check that the project shop exists"),
    ],
)
def test_the_remedy_fits_the_cause(method, code, reason, options, advice):
    assert advice in remedy(Answer(Method(method), code, reason), PLACE, ACCOUNT, options)


def test_no_answer_leaves_a_blank_in_its_remedy_or_gets_its_message_into_it():
    codes = [*grpc.StatusCode.__members__, CREDENTIALS_ERROR, ENCODING_ERROR]
    everything = DestinationOptions(impersonate_service_account=ACCOUNT, quota_project="payer", regional_endpoint=True)
    methods = (Method.UPDATE_PROCESS, Method.CREATE_ENTRY)
    for method, code, reason, options in itertools.product(methods, codes, ["", *REMEDIES], (PLAIN, everything)):
        text = remedy(Answer(method, code, reason, "{quoted}"), PLACE, options.impersonate_service_account, options)
        assert not any(flaw in text for flaw in ("{", "None", "quoted")), text


@pytest.mark.parametrize(
    "reason", ["SERVICE_DISABLED", "BILLING_DISABLED", "USER_PROJECT_DENIED", "RATE_LIMIT_EXCEEDED"]
)
def test_the_remedy_names_only_the_project_that_google_names(reason):
    code = "RESOURCE_EXHAUSTED" if reason == "RATE_LIMIT_EXCEEDED" else "PERMISSION_DENIED"
    text = remedy(Answer(Method.CREATE_RUN, code, reason, consumer="4711"), PLACE, None, PAID)
    assert ("4711" in text, "shop" in text, "payer" in text) == (True, False, False)
