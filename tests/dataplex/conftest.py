"""Stand-ins for Google: credentials, the service that issues tokens, and a TLS server on loopback."""

import datetime
import io
import json
from concurrent.futures import ThreadPoolExecutor

import google.auth
import grpc
import pytest
import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from google.auth.credentials import CredentialsWithQuotaProject


class OwnCredentials(CredentialsWithQuotaProject):
    service_account_email = "bridge@platform.iam.gserviceaccount.com"

    def refresh(self, request):
        self.token = "own-token"

    def with_quota_project(self, quota_project_id):
        changed = OwnCredentials()
        changed._quota_project_id = quota_project_id
        return changed


class FakeGoogle(grpc.GenericRpcHandler):
    def __init__(self):
        self.asked_for, self.calls, self.token_requests = [], [], []
        self.allows_impersonation = True

    def service(self, details):
        self.calls.append(dict(details.invocation_metadata))
        return grpc.unary_unary_rpc_method_handler(lambda request, context: b"")

    def answer_http(self, request, **options):
        self.token_requests.append(request)
        response = requests.Response()
        granted = {"accessToken": "borrowed-token", "expireTime": "2999-01-01T00:00:00Z"}
        body = granted if self.allows_impersonation else {"error": {"code": 403, "status": "PERMISSION_DENIED"}}
        response.status_code = 200 if self.allows_impersonation else 403
        response.raw = io.BytesIO(json.dumps(body).encode())
        return response


@pytest.fixture(scope="session")
def key_pair():
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=tests"), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("tests")]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private, certificate.sign(key, hashes.SHA256()).public_bytes(pem)


@pytest.fixture
def fake_google(monkeypatch, key_pair):
    """Every secure channel goes to loopback whatever host it names, and HTTP is answered without a socket."""
    fake = FakeGoogle()
    fake.server = grpc.server(ThreadPoolExecutor(2), handlers=[fake])
    port = fake.server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([key_pair]))
    fake.server.start()
    local = [("grpc.ssl_target_name_override", "tests"), ("grpc.enable_http_proxy", 0)]

    def redirected(open_channel):
        def open_on_loopback(target, credentials, options=(), **others):
            fake.asked_for.append(target)
            return open_channel(f"127.0.0.1:{port}", credentials, options=[*options, *local], **others)

        return open_on_loopback

    trust = grpc.ssl_channel_credentials(key_pair[1])
    monkeypatch.setattr(grpc, "ssl_channel_credentials", lambda: trust)
    monkeypatch.setattr(grpc, "secure_channel", redirected(grpc.secure_channel))
    monkeypatch.setattr(grpc.aio, "secure_channel", redirected(grpc.aio.secure_channel))
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", fake.answer_http)
    monkeypatch.setattr(google.auth, "default", lambda **options: (OwnCredentials(), "platform"))
    yield fake
    fake.server.stop(None).wait()
