"""Translates a due run with what the store knows. Routing and planning both do, and have to see the same names."""

from collections.abc import Iterable

from bridge.store.facts import FactBook
from bridge.store.queue.runs import DueRun
from bridge.store.queue.statements import statements_of
from bridge.translate.fold import FoldedRun
from bridge.translate.knowledge import Answers, Knowledge
from bridge.translate.lineage import Lineage, RunState
from bridge.translate.rules import Rules
from bridge.translate.translation import translate


def in_learning_order(due: Iterable[DueRun]) -> list[DueRun]:
    """A run learns from those that ended before it."""
    return sorted(due, key=lambda run: max((event.id for event in run.events), default=0))


def translate_and_learn(run: DueRun, folded: FoldedRun, book: FactBook, rules: Rules) -> tuple[Lineage, Answers]:
    """Adds a dbt node's statements to the fold. Also gives what the translation asked of earlier runs."""
    if folded.awaits_statements and folded.outcome()[0] is RunState.COMPLETED:
        for statement in statements_of(book.database, run):
            folded.add_statement(statement)
    knowledge = Knowledge(folded.answers, book.recall)
    lineage = translate(folded, rules, knowledge)
    book.learn(lineage.lessons)
    return lineage, knowledge.answers
