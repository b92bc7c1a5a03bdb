"""The real OpenLineage client, with a key file whose token endpoint is on loopback, sending to the real app."""

import json
import subprocess
import sys
import threading
import uuid

import pytest
from google.auth import credentials, jwt
from google.auth.exceptions import GoogleAuthError
from google.oauth2 import service_account
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import Job, Run, RunEvent, RunState
from werkzeug import Request, Response
from werkzeug.serving import make_server

from bridge import id_token
from bridge.id_token import GoogleIdTokenProvider, IapJwtProvider
from tests.support.google_identity import AUDIENCE, IAP_HEADER

COMPOSER = "composer@shop.iam.gserviceaccount.com"


@pytest.fixture(autouse=True)
def _key_file(google, tmp_path, monkeypatch):
    (tmp_path / "account.json").write_text(google.key_file(COMPOSER))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))


def test_the_client_set_up_as_the_docs_say_is_let_in(build_app, google, monkeypatch):
    app = build_app(**google.settings, producer_accounts=f"airflow:{COMPOSER}")
    server = make_server("127.0.0.1", 0, app)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    for name, value in {
        "TYPE": "http",
        "URL": f"http://127.0.0.1:{server.port}",
        "AUTH__TYPE": "bridge.id_token.GoogleIdTokenProvider",
        "AUTH__AUDIENCE": AUDIENCE,
    }.items():
        monkeypatch.setenv(f"OPENLINEAGE__TRANSPORT__{name}", value)
    try:
        client, run = OpenLineageClient(), Run(str(uuid.uuid4()))
        assert google.requests == []
        for state in (RunState.START, RunState.COMPLETE):
            client.emit(RunEvent(eventType=state, eventTime="2026-03-01T08:00:00Z", run=run, job=Job("prod", "load")))
    finally:
        server.shutdown()
    assert [event["producer"] for event in app.test_client().get("/api/v1/events").json["events"]] == ["airflow"] * 2
    assert google.requests == ["/token", "/certs"]


def test_a_token_near_its_end_is_renewed_or_else_still_used(google):
    provider, google.token_seconds = GoogleIdTokenProvider({"audience": AUDIENCE}), 120
    first, google.status = provider.get_bearer(), 400
    assert provider.get_bearer() == first
    google.status, google.token_seconds = 200, 3600
    assert provider.get_bearer() != first


def test_with_no_usable_token_it_raises(google):
    provider, google.status = GoogleIdTokenProvider({"audience": AUDIENCE}), 400
    with pytest.raises(GoogleAuthError):
        provider.get_bearer()
    google.status, google.token_seconds = 200, -10
    provider.get_bearer()
    google.status = 400
    with pytest.raises(GoogleAuthError):
        provider.get_bearer()


def test_a_missing_audience_is_named():
    with pytest.raises(ValueError, match="OPENLINEAGE__TRANSPORT__AUTH__AUDIENCE"):
        GoogleIdTokenProvider({"type": "bridge.id_token.GoogleIdTokenProvider"})


def test_it_loads_nothing_of_the_server():
    code = f"import sys, {id_token.__name__}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name for name in loaded if name.startswith("bridge")} == {"bridge", "bridge.id_token"}
    assert not {"flask", "sqlalchemy", "grpc", "pydantic", "structlog"} & set(loaded)


class Attached(credentials.Credentials):
    """As the metadata server's: no key, and no email before the first refresh."""

    service_account_email = "default"

    def refresh(self, request):
        self.token, self.service_account_email = "access", COMPOSER


class SignedOnLoopback(IapJwtProvider):
    """The client gives a provider only its configuration, so the stand-in's address comes in that."""

    def __init__(self, config):
        super().__init__(config, sign_url=config["sign_url"])


@pytest.fixture
def sign_url(google, listen, monkeypatch):
    """Stands in for an attached account, and for the IAM call that signs for it."""

    @Request.application
    def sign(request):
        assert (request.path, request.headers["Authorization"]) == (f"/{COMPOSER}:signJwt", "Bearer access")
        token = google.account_key.sign(**json.loads(request.json["payload"]))
        return Response(json.dumps({"signedJwt": token}), google.status)

    monkeypatch.setattr("google.auth.default", lambda scopes: (Attached(), None))
    return listen(sign) + "/{}:signJwt"


@pytest.mark.parametrize("has_key", [True, False], ids=["a key file", "an attached account"])
def test_a_producer_passes_iap_with_a_jwt_that_its_account_signs(
    build_app, google, listen, sign_url, monkeypatch, has_key
):
    if has_key:
        key = service_account.Credentials.from_service_account_info(json.loads(google.key_file(COMPOSER)))
        monkeypatch.setattr("google.auth.default", lambda scopes: (key, None))
    app = build_app(**google.settings, producer_accounts=f"airflow:{COMPOSER}")

    def iap(environ, respond):
        token = environ["HTTP_AUTHORIZATION"].removeprefix("Bearer ")
        claims = jwt.decode(token, google.account_key.public, audience=f"{AUDIENCE}/*")
        assert claims["iss"] == claims["sub"]
        assert claims["exp"] - claims["iat"] <= 3600
        return app(environ | {f"HTTP_{IAP_HEADER.upper().replace('-', '_')}": google.assertion(claims["sub"])}, respond)

    auth = {"type": f"{__name__}.SignedOnLoopback", "audience": f"{AUDIENCE}/", "sign_url": sign_url}
    client = OpenLineageClient(config={"transport": {"type": "http", "url": listen(iap), "auth": auth}})
    run, job = Run(str(uuid.uuid4())), Job("prod", "load")
    client.emit(RunEvent(eventType=RunState.START, eventTime="2026-03-01T08:00:00Z", run=run, job=job))

    assert [event["producer"] for event in app.test_client().get("/api/v1/events").json["events"]] == ["airflow"]


def test_a_jwt_that_cannot_be_renewed_is_used_to_its_end_and_a_missing_role_is_named(google, sign_url):
    times = iter([0, id_token.JWT_SECONDS - 1])
    provider = IapJwtProvider({"audience": AUDIENCE}, clock=times.__next__, sign_url=sign_url)
    first, google.status = provider.get_bearer(), 403

    assert provider.get_bearer() == first
    with pytest.raises(GoogleAuthError, match="serviceAccountTokenCreator"):
        IapJwtProvider({"audience": AUDIENCE}, sign_url=sign_url).get_bearer()
    with pytest.raises(ValueError, match="the bridge's URL"):
        IapJwtProvider({"audience": "123.apps.googleusercontent.com"})
