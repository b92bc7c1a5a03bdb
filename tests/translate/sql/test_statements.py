import re
from random import Random

import pytest

from tests.translate.runs import translated
from tests.translate.sql.examples import column_links, event_of, examples


@pytest.mark.parametrize("example", list(examples()), ids=lambda example: f"{example.dialect}: {example.title}")
def test_a_statement_gives_exactly_its_column_links(example):
    assert column_links(example.dialect, example.tables, example.sql) == example.links


def damaged(sql, random):
    words = re.findall(r"'[^']*'|\S+", sql)
    for _ in range(random.randint(1, 2)):
        words[random.randrange(len(words))] = random.choice(["", "", "(", ")", ";", ".", "*", *words[:6]])
    return " ".join(words)


def test_a_damaged_statement_fails_no_run():
    random = Random(1)
    for example in examples():
        lineage = translated(event_of(example.dialect, example.tables, damaged(example.sql, random)))
        assert {link.ends for link in lineage.column_links} <= {link.ends for link in lineage.table_links}
