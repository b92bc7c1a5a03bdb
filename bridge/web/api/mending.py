"""The routes that check or undo what was delivered: verify, retract, erase."""

from flask import Blueprint

from bridge.operations import mending
from bridge.operations.actions import BulkAnswer
from bridge.operations.mending import EraseAnswer, EraseRequest, RetractAnswer, RetractRequest, VerifyRequest
from bridge.web.endpoints import typed
from bridge.web.services import actor, services

mending_api = Blueprint("mending_api", __name__, url_prefix="/api/v1")


@mending_api.post("/retract")
@typed
def retract(body: RetractRequest) -> RetractAnswer:
    """Withdraw links from Dataplex and from the ledger. No replay or repair brings them back."""
    return mending.retract_links(services().database, services().settings, body, actor())


@mending_api.post("/erase")
@typed
def erase(body: EraseRequest) -> EraseAnswer:
    """Delete a dataset or a job from the bridge and from Dataplex, with every stored event that names it."""
    return mending.erase_subject(services().database, services().settings, body, actor())


@mending_api.post("/verify")
@typed
def verify(body: VerifyRequest) -> BulkAnswer:
    """Read delivered runs back from Dataplex. The operation's result says what is missing."""
    return mending.verify_runs(services().database, services().settings, body, actor())
