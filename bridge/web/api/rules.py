"""The route that suggests rules. A view's docstring is its summary in the OpenAPI document."""

from flask import Blueprint

from bridge.graph.rule_suggestions import SuggestionQuery, Suggestions, suggest
from bridge.web.auth.access import Role, open_to
from bridge.web.endpoints import typed
from bridge.web.services import services

rules_api = Blueprint("rules", __name__, url_prefix="/api/v1")


@rules_api.get("/rules/suggestions")
@open_to(Role.VIEWER)
@typed
def suggest_rules(query: SuggestionQuery) -> Suggestions:
    """Datasets in the ledger that are probably one, each group with the rule that would join them."""
    return suggest(services().database, services().settings.rules, query)
