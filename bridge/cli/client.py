"""How commands talk to a running bridge. Every failure is one line with its remedy."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from bridge import __version__
from bridge.cli.terminal import plain
from bridge.errors import BridgeError
from bridge.secret_lines import entries_in, fault_of

if TYPE_CHECKING:
    from requests import Response

DEFAULT_URL = "http://127.0.0.1:5080"
CONNECT_SECONDS = 5
# Counting a million events by a filter that no index answers is the slowest call.
ANSWER_SECONDS = 120
ITEMS_PER_PAGE = 1000
TOKEN_VARIABLES = ("BRIDGE_ADMIN_TOKEN", "BRIDGE_VIEWER_TOKEN")

Json = dict[str, Any]
Query = Mapping[str, Any]


class Unreachable(BridgeError):
    """No answer came, or only part of one."""


class Refused(BridgeError):
    def __init__(self, status: int, cause: str, remedy: str | None = None, field: str | None = None) -> None:
        super().__init__(cause, remedy, field)
        self.status = status

    def __str__(self) -> str:
        """The bridge's own text, which names the field already."""
        return self.explanation

    @property
    def is_transient(self) -> bool:
        """Whether the same request may succeed later. All but 503 come from a proxy."""
        return self.status in (408, 429, 502, 503, 504)

    @property
    def may_be_unsupported(self) -> bool:
        """Whether the bridge may lack the route, or a field or a value of the request."""
        return self.status in (400, 405) or (self.status == 404 and not self.field)


class MissingField(KeyError):
    """The bridge's answer lacks a field that the command reads."""


