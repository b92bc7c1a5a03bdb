"""Database URLs, in the forms that people paste."""

import re
from pathlib import Path
from urllib.parse import quote

from bridge.settings import SettingsError

POSTGRESQL = re.compile(r"(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?://(.*)", re.IGNORECASE | re.DOTALL)
SQLITE = re.compile(r"sqlite(?:\+\w+)?:///([^?]*)", re.IGNORECASE)
# Cloud SQL's samples for pg8000 name the socket's file, and libpq wants its folder.
SOCKET_FILE = re.compile(r"(?<=[?&])(?:unix_sock(?:et)?|host)=([^&]+?)(?:/\.s\.PGSQL\.(\d+))?(?=&|$)")
# A password may hold an `@` that nobody escaped. One in the query does not end the credentials.
CREDENTIALS = re.compile(r"([^:/?]*)(?::((?:(?!\?\w+=).)*))?@(.*)", re.DOTALL)


def sqlite_path(url: str) -> Path | None:
    match = SQLITE.match(url.strip())
    if not match:
        return None
    if match[1] in ("", ":memory:"):
        raise SettingsError(
            "a database in memory would lose events.", "Use sqlite:///bridge.db.", field="BRIDGE_DATABASE_URL"
        )
    return Path(match[1]).expanduser().absolute()


def libpq_url(url: str) -> str:
    match = POSTGRESQL.fullmatch(url.strip())
    if not match:
        raise SettingsError(
            "write it as sqlite:///bridge.db or postgresql://user:password@host:5432/database.",
            field="BRIDGE_DATABASE_URL",
        )
    rest = match[1]
    if credentials := CREDENTIALS.fullmatch(rest):
        user, password, place = credentials.groups()
        rest = _escaped(user) + (f":{_escaped(password)}" if password is not None else "") + f"@{place}"
    rest = SOCKET_FILE.sub(lambda found: f"host={found[1]}" + (f"&port={found[2]}" if found[2] else ""), rest)
    return f"postgresql://{rest}"


def _escaped(text: str) -> str:
    """Escapes what is not escaped yet."""
    return quote(re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", text), safe="%")
