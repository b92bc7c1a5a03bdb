"""Lets openlineage-python (Airflow, dbt) prove its service account with a Google ID token, or to IAP with a JWT.

    OPENLINEAGE__TRANSPORT__AUTH__TYPE=bridge.id_token.GoogleIdTokenProvider
    OPENLINEAGE__TRANSPORT__AUTH__AUDIENCE=https://lineage.example.com

This runs inside the producer. It needs only openlineage-python and google-auth, and imports nothing of the bridge's,
so the file also works when copied on its own.
"""

import json
import logging
import time
from calendar import timegm
from collections.abc import Callable
from functools import partial
from typing import Any

import google.auth
from google.auth import jwt
from google.auth.exceptions import GoogleAuthError, RefreshError
from google.auth.transport.requests import AuthorizedSession, Request
from google.oauth2 import service_account
from google.oauth2.id_token import fetch_id_token_credentials
from openlineage.client.transport.http import TokenProvider

log = logging.getLogger(__name__)

# google-auth would wait two minutes, and the producer's task with it.
TIMEOUT_SECONDS = 10
SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
SIGN_JWT_URL = "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/{}:signJwt"
# IAP takes a JWT that lives an hour at most.
JWT_SECONDS = 3000
RENEW_EARLY_SECONDS = 300


class GoogleIdTokenProvider(TokenProvider):
    """Uses the key file that GOOGLE_APPLICATION_CREDENTIALS names, or else the attached service account."""

    def __init__(self, config: dict[str, str]) -> None:
        super().__init__(config)
        self._audience = str(config.get("audience") or "").strip()
        if not self._audience:
            raise ValueError(
                "auth.audience is not set. Set OPENLINEAGE__TRANSPORT__AUTH__AUDIENCE to the bridge's "
                "BRIDGE_ID_TOKEN_AUDIENCE. Behind IAP, use IapJwtProvider."
            )
        # Found at the first event: Airflow builds its client in processes that never send one.
        self._credentials: Any = None

    def get_bearer(self) -> str:
        if self._credentials is None or not self._credentials.valid:
            self._renew()
        return f"Bearer {self._credentials.token}"

    def _renew(self) -> None:
        request: Any = partial(Request(), timeout=TIMEOUT_SECONDS)
        if self._credentials is None:
            self._credentials = fetch_id_token_credentials(self._audience, request)
        try:
            self._credentials.refresh(request)
        except GoogleAuthError as error:
            # A token is renewed minutes before its end, and to give up now would lose this event.
            expiry = self._credentials.expiry
            if not self._credentials.token or timegm(expiry.utctimetuple()) <= time.time():
                raise
            log.warning("Cannot renew the Google ID token yet, so the last one is used: %s", error)


class IapJwtProvider(TokenProvider):
    """Passes IAP with a JWT that the service account signs. IAP's default OAuth client takes no program's ID token."""

    def __init__(
        self, config: dict[str, str], clock: Callable[[], float] = time.time, sign_url: str = SIGN_JWT_URL
    ) -> None:
        super().__init__(config)
        self._clock = clock
        self._sign_url = sign_url
        self._audience = str(config.get("audience") or "").strip()
        if not self._audience.startswith("https://"):
            raise ValueError(
                "auth.audience is no https:// URL. Set OPENLINEAGE__TRANSPORT__AUTH__AUDIENCE to the bridge's URL."
            )
        # IAP wants the very URL that is called, or a pattern. A bare address would match no route of the bridge's.
        if self._audience.rstrip("/").count("/") == 2:
            self._audience = f"{self._audience.rstrip('/')}/*"
        self._token, self._expires_at = "", 0

    def get_bearer(self) -> str:
        now = int(self._clock())
        if now >= self._expires_at - RENEW_EARLY_SECONDS:
            try:
                self._token, self._expires_at = self._signed(now), now + JWT_SECONDS
            except (GoogleAuthError, OSError) as error:
                if now >= self._expires_at:
                    raise
                log.warning("Cannot sign a new JWT for IAP yet, so the last one is used: %s", error)
        return f"Bearer {self._token}"

    def _signed(self, now: int) -> str:
        request: Any = partial(Request(), timeout=TIMEOUT_SECONDS)
        credentials: Any = google.auth.default(scopes=SCOPES)[0]
        has_key = isinstance(credentials, service_account.Credentials)
        if not has_key:
            # An attached account learns its email only from this.
            credentials.refresh(request)
        email = getattr(credentials, "service_account_email", None)
        if not email:
            raise RefreshError("These credentials are no service account's. Attach one, or name its key file.")
        claims = {"iss": email, "sub": email, "aud": self._audience, "iat": now, "exp": now + JWT_SECONDS}
        if has_key:
            return str(jwt.encode(credentials.signer, claims).decode())
        with AuthorizedSession(credentials) as session:
            reply = session.post(
                self._sign_url.format(email), json={"payload": json.dumps(claims)}, timeout=TIMEOUT_SECONDS
            )
        if not reply.ok:
            raise RefreshError(
                f"Google answered {reply.status_code} when asked to sign a JWT as {email}. Enable "
                "iamcredentials.googleapis.com, and grant that account roles/iam.serviceAccountTokenCreator on itself."
            )
        return str(reply.json()["signedJwt"])
