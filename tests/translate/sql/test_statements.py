import pytest

from tests.translate.sql.examples import column_links, examples


@pytest.mark.parametrize("example", examples(), ids=lambda example: f"{example.dialect}: {example.title}")
def test_a_statement_gives_exactly_its_column_links(example):
    assert column_links(example.dialect, example.tables, example.sql) == example.links
