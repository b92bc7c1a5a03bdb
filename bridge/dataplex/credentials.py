"""Finds Google credentials. Nothing here imports gRPC, so it is safe before a fork."""

from typing import TYPE_CHECKING

from bridge.errors import BridgeError

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class MissingCredentials(BridgeError):
    """Application Default Credentials cannot be found or read."""


def default_credentials() -> "Credentials":
    import google.auth
    from google.auth.exceptions import GoogleAuthError

    try:
        credentials: Credentials = google.auth.default(scopes=SCOPES)[0]
    except (GoogleAuthError, OSError) as error:
        # Only the first argument: the second is the parser's error, which may quote the key file.
        text = str(error.args[0] if isinstance(error, GoogleAuthError) and error.args else error)
        cause = " ".join(text.split()).split(". ")[0].rstrip(".")
        raise MissingCredentials(
            f"No Google credentials: {cause}.",
            "Attach a service account, set GOOGLE_APPLICATION_CREDENTIALS, or run "
            "`gcloud auth application-default login`. To try the bridge without Google, run `dataplex-bridge demo`.",
        ) from None
    return credentials


def impersonating(own: "Credentials", account: str) -> "Credentials":
    """Makes no call yet. A refusal comes with the first write, and so pauses only that destination."""
    from google.auth import impersonated_credentials

    return impersonated_credentials.Credentials(own, account, SCOPES)


def service_account(credentials: "Credentials | None") -> str | None:
    """For remedies. The metadata server's credentials say "default" until their first refresh."""
    email = getattr(credentials, "service_account_email", None)
    return email if isinstance(email, str) and "@" in email else None
