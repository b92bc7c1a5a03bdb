"""Producers' keys and people's tokens. Files are read again each second, so secrets rotate with no restart."""

import hashlib
import hmac
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import structlog
from pydantic import SecretStr

from bridge.settings.access import NAME
from bridge.settings.model import Settings, SettingsError

log = structlog.get_logger(__name__)

REREAD_SECONDS = 1

# Shorter ones could be guessed. They work, with a warning.
SHORTEST_SAFE_SECRET = 16
QUOTES = "\"'"

# A secret's hash, and the name of whoever holds it.
Entries = list[tuple[bytes, str]]
# The name of whoever holds each secret.
Holders = dict[str, str]


class Secrets:
    def __init__(
        self, variable: str, inline: SecretStr | None, path: Path | None, parse: Callable[[str, str], Holders]
    ) -> None:
        self._variable, self._path, self._parse = variable, path, parse
        self.warning: str | None = None
        self._inline = self._entries(inline.get_secret_value(), variable) if inline else []
        self._from_file, self._read_at = self._read_file(), time.monotonic()
        self._complaint: str | None = None

    @property
    def are_required(self) -> bool:
        return bool(self._inline or self._path)

    @property
    def hashes(self) -> list[bytes]:
        return [known for known, _ in self._current()]

    @property
    def names(self) -> set[str]:
        return {name for _, name in self._current()}

    def holder_of(self, presented: str) -> str | None:
        """Compares with every secret, in constant time."""
        hashed = hash_of(presented)
        return next(iter([name for known, name in self._current() if hmac.compare_digest(known, hashed)]), None)

    def _current(self) -> Entries:
        if self._path and time.monotonic() - self._read_at > REREAD_SECONDS:
            self._read_at = time.monotonic()
            try:
                self._from_file, self._complaint = self._read_file(), None
            except SettingsError as error:
                # A file caught half written must neither lock the producers out nor open the door.
                if str(error) != self._complaint:
                    log.warning("keeping the secrets that were read before", error=str(error))
                self._complaint = str(error)
        return self._inline + self._from_file

    def _entries(self, text: str, variable: str) -> Entries:
        holders = self._parse(text, variable)
        # A Docker env file keeps the quotes that a shell takes off. Somebody may have come to rely on either form.
        bare = {secret.strip(QUOTES): name for secret, name in holders.items() if _is_quoted(secret, text.strip())}
        holders = {secret: name for secret, name in bare.items() if secret} | holders
        if min(map(len, holders)) < SHORTEST_SAFE_SECRET:
            self.warning = (
                f"{variable} has a secret of under {SHORTEST_SAFE_SECRET} characters, which could be guessed. "
                "Replace it with one from `openssl rand -hex 24`."
            )
        return [(hash_of(secret), name) for secret, name in holders.items()]

    def _read_file(self) -> Entries:
        if self._path is None:
            return []
        variable = f"{self._variable}_FILE"
        try:
            return self._entries(self._path.read_text(encoding="utf-8-sig"), variable)
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", "it is not UTF-8 text")
            raise SettingsError(f"cannot read {self._path}: {cause}.", field=variable) from None


def producer_keys(settings: Settings) -> Secrets:
    return Secrets("BRIDGE_API_KEYS", settings.api_keys, settings.api_keys_file, _parse_keys)


def admin_tokens(settings: Settings) -> Secrets:
    parse = partial(_parse_tokens, "admin")
    return Secrets("BRIDGE_ADMIN_TOKEN", settings.admin_token, settings.admin_token_file, parse)


def viewer_tokens(settings: Settings) -> Secrets:
    parse = partial(_parse_tokens, "viewer")
    return Secrets("BRIDGE_VIEWER_TOKEN", settings.viewer_token, settings.viewer_token_file, parse)


def secret_warnings(settings: Settings) -> list[str]:
    kinds = (producer_keys(settings), admin_tokens(settings), viewer_tokens(settings))
    return [secrets.warning for secrets in kinds if secrets.warning]