class _Answer(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise MissingField(name)


class BridgeClient:
    """Paths begin after /api/v1. `variable` names where the secret came from, for the remedy when it is refused."""

    def __init__(self, url: str, secret: str | None = None, variable: str = "BRIDGE_ADMIN_TOKEN") -> None:
        import requests

        self.url = base_url(url)
        self._variable = variable
        self._has_secret = bool(secret)
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"dataplex-bridge/{__version__}"
        # A proxy cannot reach this machine's loopback, and should not see the secret.
        self._session.trust_env = urlsplit(self.url).hostname not in ("127.0.0.1", "localhost", "::1")
        if secret:
            # As a header alone it would lose to an entry in ~/.netrc.
            self._session.auth = lambda request: _as_bearer(request, secret)

    def get(self, path: str, query: Query | None = None) -> Json:
        return self._document(self._call("GET", path, params=query))

    def get_pages(self, path: str, query: Query, key: str, limit: int, cursor: str | None = None) -> Json:
        """The last page of a list, with the first `limit` items of all its pages under `key`."""
        found: list[Json] = []
        while True:
            page = self.get(path, {**query, "cursor": cursor, "limit": min(limit - len(found), ITEMS_PER_PAGE)})
            found += page[key]
            cursor = page["next_cursor"]
            if len(found) == limit or not cursor:
                return page | {key: found}

    def post(self, path: str, body: object = None) -> Json:
        return self._document(self._call("POST", path, json=body))

    def post_bytes(self, path: str, body: bytes, headers: Mapping[str, str]) -> Json:
        return self._document(self._call("POST", path, data=body, headers=headers))

    def download(self, path: str, query: Query) -> Iterator[bytes]:
        """The answer in pieces. A refusal is raised before this returns."""
        return self._pieces(self._call("GET", path, params=query, stream=True))

    def _pieces(self, response: "Response") -> Iterator[bytes]:
        with response, self._explained():
            yield from response.iter_content(2**16)

    def _call(self, method: str, path: str, **content: Any) -> "Response":
        url, timeout = f"{self.url}/api/v1{path}", (CONNECT_SECONDS, ANSWER_SECONDS)
        with self._explained():
            # A redirect would turn a POST into a GET.
            response = self._session.request(method, url, timeout=timeout, allow_redirects=False, **content)
            if response.status_code >= 300:
                raise self._refusal(response)
        return response

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from requests import RequestException, exceptions

        try:
            yield
        except exceptions.SSLError:
            remedy = "Check the scheme in --url, or name your CA's certificate in REQUESTS_CA_BUNDLE."
            raise BridgeError(f"TLS with {self.url} failed.", remedy) from None
        except exceptions.ReadTimeout:
            raise Unreachable(f"{self.url} did not answer within {ANSWER_SECONDS} s.", "Read its log.") from None
        except exceptions.ChunkedEncodingError:
            raise Unreachable(f"The answer from {self.url} broke off, so it is incomplete.", "Try again.") from None
        except RequestException:
            remedy = "Start `dataplex-bridge serve`, or give its address in --url or BRIDGE_URL."
            raise Unreachable(f"Cannot reach the bridge at {self.url}.", remedy) from None

    def _refusal(self, response: "Response") -> Refused:
        status, answer = response.status_code, _parsed(response) or {}
        if response.is_redirect:
            place = plain(response.headers["Location"].partition("?")[0][:200])
            return Refused(status, f"{self.url} redirects to {place}.", "Give the bridge's own address in --url.")
        if not isinstance(answer.get("error"), str):
            return Refused(
                status, f"{self.url} answered {status}, and not as a bridge does.", "Check --url or the proxy."
            )
        if status == 401 and self._has_secret:
            remedy = (
                "Give a key from its BRIDGE_API_KEYS, without the name and the colon."
                if self._variable == "BRIDGE_API_KEY"
                else "Give a token that `serve` has, or check --url."
            )
            return Refused(status, f"The bridge at {self.url} does not know the secret in {self._variable}.", remedy)
        if status == 401:
            remedy = f"Set {self._variable} or {self._variable}_FILE."
            if self._variable in TOKEN_VARIABLES:
                remedy += " To ask about lineage or health, as in CI, BRIDGE_VIEWER_TOKEN is enough."
            return Refused(status, f"The bridge at {self.url} asks for a secret.", remedy)
        if status == 404 and not answer.get("field"):
            return Refused(status, f"The bridge at {self.url} has no such route.", "Give its address with no path.")
        return Refused(status, plain(answer["error"]), field=answer.get("field"))

    def _document(self, response: "Response") -> Json:
        document = _parsed(response)
        if document is None:
            raise BridgeError(f"What answers at {self.url} is not a bridge.", "Check --url or BRIDGE_URL.")
        return document


def _as_bearer(request: Any, secret: str) -> Any:
    request.headers["Authorization"] = f"Bearer {secret}"
    return request


def _parsed(response: "Response") -> Json | None:
    try:
        document = response.json(object_hook=_Answer)
    except ValueError:
        return None
    return document if isinstance(document, dict) else None


def base_url(text: str) -> str:
    """The bridge's address, also from `host:port` or from the URL that producers were given."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or parts.query or "@" in parts.netloc or not text.isprintable() or " " in text:
        raise BridgeError(f"--url or BRIDGE_URL: write the bridge's address, such as {DEFAULT_URL}, and nothing more.")
    path = parts.path.rstrip("/").removesuffix("/api/v1/lineage").removesuffix("/api/v1")
    return f"{parts.scheme}://{parts.netloc}{path}"


def read_secret(variable: str) -> str | None:
    """From the variable, or from the file that VARIABLE_FILE names. Of several, as during a rotation, the first."""
    text = os.environ.get(variable, "").strip()
    if not text and (path := os.environ.get(f"{variable}_FILE")):
        try:
            text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise BridgeError(f"cannot read {plain(path)}: {error.strerror}.", field=f"{variable}_FILE") from None
    secret = next(iter(entries_in(text)), None)
    if secret and (fault := fault_of(secret)):
        raise BridgeError(fault, field=variable)
    return secret


url_option = click.option(
    "--url", envvar="BRIDGE_URL", default=DEFAULT_URL, show_default=True, show_envvar=True, help="The running bridge."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --url, and passes the command a `client` with the admin's token, or else a viewer's."""

    @url_option
    @wraps(command)
    def connected(url: str, **options: Any) -> None:
        variable = next(filter(read_secret, TOKEN_VARIABLES), TOKEN_VARIABLES[0])
        client = BridgeClient(url, read_secret(variable), variable)
        try:
            command(client=client, **options)
        except MissingField as error:
            cause = f"The bridge's answer has no `{error.args[0]}`."
            raise BridgeError(cause, _versions(client) or "Try again once its status is healthy.") from None
        except Refused as error:
            if error.may_be_unsupported and (versions := _versions(client)):
                raise BridgeError(error.cause, versions) from None
            raise

    return connected


def _versions(client: BridgeClient) -> str | None:
    """Returns both versions and the remedy, if the bridge's is not this command's."""
    with suppress(BridgeError):
        if (theirs := client.get("/status").get("version", __version__)) != __version__:
            return (
                f"The replica at {client.url} has version {plain(theirs)}, and this command has {__version__}. "
                "Use the command of its version, or finish the upgrade."
            )
    return None
