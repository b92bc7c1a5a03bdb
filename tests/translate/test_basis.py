"""How each table link is known."""

import pytest

from tests.translate.runs import BARE, dataset, derived, event, translated

STAGING = "gs://b .spark-staging-1"


def bases(lineage):
    assert set(lineage.bases) == {link.ends for link in lineage.table_links}
    return {f"{source}>{target}".replace(BARE, ""): basis for (source, target), basis in lineage.bases.items()}


BASES = {
    "the lineage facet": (event("ab", [dataset("x", lineage={"inputs": [dataset("a")]})]), {"a>x": "stated"}),
    "column lineage, and an input that it does not name": (
        event("ab", [derived("x", {"c": ["a#c"]})]),
        {"a>x": "columns", "b>x": "assumed"},
    ),
    "the weakest step counts, when it is the first": (
        event(["a", STAGING], [STAGING, dataset("x", lineage={"inputs": [dataset(STAGING)]})]),
        {"a>x": "assumed"},
    ),
    "the weakest step counts, when it is the last": (
        event([], [dataset(STAGING, lineage={"inputs": [dataset("a")]}), derived("x", {"c": [f"{STAGING}#c"]})]),
        {"a>x": "columns"},
    ),
}


@pytest.mark.parametrize(("document", "expected"), BASES.values(), ids=BASES)
def test_a_link_has_the_basis_of_its_evidence(document, expected):
    assert bases(translated(document)) == expected


@pytest.mark.parametrize(
    ("inputs", "outputs", "kept"),
    [
        ("ab", "xy", set()),
        ("ab", "x", {"a>x", "b>x"}),
        ("a", "xy", {"a>x", "a>y"}),
        ("ab", ["x", STAGING], {"a>x", "b>x"}),
        ("ab", [derived("x", {"c": ["a#c"]}), "y"], {"a>x"}),
    ],
)
def test_assumed_links_between_many_and_many_can_be_left_out(inputs, outputs, kept):
    lineage = translated(event(inputs, outputs), skip_assumed_many_to_many=True)
    assert set(bases(lineage)) == kept
    assert any("skip_assumed_many_to_many" in note for note in lineage.notes) == (len(kept) < 2)