def check_secrets(settings: Settings, *, listening: bool = True) -> None:
    keys, admins, viewers = producer_keys(settings), admin_tokens(settings), viewer_tokens(settings)
    if set(keys.hashes) & set(admins.hashes):
        raise SettingsError("it is also a producer's key.", "Give it a value of its own.", field="BRIDGE_ADMIN_TOKEN")
    if set(viewers.hashes) & {*keys.hashes, *admins.hashes}:
        raise SettingsError(
            "it is also a key or the admin token.", "Give it a value of its own.", field="BRIDGE_VIEWER_TOKEN"
        )
    _check_accounts(settings)
    if not listening:
        return
    if settings.has_viewers and not settings.has_operators:
        raise SettingsError(
            "not set.",
            "With only viewers, nobody could mend a failure. Set it, or BRIDGE_OPERATOR_ACCOUNTS.",
            field="BRIDGE_ADMIN_TOKEN",
        )
    is_open = not (settings.guards_ingest and settings.has_operators)
    if is_open and not settings.bind.is_loopback and not settings.allow_unauthenticated:
        raise SettingsError(
            f"{settings.bind} can be reached from other machines, so set both BRIDGE_API_KEYS "
            "(name:key) and BRIDGE_ADMIN_TOKEN, or BRIDGE_ALLOW_UNAUTHENTICATED=true if something else guards it.",
            "Google accounts can stand in for either: see docs/access.md.",
            field="BRIDGE_BIND",
        )
    # A misspelt name would leave a key unlimited, or send its lineage to the wrong project.
    named = {*settings.key_namespaces, *(route.key for route in settings.routes if route.key)}
    named.discard(settings.kafka.producer or "" if settings.kafka else "")
    if unknown := sorted(named - keys.names - set(settings.producer_names.values())):
        raise SettingsError(
            f"routes or key_namespaces name the key {unknown[0]}, which BRIDGE_API_KEYS does not have.",
            "Add the key, or a producer account of that name, or correct the name.",
            field="BRIDGE_CONFIG",
        )


def _check_accounts(settings: Settings) -> None:
    members = (*settings.viewer_accounts, *settings.operator_accounts)
    has_accounts = bool(members or settings.producer_accounts)
    if has_accounts and not (settings.id_token_audience or settings.iap_audience):
        raise SettingsError(
            "not set, so no listed account could be recognised.",
            "Set it to the bridge's URL, or behind IAP set BRIDGE_IAP_AUDIENCE.",
            field="BRIDGE_ID_TOKEN_AUDIENCE",
        )
    if not has_accounts and (settings.id_token_audience or settings.iap_audience):
        raise SettingsError(
            "no account is listed.",
            "Set BRIDGE_PRODUCER_ACCOUNTS, BRIDGE_VIEWER_ACCOUNTS or BRIDGE_OPERATOR_ACCOUNTS.",
            field=f"BRIDGE_{'IAP' if settings.iap_audience else 'ID_TOKEN'}_AUDIENCE",
        )
    if not settings.iap_audience and any(member.startswith("domain:") for member in members):
        raise SettingsError(
            "not set, and a domain counts only behind IAP.", "Set it, or list emails.", field="BRIDGE_IAP_AUDIENCE"
        )


def _items(text: str, variable: str) -> list[str]:
    lines = [line for line in text.splitlines() if not line.lstrip().startswith("# ")]
    items = [item.strip() for line in lines for item in line.split(",") if item.strip()]
    if not items:
        raise SettingsError("it is empty.", "Fill it, or unset it.", field=variable)
    if not all(item.isascii() for item in items):
        raise SettingsError(
            "an HTTP header cannot carry it.", "Use ASCII, as `openssl rand -hex 24` gives.", field=variable
        )
    return items


def _is_quoted(secret: str, whole: str) -> bool:
    """Quotes stand round the secret, or round the whole list that it is in."""
    return any(text[0] == text[-1] and text[0] in QUOTES for text in (secret, whole))


def _parse_keys(text: str, variable: str) -> Holders:
    names: Holders = {}
    for number, item in enumerate(_items(text, variable), 1):
        name, _, key = (part.strip() for part in item.partition(":"))
        name = name.lstrip(QUOTES) if number == 1 and _is_quoted(item, text.strip()) else name
        if not key or not NAME.fullmatch(name):
            raise SettingsError(f"entry {number} is not name:key.", "Write airflow:KEY1,dbt:KEY2.", field=variable)
        if names.setdefault(key, name) != name:
            raise SettingsError(f"entry {number} repeats another producer's key.", "Give each its own.", field=variable)
    return names


def _parse_tokens(holder: str, text: str, variable: str) -> Holders:
    return dict.fromkeys(_items(text, variable), holder)


def hash_of(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()
