"""The console's sessions: a cookie signed by the token that began it.

Nothing is stored, so every worker and replica knows the session, and it ends when its token is taken away.
"""

import hmac
import re
import secrets
from collections.abc import Iterable

from werkzeug import Request, Response

COOKIE = "bridge_session"
LIFETIME_SECONDS = 12 * 3600
SESSION = re.compile(r"((\d{1,12})\.[\w-]+)\.([0-9a-f]{64})", re.ASCII)


def begin(key: bytes, now: float) -> str:
    claim = f"{int(now) + LIFETIME_SECONDS}.{secrets.token_urlsafe(16)}"
    return f"{claim}.{_signature(key, claim)}"


def is_valid(session: str, keys: Iterable[bytes], now: float) -> bool:
    if not (parts := SESSION.fullmatch(session)):
        return False
    claim, ends_at, signature = parts.groups()
    return now < int(ends_at) and any(hmac.compare_digest(_signature(key, claim), signature) for key in keys)


def read_cookie(request: Request, name: str) -> str:
    return request.cookies.get(_for_this_port(request, name), "")


def write_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """An empty value takes the cookie away."""
    # Lax, not Strict: a link in an alert has to open the page, not the sign-in form.
    response.set_cookie(
        _for_this_port(request, name),
        value,
        max_age=None if value else 0,
        httponly=True,
        samesite="Lax",
        secure=is_https(request),
    )


def is_https(request: Request) -> bool:
    """Whether the browser speaks HTTPS, to the bridge or to a proxy before it."""
    return request.is_secure or request.headers.get("X-Forwarded-Proto", "").lower().startswith("https")


def _for_this_port(request: Request, name: str) -> str:
    # Cookies ignore ports, so two bridges forwarded to one laptop would sign each other out.
    port = request.host.rpartition(":")[2]
    return f"{name}_{port}" if port.isascii() and port.isdecimal() else name


def _signature(key: bytes, claim: str) -> str:
    return hmac.new(key, f"session {claim}".encode(), "sha256").hexdigest()
